"""One HTML page about a run, or comparing several, which needs no other file and no network."""
