import pytest

from league.report import write_report
from tests.league.report.runs import Page


@pytest.fixture
def page(tmp_path):
    """Write a report, by default from stored results alone, and read it back."""

    def write(*runs, play=False, **options):
        report = write_report(*runs, out=tmp_path / "page.html", play=play, **options)
        found = Page(report.path)
        found.report = report
        return found

    return write
