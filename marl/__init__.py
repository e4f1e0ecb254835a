"""How to play and how to learn. Nothing here knows of run folders."""
