"""Finds agents that look alike, but of which only some ever get a reward, or a fine.

Agents are alike if they have the same spaces, and names that differ only in a number. All play by
the same blind policy. It is a warning if they also start alike, and if one gets no pay at all where
another often does. Otherwise their places may explain it, and it is a note. Opponents, of whom one
gains what the other loses, pass.

Why it hurts training: one agent is credited with what others did. The rest have nothing to learn
from, and a policy that they share gets contradictory signals.

How to fix: check the index or key in the loop that hands out rewards. If the agents do have
different roles, give them different names or ignore this rule.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product
from statistics import fmean
from typing import Any

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.multi_agent import by_agent, named
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.columns import Features, as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE, observation_space_of
from rlvet.rules.rule import NotApplicable, analysis

# If two agents were alike, each episode would be as likely to favour either.
_FEWEST_EPISODES, _FEWEST_TIMES = 8, 20
_MOST_AGENTS = 16  # In one group.


@dataclass
class _Agent:
    name: Any
    trajectories: list[Episode]

    @cached_property
    def rewards(self) -> list[np.ndarray]:
        return [as_floats(own.rewards) for own in self.trajectories]

    @cached_property
    def all_rewards(self) -> np.ndarray:
        return np.concatenate(self.rewards)

    @property
    def mean_return(self) -> float:
        return fmean(float(rewards.sum()) for rewards in self.rewards)

    def extreme(self, sign: int) -> float:
        return sign * float((sign * self.all_rewards).max())

    def times_far_beyond(self, other: "_Agent", sign: int) -> list[int]:
        """Count, in each episode, the runs of rewards well past any that the other ever got."""
        bar = 2 * other.extreme(sign) - np.median(other.all_rewards)
        beyond = (sign * rewards > sign * bar + 1e-6 * abs(bar) for rewards in self.rewards)
        return [int((np.diff(each.astype(int), prepend=0) > 0).sum()) for each in beyond]


@analysis("unequal-agents", Severity.WARNING, of=EPISODE_SAMPLE, kinds=ONLY_MULTI_AGENT)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    if not (groups := _alike(context, episodes)):
        raise NotApplicable("No two agents are alike.")
    for group, sign in product(groups, (1, -1)):
        fewest = _FEWEST_EPISODES + math.log2(len(group))

        def stands_out(one: _Agent, other: _Agent, sign: int, fewest: float = fewest) -> bool:
            times = one.times_far_beyond(other, sign)
            return sum(map(bool, times)) >= fewest and sum(times) >= _FEWEST_TIMES

        for one, other in permutations(group, 2):
            if stands_out(one, other, sign) and not stands_out(other, one, -sign):
                left_out = [each for each in group if stands_out(one, each, sign)]
                return _violation(context, episodes[0], one, left_out, sign)
    return None


def _alike(context: RuleContext, episodes: list[Episode]) -> list[list[_Agent]]:
    groups, actions = (
        defaultdict[str, list[_Agent]](list),
        getattr(context.action_space, "spaces", {}),
    )
    for name, own in by_agent(episodes).items():
        if name in actions and len(own) > len(episodes) / 2:
            spaces = observation_space_of(context, name), actions[name]
            groups[repr((re.sub(r"\d+", "", str(name)), spaces))].append(_Agent(name, own))
    return [group[:_MOST_AGENTS] for group in groups.values() if len(group) > 1]


def _violation(
    context: RuleContext, example: Episode, one: _Agent, left_out: list[_Agent], sign: int
) -> Violation:
    other = left_out[0]
    times = one.times_far_beyond(other, sign)
    extreme = sign * max(sign * each.extreme(sign) for each in left_out)
    message = (
        f"Under the same blind play, {named(one.name)} got rewards as "
        f"{'high' if sign > 0 else 'low'} as {figure(one.extreme(sign))}, in "
        f"{np.count_nonzero(times)} of {len(times):,} episodes, while "
        f"{named(*(each.name for each in left_out))} never got "
        f"{'more' if sign > 0 else 'less'} than {figure(extreme)}. Their mean returns are "
        f"{figure(one.mean_return)} and {figure(fmean(each.mean_return for each in left_out))}."
    )
    is_odd = sign * extreme <= 0 < sign * one.extreme(sign) and _start_alike(context, one, other)
    reproducer = Reproducer((context.session.script(example, 200),))
    return Violation(message, reproducer, severity=None if is_odd else Severity.NOTE)


def _start_alike(context: RuleContext, one: _Agent, other: _Agent) -> bool:
    """Whether each has a view of its own, and no entry of it tells them apart at the start."""
    features = Features(observation_space_of(context, one.name))
    first, second = (
        features.table([own.initial_observation for own in each.trajectories])
        for each in (one, other)
    )
    if first is None or second is None or np.array_equal(first, second):
        return False
    return bool(((first.min(0) <= second.max(0)) & (second.min(0) <= first.max(0))).all())
