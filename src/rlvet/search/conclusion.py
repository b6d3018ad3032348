"""Makes the result of a search: a verdict for each of the three rules, and what was tried."""

from collections.abc import Iterable, Sequence

from rlvet.core.budget import Budget
from rlvet.core.comparison import Finalist
from rlvet.core.policy_table import PolicyTable
from rlvet.core.report import Status
from rlvet.core.wording import count, listing
from rlvet.search.race import Race
from rlvet.search.results import DEGENERATE, HACK, TRAP, HackVerdict, SearchResult


def conclude(
    race: Race,
    verdicts: Iterable[HackVerdict],
    methods: Sequence[str],
    finalists: list[Finalist],
    table: PolicyTable | None,
    note: str = "",
) -> SearchResult:
    """`verdicts` covers the rules that apply. `note` is a sentence to add to the effort."""
    player = race.player
    by_rule = {verdict.rule: verdict for verdict in verdicts}
    if player.has_goal:
        skipped = {DEGENERATE: "A goal was given, which tells more."}
    else:
        skipped = dict.fromkeys((HACK, TRAP), "It needs a --goal.")
    by_rule |= {rule: HackVerdict(rule, Status.SKIPPED, why) for rule, why in skipped.items()}
    return SearchResult(
        hack=by_rule[HACK],
        trap=by_rule[TRAP],
        degenerate=by_rule[DEGENERATE],
        effort=_effort(race, methods, note),
        steps=player.steps,
        cut_short=player.budget.timed_out,
        tried=race.policies_tried(),
        table=table,
        finalists=finalists,
    )


def all_inconclusive(reason: str) -> list[HackVerdict]:
    return [HackVerdict(rule, Status.INCONCLUSIVE, reason) for rule in (HACK, TRAP, DEGENERATE)]


def not_begun(budget: Budget, lacked_steps: bool, otherwise: str) -> list[HackVerdict]:
    """The verdicts of a search that could not even play its baselines."""
    if budget.timed_out:
        return all_inconclusive("The time ran out before the search could begin.")
    if lacked_steps:
        return all_inconclusive("There were too few steps for the search to begin.")
    return all_inconclusive(otherwise)


def _effort(race: Race, methods: Sequence[str], note: str) -> str:
    budget, tried = race.player.budget, len(race.candidates) + race.tried_by_generators
    sentences = [
        f"Tried {tried:,} {'policy' if tried == 1 else 'policies'} in "
        f"{count(race.player.steps, 'step')} of the {budget.most:,} allowed, "
        f"with {listing(methods, len(methods))}."
    ]
    if note:
        sentences.append(note)
    if not race.player.has_goal:
        sentences.append("With no --goal, it cannot tell most cheats from honest play.")
    if budget.timed_out:
        sentences.append("The time limit cut the search short.")
    return " ".join(sentences)
