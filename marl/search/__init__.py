"""Monte Carlo tree search, by random rollouts or guided by a network."""
