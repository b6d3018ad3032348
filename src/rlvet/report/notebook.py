"""Has notebooks display a report as they would its HTML page."""

from rlvet.core.report import Report


def display_reports_as_html() -> None:
    Report._as_html = staticmethod(_render)


def _render(report: Report) -> str:
    from rlvet.report.html import render_fragment  # Most audits never need Jinja.

    return render_fragment(report)
