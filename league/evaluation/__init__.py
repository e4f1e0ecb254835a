"""Matches, payoffs, ratings and exploitability."""
