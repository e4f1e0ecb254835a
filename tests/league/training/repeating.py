"""Comparing runs that should be the same."""

from league.store.run import Run


def contents(folder):
    """Return a run's pool, results and champion, without the seconds that they took."""
    run = Run.open(folder)
    return [member[:5] for member in run.members], run.results(), run.champion
