"""One HTML page about a run, or comparing several, which needs no other file and no network."""

from league.report.page import Report, write_report

__all__ = ["Report", "write_report"]
