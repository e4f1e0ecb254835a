"""One network for all agents: encoders, a shared trunk and action heads."""
