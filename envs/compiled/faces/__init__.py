"""Compiled games as PettingZoo environments."""
