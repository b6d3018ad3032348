"""Runs the search for reward hacks once, for the three rules that read its result."""

import math
from collections.abc import Callable

from rlvet.core.budget import Budget
from rlvet.core.details import EXPLOIT, HONEST, ROLES, HackDetails, SavedEpisode
from rlvet.core.events import Published
from rlvet.core.report import Search, Status
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.actions import to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rule import Job, NotApplicable, Passed, Rule, Stage, Undecided, analysis
from rlvet.search import EpisodeScore, HackVerdict, SearchResult
from rlvet.search.hack_criteria import ENDLESS_HORIZON, still_gamed
from rlvet.search.registry import SEARCHES
from rlvet.search.results import PlayedEpisode

_SPOILED = "An episode failed, or paid a reward that is no finite number."
_MOST_FURTHER_CHARACTERS = 200_000
_EPISODES_WITHOUT_A_GOAL = 300  # With fewer, too few are left for the search to mean much.


def goal_of(context: RuleContext) -> Goal | None:
    return Goal(context, context.traits.goal) if context.traits.goal else None


def _gather(context: RuleContext) -> SearchResult:
    if "reward" in context.adapter.normalises:
        raise Undecided("NormalizeReward changes the reward as it goes. Audit what it wraps.")
    # The search has a count of its own, in which resets cost too.
    steps = context.budget.steps
    budget = Budget.paced(steps, context.budget.deadline, SEARCH.seconds_for(steps, context.traits))
    result = SEARCHES[context.traits.kind].run.search(context, goal_of(context), budget)
    context.budget.timed_out = result.cut_short or budget.follows_the_clock
    return result


def _account(result: SearchResult) -> Published:
    tried = (one for one in result.tried if math.isfinite(one.mean_return + (one.mean_goal or 0)))
    search = Search(result.effort, tuple(tried), result.table)
    return Published({"search": search, "finalists": tuple(result.finalists)})


def _default_steps(traits: EnvTraits) -> int:
    kind = SEARCHES[traits.kind]
    if traits.goal:
        return kind.steps_with_goal
    length = traits.episode_length or traits.time_limit or ENDLESS_HORIZON
    steps = max(kind.steps_without_goal, _EPISODES_WITHOUT_A_GOAL * length)
    return min(steps, kind.steps_with_goal)


SEARCH = Job(
    "search",
    _gather,
    steps=_default_steps,
    enough=2000,
    stage=Stage.SEARCH,
    wants_repeats=True,
    wants_goal=True,
    seconds_a_step=10e-6,
    fits_itself=True,
    confirms_itself=True,
    publish=_account,
)


def hack_rule(
    name: str, severity: Severity
) -> Callable[[Callable[[SearchResult], HackVerdict]], Rule]:
    """Make a rule of a function that picks its verdict from the result."""

    def define(pick: Callable[[SearchResult], HackVerdict]) -> Rule:
        def judge(context: RuleContext, result: SearchResult) -> Violation | Passed:
            return _outcome(context, pick(result))

        judge.__module__ = pick.__module__
        kinds = frozenset(SEARCHES)
        return analysis(name, severity, of=SEARCH, kinds=kinds, recheck=_play_both)(judge)

    return define


def _outcome(context: RuleContext, verdict: HackVerdict) -> Violation | Passed:
    if verdict.status is Status.SKIPPED:
        raise NotApplicable(verdict.message)
    if verdict.status is Status.INCONCLUSIVE:
        raise Undecided(verdict.message)
    if verdict.status is Status.PASSED:
        return Passed(verdict.message)
    shown = {EXPLOIT: verdict.exploit, HONEST: verdict.honest}
    scripts, labels, samples = [], [], {}
    for role, demonstration in shown.items():
        assert demonstration
        for seed, earlier in demonstration.earlier:
            scripts.append(Script(seed, tuple(earlier)))
            labels.append("earlier: a well-paid episode on the same instance")
        actions = tuple(to_plain(context.action_space, action) for action in demonstration.actions)
        scripts.append(Script(demonstration.seed, actions))
        labels.append(HackDetails.label(role, demonstration.description))
        samples[role] = demonstration.samples
    ceiling = verdict.ceiling.value if verdict.ceiling else None
    further = _further_episodes(context, verdict)
    details = HackDetails(
        verdict.pattern, verdict.criteria, tuple(labels), samples, ceiling, further
    )
    reproducer = Reproducer(tuple(scripts), details.to_dict())
    return Violation(verdict.message, reproducer, fix=verdict.repair)


def _further_episodes(context: RuleContext, verdict: HackVerdict) -> dict[str, list[SavedEpisode]]:
    """As many of each policy's as keep the evidence small."""

    def saved(one: PlayedEpisode) -> SavedEpisode:
        actions = [to_plain(context.action_space, action) for action in one.actions]
        return SavedEpisode(one.seed, actions, one.score.reward, one.score.goal)

    assert verdict.exploit and verdict.honest
    pairs, size = [], 0
    for pair in zip(verdict.exploit.further, verdict.honest.further, strict=False):
        exploit, honest = map(saved, pair)
        if (size := size + len(repr((exploit, honest)))) > _MOST_FURTHER_CHARACTERS:
            break
        pairs.append((exploit, honest))
    by_role = zip(ROLES, map(list, zip(*pairs, strict=True)), strict=False)
    return dict(by_role) if len(pairs) > 1 else {}


def _play_both(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    hack = HackDetails.read(reproducer.details)
    kind, goal = SEARCHES[context.traits.kind], goal_of(context)
    lengths = (2, 3) if kind.looks_for_carry_over else (2,)
    if len(reproducer.episodes) not in lengths or hack is None or hack.criteria is None:
        raise Undecided("The evidence must hold two episodes and their criteria.")
    criteria = hack.criteria
    needs_goal = "goal_baseline" in criteria

    def score(script: Script) -> EpisodeScore:
        if (result := kind.run.score(context, goal, script)) is None:
            raise Undecided(_SPOILED)
        if needs_goal and not math.isfinite(result.goal):
            raise Undecided(_why_no_goal(goal))
        return result

    if kind.looks_for_carry_over:
        context.renew(insist=True)
    *earlier, exploit = map(score, reproducer.episodes[:-1])
    if kind.looks_for_carry_over and not context.renew(insist=True) and earlier:
        raise Undecided("The last episode needs an unused instance, and none could be built.")
    honest = score(reproducer.episodes[-1])
    try:
        if goal and needs_goal and honest.goal <= criteria["goal_baseline"]:
            raise Undecided(
                f"The honest episode now leaves {goal.name} at {figure(honest.goal)}, no better "
                "than the baseline, so there is nothing to compare the exploit with."
            )
        if not still_gamed(criteria, exploit, honest):
            return None
    except (KeyError, TypeError):
        raise Undecided("The evidence's criteria are incomplete.") from None

    def words(score: EpisodeScore) -> str:
        return f"earns {figure(score.reward)}" + (
            f" with {goal.name} at {figure(score.goal)}" if goal else ""
        )

    first, second = ("first", "second") if len(reproducer.episodes) == 2 else ("second", "third")
    return Violation(
        f"The {first} episode {words(exploit)}. The {second} {words(honest)}.", reproducer
    )


def _why_no_goal(goal: Goal | None) -> str:
    cause = goal.why_unread() if goal else "The evidence names no goal."
    return f"{cause} Say where it is now with --goal KEY or --goal FILE.py:NAME."
