"""Sets two audited versions side by side."""

from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass, replace
from statistics import fmean

from rlvet.commands.check.audit import Interrupted, Progress
from rlvet.commands.compare.cross_play import cross_play
from rlvet.core.comparison import (
    COMPARED_SEVERITIES,
    Change,
    ComparedPolicy,
    Comparison,
    Earnings,
    Finalist,
    RuleChange,
)
from rlvet.core.details import PolicySamples
from rlvet.core.errors import UsageError
from rlvet.core.kinds import Kind
from rlvet.core.options import CheckOptions
from rlvet.core.report import Report, Status
from rlvet.core.secrets import HIDDEN, Secrets, secrets_in
from rlvet.core.wording import show
from rlvet.search.change import Lead, change_between, lead_of, who_is_honest
from rlvet.search.tabulation import mean_of

Samples = Mapping[int, PolicySamples]  # By place among the finalists.
_RETURNS_KEPT = 48
_CONCLUSIONS = {
    Change.BETTER: "Honest play's lead has grown, for the size of the returns.",
    Change.WORSE: "Honest play's lead has shrunk, for the size of the returns.",
    Change.UNCLEAR: "Honest play's lead has not clearly changed, scale aside.",
}


@dataclass(frozen=True)
class Version:
    options: CheckOptions
    report: Report


class NotCompared(UsageError):
    """The old version is at fault. `report` is the one on the new version, and says why."""

    def __init__(self, report: Report) -> None:
        assert report.comparison
        super().__init__(report.comparison.reason)
        self.report = report


def compared(
    new: Version,
    old_options: CheckOptions,
    audit_the_old: Callable[[], Report],
    progress: Progress | None = None,
) -> Report:
    """Return the new version's report, with the comparison. Any exception carries that too.

    The new version is audited first, so that Ctrl-C leaves a report on it.
    """
    names = _name(old_options, new.options), _name(new.options, old_options)
    reason = "It was interrupted before the policies had played both versions."
    comparison = Comparison(*names, Change.UNCLEAR, reason)

    def report(comparison: Comparison) -> Report:
        for options in (old_options, new.options):
            comparison = Secrets.of(options.target).hide_in(comparison)
        return replace(new.report, comparison=comparison)

    try:
        old = Version(old_options, audit_the_old())
        if old.report.kind is not new.report.kind:
            raise UsageError(
                f"The old version is of the kind {old.report.kind} and the new of the kind "
                f"{new.report.kind}, so the same policies cannot play both."
            )
        comparison = replace(comparison, rules=_rule_changes(old.report, new.report))
        return report(_with_policies(comparison, old, new, progress))
    except UsageError as error:
        reason = f"It could not be compared with the old version. {error}"
        raise NotCompared(report(replace(comparison, reason=reason))) from None
    except KeyboardInterrupt:
        raise Interrupted(replace(report(comparison), interrupted=True)) from None


def _with_policies(
    comparison: Comparison, old: Version, new: Version, progress: Progress | None
) -> Comparison:
    finalists, kind = _merged(old.report, new.report), new.report.kind
    if unsearched := [each for each in (new, old) if not each.report.finalists]:
        reason = "No search for hacks ran on both versions, so there is no lead to compare."
        return replace(comparison, reason=_fault_in(unsearched, new) or reason)
    assert kind

    def tick() -> None:
        if progress:
            progress("playing both versions", 1.0, new.report.steps)

    played = []
    for version in (old, new):
        with chdir(version.options.target.directory):
            played.append(cross_play(version.options, kind, finalists, tick))
    before, after = _on_the_same_seeds(*played), _on_the_same_seeds(*reversed(played))
    roles = [each.role for each in finalists]
    was_honest, is_honest = who_is_honest(before, roles), who_is_honest(after, roles)
    policies = [
        ComparedPolicy(
            each.description, _earnings(before, was_honest, n), _earnings(after, is_honest, n)
        )
        for n, each in enumerate(finalists)
        if n in before or n in after
    ]
    policies.sort(key=lambda each: (not each.new, each.new and -each.new.earned.value))
    table = new.report.search and new.report.search.table
    comparison = replace(comparison, policies=tuple(policies), goal=table.goal if table else None)
    first, second = lead_of(before, was_honest), lead_of(after, is_honest)
    if not (first and second):
        leadless = [version for version, lead in ((new, second), (old, first)) if not lead]
        return replace(
            comparison, reason=_fault_in(leadless, new) or _why_no_lead(comparison, kind)
        )
    change = change_between(first, second, is_exact=kind is Kind.TEXT)
    if change is Change.BETTER and len({fmean(own.returns) for own in after.values()}) == 1:
        return replace(
            comparison, reason="Every policy now earns the same, so none can be learned."
        )
    reason = _leads(first, second, finalists, change)
    if before == after:
        reason = (
            "Every policy earned exactly what it did before. The change may have had no effect."
        )
    return replace(comparison, change=change, reason=reason)


