"""Runs one of a project's audits so that, whatever happens to it, the others can go on."""

import traceback
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from rlvet.commands import api
from rlvet.commands.check.audit import Interrupted, PartlyFailed, Progress
from rlvet.commands.project.paths import moved_finding
from rlvet.commands.project.planning import PlannedAudit
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.kinds import Kind
from rlvet.core.outcome import Outcome
from rlvet.core.report import Report
from rlvet.rules.registry import rule_manuals, text_rules


def run_audit(
    planned: PlannedAudit,
    here: Path,
    *,
    progress: Progress | None = None,
    illustrate: bool = False,
) -> Outcome:
    """Replay commands are written for the folder `here`. Ctrl-C gives an interrupted report."""
    outcome = Outcome(planned.name, strict=planned.strict)
    try:
        with chdir(planned.directory):
            report = api.check(
                planned.target, **planned.options, progress=progress, illustrate=illustrate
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
    return replace(outcome, report=_completed(report, planned, here))


def _completed(report: Report, planned: PlannedAudit, here: Path) -> Report:
    findings = tuple(moved_finding(one, planned.directory, here) for one in report.findings)
    rules = report.rules
    if planned.ignored:
        places = {name: place for place, name in enumerate(rule_manuals())}
        is_text = report.kind is Kind.TEXT
        ignored = (one for one in planned.ignored if (one.rule in text_rules()) is is_text)
        rules = tuple(sorted((*rules, *ignored), key=lambda one: places[one.rule]))
    return replace(report, findings=findings, rules=rules)
