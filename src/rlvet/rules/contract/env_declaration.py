"""Finds a base class or a `reset` signature that Gymnasium's own tools reject.

A `reset` that cannot be called as wrappers call it, with `seed` and `options` or with neither, is
an error in a `gymnasium.Env`. Not subclassing that is a warning. Leftovers of the old interface,
and a seed that never reaches `np_random`, are notes. With several agents, a `reset` without those
two keywords is an error, and a PettingZoo `action_space` that builds a new space on every call is
a warning.

Why it hurts training: wrappers, vector environments and trainers all call reset(seed=...,
options=...), usually with None, and gymnasium.make accepts only a gymnasium.Env.

How to fix: subclass gymnasium.Env, declare reset(self, *, seed=None, options=None), and begin it
with super().reset(seed=seed).
"""

import inspect
from collections.abc import Iterator
from dataclasses import replace

import gymnasium

from rlvet.adapters.gymnasium_env import GymnasiumAdapter
from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.core.errors import describe_error, user_frames
from rlvet.core.multi_agent import MultiAgentApi
from rlvet.core.reproducer import Script
from rlvet.core.signatures import signature
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing, show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.contract.old_interface import is_old
from rlvet.rules.rule import NotApplicable, Stage, experiment


@experiment("env-declaration", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY, watched=False)
def check(context: RuleContext) -> list[Violation]:
    adapter = context.adapter
    if isinstance(adapter, MultiAgentAdapter):
        return list(_multi_agent_problems(context, adapter))
    if not isinstance(adapter, GymnasiumAdapter):
        raise NotApplicable("It applies to single Gymnasium environments.")
    if is_old(context):
        raise NotApplicable("old-interface covers this.")
    found = list(_failing_calls(context, adapter))
    if not isinstance(adapter.env, gymnasium.Env):
        message = f"{type(adapter.env).__name__} does not subclass gymnasium.Env."
        # Gymnasium's wrappers refuse it anyway, and its own loop may call reset() as it likes.
        found = [replace(violation, severity=Severity.WARNING) for violation in found]
        return [*found, Violation(message, severity=Severity.WARNING, cause="base class")]
    if leftovers := list(_leftovers(context, adapter)):
        found.append(Violation(" ".join(leftovers), severity=Severity.NOTE, cause="leftovers"))
    return found


def _failing_calls(context: RuleContext, adapter: GymnasiumAdapter) -> Iterator[Violation]:
    if not adapter.takes_options:
        yield Violation("reset() takes no `options`, so it fails under any Gymnasium wrapper.")
        return
    unseeded = context.play(Script(None)).fault
    if context.play(Script(1)).fault:
        return  # Any reset fails, which another rule reports.
    if unseeded and context.play(Script(None)).fault is None:
        message = f"With no seed, the first {unseeded.message}"
        yield Violation(message, frames=unseeded.frames)
    if not context.target.reset_kwargs:
        yield from _failing_options(context)


def _failing_options(context: RuleContext) -> Iterator[Violation]:
    """The session does not see this reset, so it cannot finish the episodes on either side."""
    refuses_early_resets = context.traits.finishes_episodes
    if refuses_early_resets and not context.renew(insist=True):
        return
    env = context.adapter.env
    try:
        context.call(UserCall.RESET, lambda: env.reset(seed=1, options={}))
    except Exception as error:
        call = "reset(options={}), which Gymnasium's checker calls,"
        message = f"{call} raised {describe_error(error)}"
        yield Violation(
            message, severity=Severity.WARNING, frames=user_frames(error), cause="options"
        )
    if refuses_early_resets:
        context.close()


def _multi_agent_problems(context: RuleContext, adapter: MultiAgentAdapter) -> Iterator[Violation]:
    if lacked := listing(f"`{keyword}`" for keyword in adapter.lacked_keywords):
        yield Violation(
            f"reset() takes no {lacked}, which the framework's wrappers and runners pass.",
            fix="Declare reset(self, seed=None, options=None).",
        )
    if adapter.api is MultiAgentApi.RLLIB or adapter.possible_agents is None:
        return
    agent = adapter.roster[0]
    first, second = (
        context.call(UserCall.BUILD, adapter.ask_for_space, "action", agent) for _ in range(2)
    )
    if first is not second:
        yield Violation(
            f"action_space({show(agent)}) gives a new space on every call, so seeding it does "
            "nothing, and PettingZoo's own test fails.",
            severity=Severity.WARNING,
            fix="Build the spaces once, in the constructor, or cache the method.",
            cause="spaces",
        )


def _leftovers(context: RuleContext, adapter: GymnasiumAdapter) -> Iterator[str]:
    if callable(getattr(adapter.env, "seed", None)):
        yield "It has a seed() method, which Gymnasium no longer calls."
    if inspect.ismethod(adapter.env.reset):
        parameters = signature(adapter.env.reset).parameters
        if "return_info" in parameters:
            yield "reset() takes `return_info`, which Gymnasium no longer passes."
    seed = context.sampler.seed()
    if not context.play(Script(seed)).fault and context.adapter.inner.np_random_seed not in (
        seed,
        -1,
    ):
        yield "reset() does not pass its seed to np_random, as Gymnasium's checker requires."
