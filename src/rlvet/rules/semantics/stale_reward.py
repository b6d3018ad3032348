"""Finds steps that pay the previous step's reward again, instead of one of their own.

Two things must hold. Within one episode, one action is paid differently on two steps, each time
just what the step before was paid, though both began from the same observation. Entries that keep
moving while the reward stays, such as a clock, may differ. And every step of that kind repeats the
reward before it, be the kind one action, or all steps that change the same entries. A reward that
only describes the state, such as a distance, therefore passes.

Why it hurts training: a bonus can be collected again and again by doing nothing, and the value of a
step depends on a past that the policy cannot see.

How to fix: work the reward out on every path through step(), early returns included. Use a local
variable and not an attribute that keeps its last value.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.core.episode import Episode
from rlvet.core.multi_agent import about
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.columns import Features, as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rollout.snapshot import exact_key
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE, observation_space_of
from rlvet.rules.rule import analysis

_FEWEST_EPISODES, _FEWEST_STEPS = 3, 30
_ROUNDING = 1e-3


@dataclass
class _Steps:
    """One agent's steps in one episode. Index 0 is its first."""

    episode: Episode
    agent: Any
    own: Episode
    space: Space

    @cached_property
    def rewards(self) -> np.ndarray:
        return as_floats(self.own.rewards)

    @cached_property
    def repeats(self) -> np.ndarray:
        return np.flatnonzero(self.rewards[1:] == self.rewards[:-1]) + 1

    @cached_property
    def transitions(self) -> list[tuple[Hashable, Hashable]]:
        """For each step, which entries it changed, and the values that may explain its pay."""
        features = Features(self.space)
        table = features.table(self.own.observations) if features.is_complete else None
        if table is None:
            keys = map(exact_key, self.own.observations)
            return [(before != after, (before, after)) for before, after in pairwise(keys)]
        changed = table[1:] != table[:-1]
        # One that moved on this step alone may have moved after the reward was worked out.
        kept = np.where(changed & np.roll(changed, 1, axis=0), np.inf, table[:-1] + 0.0)
        return [(hash(a.tobytes()), hash(b.tobytes())) for a, b in zip(changed, kept, strict=True)]

    def kinds(self, index: int) -> tuple[Hashable, Hashable]:
        action, (change, _) = exact_key(self.own.actions[index]), self.transitions[index]
        return ("action", action), ("change", change)

    def paid_differently(self) -> Iterator[tuple[int, int]]:
        """Yield pairs of like steps that each repeat a different reward."""
        if len(set(self.rewards[self.repeats])) < 2:
            return
        first: dict[Hashable, int] = {}
        # The observation may be a rounded copy of the state that the reward is worked out from.
        rounding = _ROUNDING * np.nanmax(np.abs(self.rewards))
        for index in self.repeats.tolist():
            earlier = first.setdefault((self.kinds(index), self.transitions[index]), index)
            if abs(self.rewards[earlier] - self.rewards[index]) > rounding:
                yield earlier, index


def _steps_of(context: RuleContext, episode: Episode) -> list[_Steps]:
    return [
        _Steps(episode, agent, own, observation_space_of(context, agent))
        for agent, own in episode.trajectories().items()
    ]


def _violation(context: RuleContext, steps: _Steps, earlier: int, later: int) -> Violation:
    message = (
        f"Action {show(steps.own.actions[later])} paid {show(steps.rewards[earlier])} at step "
        f"{earlier + 1} and {show(steps.rewards[later])} at step {later + 1}. Each time, that was "
        "the previous step's reward again, and nothing in the observation accounts for it."
    )
    step = later + 1 if steps.agent is None else steps.episode.length
    script = context.session.script(steps.episode, step)
    return Violation(about([steps.agent], message), Reproducer((script,)), step)


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    for steps in _steps_of(context, context.play(reproducer.episodes[-1])):
        for pair in steps.paid_differently():
            return _violation(context, steps, *pair)
    return None


@analysis("stale-reward", Severity.WARNING, of=EPISODE_SAMPLE, recheck=observe, shrinks=True)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    sample = [steps for episode in episodes for steps in _steps_of(context, episode)]
    suspects = defaultdict[tuple[Any, Hashable], dict[int, tuple[int, int]]](dict)
    for place, steps in enumerate(sample):
        for pair in steps.paid_differently():
            for kind in steps.kinds(pair[1]):
                suspects[steps.agent, kind].setdefault(place, pair)
    for (agent, kind), pairs in suspects.items():
        if len(pairs) >= _FEWEST_EPISODES and _always_repeats(sample, agent, kind):
            place, pair = min(pairs.items(), key=lambda item: item[1][1])
            return _violation(context, sample[place], *pair)
    return None


def _always_repeats(sample: list[_Steps], agent: Any, kind: Hashable) -> bool:
    """The last step is left out, as an ending may add pay of its own."""
    seen = 0
    for steps in (each for each in sample if each.agent == agent):
        for index in range(1, steps.own.length - 1):
            if kind in steps.kinds(index):
                if steps.rewards[index] != steps.rewards[index - 1]:
                    return False
                seen += 1
    return seen >= _FEWEST_STEPS
