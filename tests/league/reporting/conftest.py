import pytest

import league
from tests.league.reporting.runs import Page


@pytest.fixture
def page(tmp_path):
    """Write a report, by default from stored results alone, and read it back."""

    def write(*runs, play=False, **options):
        report = league.report(*runs, out=tmp_path / "page.html", play=play, **options)
        found = Page(report.path)
        found.report = report
        return found

    return write
