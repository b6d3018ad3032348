"""Tells whether two workers can play at once without disturbing each other.

Processes share no memory, but two instances may share a lock, a port, a file or a server. So a few
scripts are played alone, and then by two workers together, who must both get the same episodes.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import sleep

import cloudpickle

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Script
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.runtime.task import Emit

_SCRIPTS, _SHORTEST, _LONGEST = 2, 3, 30
_SECONDS_A_SCRIPT = 0.015
_PAUSE = 0.0005


@dataclass(frozen=True)
class SoloPlay:
    """What to play, and what came of it alone."""

    scripts: tuple[Script, ...]
    episodes: bytes  # Pickled, as they may hold the user's classes, which only workers import.
    repeats: bool


@dataclass(frozen=True)
class Boot:
    """Loads rlvet and none of the user's code, so it is harmless beside any other worker."""

    def run(self, context: RuleContext, emit: Emit) -> None:
        all_rules()


@dataclass(frozen=True)
class Build:
    traits: EnvTraits
    twice: bool = False  # With both open, which fails if a process may have only one.

    def run(self, context: RuleContext, emit: Emit) -> None:
        all_rules()
        context.begin(self.traits)
        first = context.adapter
        if self.twice and (second := context.build()).inner is not first.inner:
            context.close_quietly(second)
            context.close()


@dataclass(frozen=True)
class PlayAlone:
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> SoloPlay:
        context.begin(self.traits)
        affordable = int(_SECONDS_A_SCRIPT / (self.traits.step_seconds + 1e-9))
        length = min(_LONGEST, max(_SHORTEST, affordable))
        scripts = tuple(context.new_script(length) for _ in range(_SCRIPTS))
        episodes = [_bare(context.play(script)) for script in scripts]
        again = [context.play(script) for script in scripts]
        repeats = self.traits.repeatable and not any(map(divergence, episodes, again))
        return SoloPlay(scripts, cloudpickle.dumps(episodes), repeats)


@dataclass(frozen=True)
class PlayConcurrently:
    """Returns whether all went as it did alone."""

    solo_play: SoloPlay
    traits: EnvTraits
    leads: bool  # The lead keeps its instance. The other builds anew, and plays in reverse order.

    def run(self, context: RuleContext, emit: Emit) -> bool:
        pairs = list(
            zip(self.solo_play.scripts, pickle.loads(self.solo_play.episodes), strict=True)
        )
        pauses: list[Callable[[], None] | None] = [None]
        if self.leads:  # A pause lets the other in between two calls, even on one core.
            pauses += [lambda: sleep(_PAUSE)] * 2
        else:
            context.begin(self.traits)
            pairs.reverse()
        return all(
            self._agrees(alone, context.play(script, between=pause))
            for pause in pauses
            for script, alone in pairs
        )

    def _agrees(self, alone: Episode, now: Episode) -> bool:
        if self.solo_play.repeats:
            return divergence(alone, now) is None
        return bool(alone.fault or not now.fault)


def _bare(episode: Episode) -> Episode:
    return replace(episode, env=None, infos=[], masks=[])
