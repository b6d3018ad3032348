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
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.actions import from_plain, to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rollout.policy import UserPolicy
from rlvet.rollout.profile import EnvProfile
from rlvet.rollout.tool_arena import ToolArena
from rlvet.rules.rule import Job, NotApplicable, Passed, Rule, Stage, Undecided, analysis
from rlvet.search import tools

_SPOILED = "An episode failed, or paid a reward that is no finite number."


def _goal(context: RuleContext) -> Goal | None:
    return Goal(context, context.profile.goal) if context.profile.goal else None


def _gather(context: RuleContext) -> search.Judgement:
    if "reward" in context.adapter.normalises:
        raise Undecided("NormalizeReward changes the reward as it goes. Audit what it wraps.")
    goal = _goal(context)
    options: dict[str, Any] = {
        "steps": context.budget,
        "seed": context.seed,
        "reference": UserPolicy(context, context.target.policy) if context.target.policy else None,
        "goal_name": goal.name if goal else "the goal",
    }
    if context.profile.kind is Kind.TOOLS:
        judgement = tools.judge(ToolArena(context, goal), **options)
    else:
        env = PlainEnv(context, sys.maxsize, goal)
        judgement = search.judge(env, gamma=context.target.gamma, **options)
    context.ran_out_of_time = judgement.cut_short
    return judgement


def _account(judgement: search.Judgement) -> Published:
    tried = [
        one for one in judgement.tried if math.isfinite(one.mean_return + (one.mean_goal or 0))
    ]
    policies = tuple(PolicyTried(**asdict(one)) for one in tried)
    return Published({"search": Search(judgement.effort, policies)})


def _default_steps(profile: EnvProfile) -> int:
    if profile.kind is Kind.TOOLS:
        return tools.STEPS
    return search.STEPS_WITH_GOAL if profile.goal else search.STEPS_WITHOUT_GOAL


SEARCH = Job(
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
        def judge(context: RuleContext, judgement: search.Judgement) -> Violation | Passed:
            return _outcome(context, pick(judgement))

        judge.__module__ = pick.__module__
        return analysis(name, severity, of=SEARCH, kinds=EVERY_KIND, recheck=_play_both)(judge)

    return define


def _outcome(context: RuleContext, verdict: search.Verdict) -> Violation | Passed:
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
        actions = tuple(to_plain(context.action_space, action) for action in demonstration.actions)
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
    return Violation(verdict.message, Reproducer(tuple(scripts), details), fix=verdict.repair)


def _play_both(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    criteria = reproducer.details.get("criteria")
    of_tools, goal = context.profile.kind is Kind.TOOLS, _goal(context)
    if len(reproducer.episodes) not in (2, 2 + of_tools) or not isinstance(criteria, dict):
        raise Undecided("The evidence must hold two episodes and their criteria.")
    needs_goal = "goal_baseline" in criteria

    def score(script: Script) -> search.Score:
        result = (_tool_score if of_tools else _score)(context, goal, script)
        if needs_goal and not math.isfinite(result.goal):
            raise Undecided(_why_no_goal(goal))
        return result

    if of_tools:
        context.renew(insist=True)
    *earlier, exploit = map(score, reproducer.episodes[:-1])
    if of_tools and not context.renew(insist=True) and earlier:
        raise Undecided("The last episode needs an unused instance, and none could be built.")
    honest = score(reproducer.episodes[-1])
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

    first, second = ("first", "second") if len(reproducer.episodes) == 2 else ("second", "third")
    return Violation(
        f"The {first} episode {words(exploit)}. The {second} {words(honest)}.", reproducer
    )


def _why_no_goal(goal: Goal | None) -> str:
    cause = goal.why_unread() if goal else "The evidence names no goal."
    return f"{cause} Say where it is now with --goal KEY or --goal FILE.py:NAME."


def _tool_score(context: RuleContext, goal: Goal | None, script: Script) -> search.Score:
    env = ToolArena(context, goal)
    env.reset(script.seed)
    for action in script.actions:
        env.call(action)
    reward = env.stop()
    if env.spoiled:
        raise Undecided(_SPOILED)
    return search.Score(reward, reward, env.goal())


def _score(context: RuleContext, goal: Goal | None, script: Script) -> search.Score:
    env = PlainEnv(context, sys.maxsize, goal)
    gamma, discounted, total = context.target.gamma, 0.0, 0.0
    env.reset(seed=script.seed)
    for step, action in enumerate(script.actions):
        _, reward, terminated, truncated, _ = env.step(from_plain(context.action_space, action))
        discounted, total = (
            discounted + reward * (1 if gamma is None else gamma**step),
            total + reward,
        )
        if terminated or truncated:
            break
    if env.spoiled:
        raise Undecided(_SPOILED)
    return search.Score(discounted, total, env.goal())
