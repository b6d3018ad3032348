"""Sets two audited versions side by side."""

from collections.abc import Mapping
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
    Change.BETTER: "Honest play's lead has grown.",
    Change.WORSE: "Honest play's lead has shrunk.",
    Change.UNCLEAR: "Honest play's lead has not clearly changed, scale aside.",
}


@dataclass(frozen=True)
class Version:
    options: CheckOptions
    report: Report


def require_a_difference(new_target: object, new_kwargs: object) -> None:
    if new_target is None and not new_kwargs:
        raise UsageError("Name the new version, as a second target or with --new-kwarg KEY=VALUE.")


def compared(old: Version, new: Version, progress: Progress | None = None) -> Report:
    """Return the new version's report, with the comparison. Ctrl-C keeps what is known."""
    if old.report.kind is not new.report.kind:
        raise UsageError(
            f"The old version is of the kind {old.report.kind} and the new of the kind "
            f"{new.report.kind}, so the same policies cannot play both."
        )
    reason = "It was interrupted before the policies had played both versions."
    names = _name(old.options, new.options), _name(new.options, old.options)
    comparison = Comparison(*names, Change.UNCLEAR, reason, _rule_changes(old.report, new.report))

    def report(comparison: Comparison) -> Report:
        for version in (old, new):
            comparison = Secrets.of(version.options.target).hide_in(comparison)
        return replace(new.report, comparison=comparison)

    try:
        return report(_with_policies(comparison, old, new, progress))
    except KeyboardInterrupt:
        raise Interrupted(replace(report(comparison), interrupted=True)) from None


def _with_policies(
    comparison: Comparison, old: Version, new: Version, progress: Progress | None
) -> Comparison:
    finalists, kind = _merged(old.report, new.report), new.report.kind
    if not (finalists and kind):
        return replace(
            comparison, reason="No search for hacks ran, so there is no lead to compare."
        )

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
        return replace(comparison, reason=_why_no_lead(comparison, kind))
    change = change_between(first, second, is_exact=kind is Kind.TEXT)
    return replace(comparison, change=change, reason=_leads(first, second, finalists, change))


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
    return (
        f"{_CONCLUSIONS[change]} It earned {old.in_words()} for the best cheat, {first}. "
        f"It now earns {new.in_words()} for {'the same' if first == second else second}."
    )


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
