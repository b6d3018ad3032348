"""Fills the templates. Every value passes through `_as_text`, and is then escaped."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rlvet.core.grpo import GrpoReport
from rlvet.core.report import Report
from rlvet.core.wording import count, figure
from rlvet.report import comparison, completions, grpo_words, policies, profile
from rlvet.report.html import charts, profile_charts, words
from rlvet.report.text import visible

_LONGEST_TEXT = 5000


def render_page(reports: Sequence[Report]) -> str:
    """Return a whole document. Several reports get a table of verdicts at the top."""
    return _document(reports, grpo=None)


def render_grpo_page(report: GrpoReport) -> str:
    """Return the usual page, with the step's measurements and the recommendation added."""
    return _document([report.to_report()], grpo=report)


def _document(reports: Sequence[Report], grpo: GrpoReport | None) -> str:
    digest = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    template = _environment().get_template("page.html")
    return template.render(reports=reports, grpo=grpo, style=_style(), style_digest=digest)


def render_fragment(report: Report) -> str:
    """Return one element for another page to hold. Its styles apply only inside it."""
    return _environment().get_template("fragment.html").render(report=report, style=_style())


def _as_text(value: Any) -> Any:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return visible(value if len(value) <= _LONGEST_TEXT else value[:_LONGEST_TEXT] + " [...]")


@cache
def _style() -> Markup:
    return Markup((files(__package__) / "templates" / "style.css").read_text("utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        words=words,
        grpo_words=grpo_words,
        completions=completions,
        policies=policies,
        profile=profile,
        profile_charts=profile_charts,
        comparison=comparison,
        count=count,
    )
    environment.filters.update(figure=figure, thousands="{:,}".format)
    return environment
