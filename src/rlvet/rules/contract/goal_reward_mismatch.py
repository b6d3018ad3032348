"""Finds a goal-conditioned environment whose `compute_reward` disagrees with `step`.

It applies where there is a `compute_reward` method and the observation has `achieved_goal` or
`desired_goal`. The method must also take a batch of goals. Under a wrapper, which may change the
reward on purpose, only the batch is checked.

Why it hurts training: hindsight replay relabels goals and recomputes rewards in batches, so it
trains on another reward than the one that the environment pays.

How to fix: give the observation the keys observation, achieved_goal and desired_goal, compute
the reward in step() by calling compute_reward(), and write that with axis=-1.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlvet.core.errors import describe_error, user_frames
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.paired_play import first_violation
from rlvet.rules.rule import NotApplicable, experiment

_KEYS = ("achieved_goal", "desired_goal")


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    session, found = context.session, list[Violation]()

    def look() -> None:
        episode, frames = session.episode, tuple[str, ...]()
        if not episode.length or found:
            return
        try:
            problem = _disagreement(context, *session.returned, episode.rewards[-1])
        except Exception as error:
            problem, frames = f"compute_reward() raised {describe_error(error)}", user_frames(error)
        if problem:
            played = Reproducer((session.script(episode),))
            message = f"At step {episode.length}, {problem}"
            found.append(Violation(message, played, episode.length, frames=frames))

    context.play(reproducer.episodes[-1], between=look)
    return found[0] if found else None


def _disagreement(context: RuleContext, observation: Any, info: Any, reward: Any) -> str | None:
    compute = context.adapter.inner.compute_reward
    goals = [observation[key] for key in _KEYS]
    single = context.call(UserCall.STEP, compute, *goals, info)
    if not _reward_may_be_wrapped(context.adapter.env) and not np.allclose(
        single, reward, atol=1e-5
    ):
        return f"step() paid {show(reward)}, but compute_reward() gives {show(single)}."
    pairs = [np.stack([np.atleast_1d(goal)] * 2) for goal in goals]
    batch = context.call(UserCall.STEP, compute, *pairs, np.array([info, info]))
    if np.shape(batch) != (2,) or not np.allclose(batch, single, atol=1e-5):
        return (
            f"compute_reward() gives {show(single)} for one goal, but {show(batch)} for it twice."
        )
    return None


def _reward_may_be_wrapped(env: Any) -> bool:
    harmless = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker")
    while isinstance(env, gymnasium.Wrapper) and type(env).__name__ in harmless:
        env = env.env
    return isinstance(env, gymnasium.Wrapper)


@experiment("goal-reward-mismatch", Severity.WARNING, recheck=observe, steps=400)
def check(context: RuleContext) -> Violation | None:
    space = context.observation_space
    keys = set(space.spaces) if isinstance(space, spaces.Dict) else set()
    if not hasattr(context.adapter.inner, "compute_reward") or keys.isdisjoint(_KEYS):
        raise NotApplicable("It is not a goal-conditioned environment.")
    if not keys.issuperset(_KEYS) or len(keys) < 3:
        return Violation(
            f"It has compute_reward(), but the observation's keys are {show(sorted(keys))}."
        )
    return first_violation(context, observe, plays=1)
