"""Training a league: the loop, and the parts that it keeps in step."""
