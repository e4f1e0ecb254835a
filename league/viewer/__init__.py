"""Watching a match in a window, playing in it, or saving it to a file."""

from league.viewer.match import Seat
from league.viewer.watching import Watched, watch

__all__ = ["Seat", "Watched", "watch"]
