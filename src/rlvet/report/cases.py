"""Reads a rule's result as a test's, in the same way for pytest and for JUnit XML."""

import io
from dataclasses import dataclass
from typing import Literal

from rich.console import Console

from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.violation import Severity
from rlvet.report.terminal import print_finding
from rlvet.report.text import visible


@dataclass(frozen=True, slots=True)
class RuleCase:
    result: Literal["passed", "warned", "failed", "skipped"]
    headline: str
    details: str = ""  # The rule's findings, as the terminal shows them.


def case_of(report: Report, rule: RuleResult, *, strict: bool) -> RuleCase:
    findings = [finding for finding in report.findings if finding.rule == rule.rule]
    details = "\n\n".join(map(_as_text, findings))
    worst = min(findings, key=lambda finding: finding.severity.rank, default=None)
    if worst and worst.severity is not Severity.NOTE:
        fails = strict or worst.severity is Severity.ERROR
        return RuleCase("failed" if fails else "warned", visible(worst.message), details)
    reason = visible(rule.reason)
    if rule.status is Status.INCONCLUSIVE:
        headline = f"Inconclusive: {reason}"
        details = "\n".join(filter(None, (headline, visible(report.cut_short or ""), details)))
        return RuleCase("failed" if strict else "skipped", headline, details)
    if rule.status is Status.FAILED:  # Its cause is reported under another rule.
        return RuleCase("failed" if strict else "warned", reason, details or reason)
    return RuleCase("skipped" if rule.status is Status.SKIPPED else "passed", reason, details)


def _as_text(finding: Finding) -> str:
    text = io.StringIO()
    plain = Console(
        file=text, force_terminal=False, markup=False, emoji=False, highlight=False, soft_wrap=True
    )
    print_finding(plain, finding)
    return text.getvalue().rstrip()
