"""Other libraries' environments as games, with the same batch contract as compiled rules."""
