"""What every command does to its result: it adds the cautions, and hides the secrets."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from rlvet.core.grpo import GrpoReport
from rlvet.core.report import Report
from rlvet.core.secrets import Secrets
from rlvet.core.target import Target
from rlvet.core.timings import Bench
from rlvet.runtime.cautions import gather_cautions

Result = TypeVar("Result", Report, Bench, GrpoReport)


def finished(target: Target, run: Callable[[], Result]) -> Result:
    """An exception gets the same treatment, and so does any `report` that it carries."""
    with gather_cautions(target) as cautions:
        try:
            result = run()
            has_raised = any(error.evidence.frames for error in getattr(result, "errors", ()))
            said = cautions.sentences(has_raised=has_raised)
            return Secrets.of(target).hide_in(replace(result, cautions=said))
        except BaseException as error:
            secrets = Secrets.of(target)
            error.args = secrets.hide_in(error.args)
            if report := getattr(error, "report", None):
                vars(error)["report"] = secrets.hide_in(
                    replace(report, cautions=cautions.sentences())
                )
            raise
