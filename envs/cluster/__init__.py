"""Spreading work over a Ray cluster. Only `executor` is imported unless a cluster is asked for."""
