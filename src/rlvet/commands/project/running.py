"""Runs one of a project's audits so that, whatever happens to it, the others can go on."""

import traceback
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from rlvet.commands import api
from rlvet.commands.check.audit import Interrupted, PartlyFailed, Progress
from rlvet.commands.project.assignments import Assignment
from rlvet.commands.project.paths import moved_finding
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.outcome import Outcome
from rlvet.core.report import Report
from rlvet.rules.registry import all_rules


def carry_out(
    assignment: Assignment,
    here: Path,
    *,
    progress: Progress | None = None,
    illustrate: bool = False,
) -> Outcome:
    """Replay commands are written for the folder `here`. Ctrl-C gives an interrupted report."""
    outcome = Outcome(assignment.name, strict=assignment.strict)
    try:
        with chdir(assignment.directory):
            report = api.check(
                assignment.target, **assignment.options, progress=progress, illustrate=illustrate
            )
    except Interrupted as interruption:
        report = interruption.report
    except UsageError as error:
        return replace(outcome, problem=str(error))
    except Exception as error:
        detail = str(error) if isinstance(error, InternalError) else traceback.format_exc()
        problem = f"This is a bug in rlvet, not in your environment.\n{detail}"
        outcome = replace(outcome, problem=problem, own_failure=True)
        if not isinstance(error, PartlyFailed):
            return outcome
        report = error.report
    return replace(outcome, report=_completed(report, assignment, here))


def _completed(report: Report, assignment: Assignment, here: Path) -> Report:
    findings = tuple(moved_finding(one, assignment.directory, here) for one in report.findings)
    rules = report.rules
    if assignment.ignored:
        places = {name: place for place, name in enumerate(all_rules())}
        rules = tuple(sorted((*rules, *assignment.ignored), key=lambda one: places[one.rule]))
    return replace(report, findings=findings, rules=rules)
