"""The sentences and groupings that the templates need."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from rlvet.core.details import HackDetails
from rlvet.core.grpo import GrpoReport
from rlvet.core.illustrations import Trace
from rlvet.core.kinds import Kind
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure, listing, show
from rlvet.report import grpo_words
from rlvet.report.terminal import where as where  # For the templates.

_ACTIONS_SHOWN = 12
_ENDINGS = {"stopped": "not played further", "failed": "then a call failed"}


def found(report: Report) -> str:
    severities = Counter(finding.severity for finding in report.findings)
    return listing(count(severities[one], one) for one in Severity if severities[one]) or "nothing"


def meaning(report: Report) -> str:
    """Say what the verdict amounts to, and never more."""
    if not report.rules and not report.findings:
        return "No rule ran."
    opening = f"Found {found(report)} in {count(report.steps, 'step')}."
    if report.verdict is Status.FAILED:
        return opening
    if report.verdict is Status.PASSED:
        if report.warnings:
            opening += " Only an error fails an audit."
        return f"{opening} A pass covers only what was tried, which is listed below."
    if undecided := report.tally().get(Status.INCONCLUSIVE):
        return f"{opening} {count(undecided, 'rule')} could not conclude, so this is no pass."
    return f"{opening} {'It was interrupted' if report.interrupted else 'No rule could run'}."


def grpo_meaning(report: GrpoReport) -> str:
    opening = f"Found {grpo_words.summary(report)}."
    if report.verdict is Status.PASSED:
        return f"{opening} A pass says that there is a signal, and not that the reward is right."
    return opening


def statuses(report: Report, results: Iterable[RuleResult]) -> list[str]:
    return [report.word_for(result) for result in results]


def by_reason(report: Report, status: str) -> dict[str, list[str]]:
    """Return the names of the rules with a status, under each reason given."""
    names = defaultdict(list)
    for result in report.applicable_rules:
        if result.status == status:
            names[result.reason].append(result.rule)
    return names


def settings(report: Report) -> list[str]:
    """Return the arguments that the environment was built with, which only evidence records."""
    kwargs = report.findings[0].evidence.kwargs if report.findings else {}
    return [f"{name}={literal}"[:80] for name, literal in kwargs.items()]


def last_actions(finding: Finding) -> str:
    """Stands in for a trace, where a fault came at a known step and there is none."""
    evidence = finding.evidence
    if finding.traces or not evidence.episodes or not evidence.step:
        return ""
    actions = evidence.episodes[-1].actions[: evidence.step]
    shown = ", ".join(map(show, actions[-_ACTIONS_SHOWN:]))
    return f"..., {shown}" if len(actions) > _ACTIONS_SHOWN else shown


def is_hack(finding: Finding) -> bool:
    """Whether its evidence is an exploit and an honest episode."""
    return HackDetails.read(finding.evidence.details) is not None


def without_role(trace: Trace, role: str) -> str:
    text = HackDetails.description(role, trace.label)
    return text[:1].upper() + text[1:]


def outcome(trace: Trace) -> list[tuple[str, str]]:
    """Return the episode's figures, each with its name."""
    curves = (("total reward", trace.reward), (trace.goal and trace.goal.name, trace.goal))
    figures = [(str(name), figure(c.values[-1])) for name, c in curves if c and c.values]
    steps = "step" if trace.length == 1 else "steps"
    return [*figures, (f"{steps}, {_ENDINGS.get(trace.ending, trace.ending)}", f"{trace.length:,}")]


def headings(report: Report) -> tuple[str, str]:
    """Return what this kind of environment calls an action and an observation."""
    return (report.kind or Kind.SINGLE_AGENT).step_words
