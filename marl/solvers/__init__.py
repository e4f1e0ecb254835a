"""Exact methods on a game's tree."""
