"""Policies that need no network."""