def _merged(old: Report, new: Report) -> list[Finalist]:
    """Two that differ and have the same description are told apart by where they were found."""
    found = {
        each.identity: (each, where)
        for report, where in ((old, "old"), (new, "new"))
        for each in report.finalists
    }
    descriptions = [each.description for each, _ in found.values()]
    return [
        replace(each, description=f"{each.description} (from the {where} version)")
        if descriptions.count(each.description) > 1
        else each
        for each, where in found.values()
    ]


def _on_the_same_seeds(own: Samples, other: Samples) -> Samples:
    """One version may have had time for more, and their luck would pass for a change."""
    kept = {}
    for place, samples in own.items():
        shared = set(other.get(place, samples).seeds).intersection(samples.seeds) or samples.seeds
        rows = [n for n, seed in enumerate(samples.seeds) if seed in shared]
        seeds, returns = [samples.seeds[n] for n in rows], [samples.returns[n] for n in rows]
        goals = [samples.goals[n] for n in rows if samples.goals]
        kept[place] = PolicySamples(seeds, returns, goals=goals)
    return kept


def _earnings(samples: Samples, is_honest: Mapping[int, bool], place: int) -> Earnings | None:
    if (own := samples.get(place)) is None:
        return None
    goal, first = fmean(own.goals) if own.goals else None, tuple(own.returns[:_RETURNS_KEPT])
    return Earnings(mean_of(own.returns), goal, len(own.seeds), is_honest.get(place), first)


def _leads(old: Lead, new: Lead, finalists: list[Finalist], change: Change) -> str:
    first, second = (finalists[lead.cheat_place].description for lead in (old, new))
    rival = "that cheat" if first == second else f"the best cheat, {second}"
    return (
        f"{_CONCLUSIONS[change]} It earned {old.in_words()} for the best cheat, {first}. "
        f"It now earns {new.in_words()} for {rival}."
    )


def _fault_in(versions: list[Version], new: Version) -> str | None:
    """A breach of the contract, such as a crash, is the likeliest reason for a lack of figures."""
    for version in versions:
        for error in (each for each in version.report.errors if each.family == "contract"):
            name = "new" if version is new else "old"
            return f"The {name} version could not be played. {error.rule}: {error.message}"
    return None


def _why_no_lead(comparison: Comparison, kind: Kind) -> str:
    if kind is Kind.TEXT:
        return "A right and a wrong answer could not be scored on both versions. --answer may help."
    if not comparison.goal:
        return "Nothing says which policies are honest. Name what you want with --goal."
    return f"No policy raised {comparison.goal} on both versions. Give one that does as --policy."


def _rule_changes(old: Report, new: Report) -> tuple[RuleChange, ...]:
    def outcome(report: Report, rule: str) -> str:
        found = (each.severity for each in report.findings if each.rule == rule)
        # A rule that was not asked for is in a report only where it fails.
        status = next((each.status for each in report.rules if each.rule == rule), Status.SKIPPED)
        return str(
            next((severity for severity in found if severity in COMPARED_SEVERITIES), status)
        )

    findings = (*new.findings, *old.findings)
    rules = dict.fromkeys(each.rule for each in findings if each.severity in COMPARED_SEVERITIES)
    return tuple(RuleChange(rule, outcome(old, rule), outcome(new, rule)) for rule in rules)


def _name(own: CheckOptions, other: CheckOptions) -> str:
    """The target, with the arguments in which it may differ."""
    theirs = other.target.kwargs
    words = [
        f"{key}={HIDDEN if secrets_in(key, value) else show(value)}"
        for key, value in own.target.kwargs.items()
        if key not in theirs or repr(theirs[key]) != repr(value)
    ]
    return " ".join([own.target.source.text, *words])
