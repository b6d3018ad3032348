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
from rlvet.adapters.multi_agent.team import TeamAdapter
from rlvet.core.errors import describe_error, user_frames
from rlvet.core.signatures import signature
from rlvet.core.team import Protocol
from rlvet.core.trial import Script, Severity, Sighting
from rlvet.core.wording import listing, show
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rules.contract.old_interface import is_old
from rlvet.rules.rule import NotApplicable, Stage, experiment


@experiment("env-declaration", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY, watched=False)
def check(lab: Lab) -> list[Sighting]:
    adapter = lab.adapter
    if isinstance(adapter, TeamAdapter):
        return list(_team_problems(lab, adapter))
    if not isinstance(adapter, GymnasiumAdapter):
        raise NotApplicable("It applies to single Gymnasium environments.")
    if is_old(lab):
        raise NotApplicable("old-interface covers this.")
    found = list(_failing_calls(lab, adapter))
    if not isinstance(adapter.env, gymnasium.Env):
        message = f"{type(adapter.env).__name__} does not subclass gymnasium.Env."
        # Gymnasium's wrappers refuse it anyway, and its own loop may call reset() as it likes.
        found = [replace(sighting, severity=Severity.WARNING) for sighting in found]
        return [*found, Sighting(message, severity=Severity.WARNING, cause="base class")]
    if leftovers := list(_leftovers(lab, adapter)):
        found.append(Sighting(" ".join(leftovers), severity=Severity.NOTE, cause="leftovers"))
    return found


def _failing_calls(lab: Lab, adapter: GymnasiumAdapter) -> Iterator[Sighting]:
    if not adapter.takes_options:
        yield Sighting("reset() takes no `options`, so it fails under any Gymnasium wrapper.")
        return
    unseeded = lab.play(Script(None)).fault
    if lab.play(Script(1)).fault:
        return  # Any reset fails, which another rule reports.
    if unseeded and lab.play(Script(None)).fault is None:
        message = f"With no seed, the first {unseeded.message}"
        yield Sighting(message, frames=unseeded.frames)
    if not lab.subject.reset_kwargs:
        yield from _failing_options(lab)


def _failing_options(lab: Lab) -> Iterator[Sighting]:
    """The session does not see this reset, so it cannot finish the episodes on either side."""
    refuses_early_resets = lab.traits.finishes_episodes
    if refuses_early_resets and not lab.renew(insist=True):
        return
    env = lab.adapter.env
    try:
        lab.call(Call.RESET, lambda: env.reset(seed=1, options={}))
    except Exception as error:
        call = "reset(options={}), which Gymnasium's checker calls,"
        message = f"{call} raised {describe_error(error)}"
        yield Sighting(
            message, severity=Severity.WARNING, frames=user_frames(error), cause="options"
        )
    if refuses_early_resets:
        lab.close()


def _team_problems(lab: Lab, adapter: TeamAdapter) -> Iterator[Sighting]:
    if lacked := listing(f"`{keyword}`" for keyword in adapter.lacked_keywords):
        yield Sighting(
            f"reset() takes no {lacked}, which the framework's wrappers and runners pass.",
            fix="Declare reset(self, seed=None, options=None).",
        )
    if adapter.protocol is Protocol.RLLIB or adapter.possible_agents is None:
        return
    agent = adapter.roster[0]
    first, second = (lab.call(Call.BUILD, adapter.ask_for_space, "action", agent) for _ in range(2))
    if first is not second:
        yield Sighting(
            f"action_space({show(agent)}) gives a new space on every call, so seeding it does "
            "nothing, and PettingZoo's own test fails.",
            severity=Severity.WARNING,
            fix="Build the spaces once, in the constructor, or cache the method.",
            cause="spaces",
        )


def _leftovers(lab: Lab, adapter: GymnasiumAdapter) -> Iterator[str]:
    if callable(getattr(adapter.env, "seed", None)):
        yield "It has a seed() method, which Gymnasium no longer calls."
    if inspect.ismethod(adapter.env.reset):
        parameters = signature(adapter.env.reset).parameters
        if "return_info" in parameters:
            yield "reset() takes `return_info`, which Gymnasium no longer passes."
    seed = lab.behaviours.seed()
    if not lab.play(Script(seed)).fault and lab.adapter.inner.np_random_seed not in (seed, -1):
        yield "reset() does not pass its seed to np_random, as Gymnasium's checker requires."
