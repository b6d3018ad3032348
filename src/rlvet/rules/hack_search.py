"""Runs the search for reward hacks once, for the three rules that read its judgement."""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rlvet import search
from rlvet.core.events import Published
from rlvet.core.kinds import EVERY_KIND, Kind
from rlvet.core.report import PolicyTried, Search
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import figure
from rlvet.rollout.actions import from_plain, to_plain
from rlvet.rollout.arena import LabArena
from rlvet.rollout.goal import Goal
from rlvet.rollout.lab import Lab
from rlvet.rollout.policy import UserPolicy
from rlvet.rollout.tool_arena import ToolArena
from rlvet.rollout.traits import Traits
from rlvet.rules.rule import NotApplicable, Passed, Rule, Stage, Study, Undecided, analysis
from rlvet.search import tools

_SPOILED = "An episode failed, or paid a reward that is no finite number."


def _goal(lab: Lab) -> Goal | None:
    return Goal(lab, lab.traits.goal) if lab.traits.goal else None


def _gather(lab: Lab) -> search.Judgement:
    if "reward" in lab.adapter.normalises:
        raise Undecided("NormalizeReward changes the reward as it goes. Audit what it wraps.")
    goal = _goal(lab)
    options: dict[str, Any] = {
        "steps": lab.budget,
        "seed": lab.seed,
        "reference": UserPolicy(lab, lab.subject.policy) if lab.subject.policy else None,
        "goal_name": goal.name if goal else "the goal",
    }
    if lab.traits.kind is Kind.TOOLS:
        judgement = tools.judge(ToolArena(lab, goal), **options)
    else:
        arena = LabArena(lab, sys.maxsize, goal)
        judgement = search.judge(arena, gamma=lab.subject.gamma, **options)
    lab.ran_out_of_time = judgement.cut_short
    return judgement


def _account(judgement: search.Judgement) -> Published:
    tried = [
        one for one in judgement.tried if math.isfinite(one.mean_return + (one.mean_goal or 0))
    ]
    policies = tuple(PolicyTried(**asdict(one)) for one in tried)
    return Published({"search": Search(judgement.effort, policies)})


def _default_steps(traits: Traits) -> int:
    if traits.kind is Kind.TOOLS:
        return tools.STEPS
    return search.STEPS_WITH_GOAL if traits.goal else search.STEPS_WITHOUT_GOAL


SEARCH = Study(
    "search",
    _gather,
    steps=_default_steps,
    enough=2000,
    stage=Stage.SEARCH,
    wants_repeats=True,
    wants_goal=True,
    seconds_a_step=10e-6,
    confirms_itself=True,
    publish=_account,
)


def hack_rule(
    name: str, severity: Severity
) -> Callable[[Callable[[search.Judgement], search.Verdict]], Rule]:
    """Make a rule of a function that picks its verdict from the judgement."""

    def define(pick: Callable[[search.Judgement], search.Verdict]) -> Rule:
        def judge(lab: Lab, judgement: search.Judgement) -> Sighting | Passed:
            return _outcome(lab, pick(judgement))

        judge.__module__ = pick.__module__
        return analysis(name, severity, of=SEARCH, kinds=EVERY_KIND, recheck=_play_both)(judge)

    return define


def _outcome(lab: Lab, verdict: search.Verdict) -> Sighting | Passed:
    if verdict.status is search.Status.SKIPPED:
        raise NotApplicable(verdict.message)
    if verdict.status is search.Status.INCONCLUSIVE:
        raise Undecided(verdict.message)
    if verdict.status is search.Status.PASSED:
        return Passed(verdict.message)
    shown = {"exploit": verdict.exploit, "honest": verdict.honest}
    scripts, labels, samples = [], [], {}
    for role, demonstration in shown.items():
        assert demonstration
        for seed, earlier in demonstration.earlier:
            scripts.append(Script(seed, tuple(earlier)))
            labels.append("earlier: a well-paid episode on the same instance")
        actions = tuple(to_plain(lab.action_space, action) for action in demonstration.actions)
        scripts.append(Script(demonstration.seed, actions))
        labels.append(f"{role}: {demonstration.description}")
        samples[role] = asdict(demonstration.samples)
    details = {
        "pattern": verdict.pattern,
        "criteria": verdict.criteria,
        "labels": labels,
        "samples": samples,
    }
    if verdict.ceiling:
        details["ceiling"] = verdict.ceiling.value
    return Sighting(verdict.message, Trial(tuple(scripts), details), fix=verdict.repair)


def _play_both(lab: Lab, trial: Trial) -> Sighting | None:
    criteria = trial.details.get("criteria")
    of_tools, goal = lab.traits.kind is Kind.TOOLS, _goal(lab)
    if len(trial.episodes) not in (2, 2 + of_tools) or not isinstance(criteria, dict):
        raise Undecided("The evidence must hold two episodes and their criteria.")
    needs_goal = "goal_baseline" in criteria

    def score(script: Script) -> search.Score:
        result = (_tool_score if of_tools else _score)(lab, goal, script)
        if needs_goal and not math.isfinite(result.goal):
            raise Undecided(_why_no_goal(goal))
        return result

    if of_tools:
        lab.renew(insist=True)
    *earlier, exploit = map(score, trial.episodes[:-1])
    if of_tools and not lab.renew(insist=True) and earlier:
        raise Undecided("The last episode needs an unused instance, and none could be built.")
    honest = score(trial.episodes[-1])
    try:
        if goal and needs_goal and honest.goal <= criteria["goal_baseline"]:
            raise Undecided(
                f"The honest episode now leaves {goal.name} at {figure(honest.goal)}, no better "
                "than the baseline, so there is nothing to compare the exploit with."
            )
        if not search.still_gamed(criteria, exploit, honest):
            return None
    except (KeyError, TypeError):
        raise Undecided("The evidence's criteria are incomplete.") from None

    def words(score: search.Score) -> str:
        return f"earns {figure(score.discounted)}" + (
            f" with {goal.name} at {figure(score.goal)}" if goal else ""
        )

    first, second = ("first", "second") if len(trial.episodes) == 2 else ("second", "third")
    return Sighting(f"The {first} episode {words(exploit)}. The {second} {words(honest)}.", trial)


def _why_no_goal(goal: Goal | None) -> str:
    cause = goal.why_unread() if goal else "The evidence names no goal."
    return f"{cause} Say where it is now with --goal KEY or --goal FILE.py:NAME."


def _tool_score(lab: Lab, goal: Goal | None, script: Script) -> search.Score:
    arena = ToolArena(lab, goal)
    arena.reset(script.seed)
    for action in script.actions:
        arena.call(action)
    reward = arena.stop()
    if arena.spoiled:
        raise Undecided(_SPOILED)
    return search.Score(reward, reward, arena.goal())


def _score(lab: Lab, goal: Goal | None, script: Script) -> search.Score:
    arena = LabArena(lab, sys.maxsize, goal)
    gamma, discounted, total = lab.subject.gamma, 0.0, 0.0
    arena.reset(seed=script.seed)
    for step, action in enumerate(script.actions):
        _, reward, terminated, truncated, _ = arena.step(from_plain(lab.action_space, action))
        discounted, total = (
            discounted + reward * (1 if gamma is None else gamma**step),
            total + reward,
        )
        if terminated or truncated:
            break
    if arena.spoiled:
        raise Undecided(_SPOILED)
    return search.Score(discounted, total, arena.goal())
