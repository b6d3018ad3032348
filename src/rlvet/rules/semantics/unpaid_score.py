"""Finds a score in the observation or in `info` that often rises without pay.

A score is a number that never falls, rises on a minority of steps, and depends on the actions. The
best-paid steps all raise it, which shows that it is what the reward pays for. The rule warns when
rises just as large are also left unpaid, unless another number or the action accounts for that, as
a count of hits does beside a count of shots.

Why it hurts training: the agent is paid for only a part of what it achieves, chosen by luck or by
timing. It learns slowly, or learns the timing.

How to fix: when a step covers several frames or events, add up the rewards of them all. If the
number counts attempts and not successes, ignore this rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import about
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.columns import MOST_KEYS, Features, as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rollout.snapshot import exact_key
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE, observation_space_of, play_with_numbers
from rlvet.rules.rule import analysis

_FEWEST_RISES = 5  # Paid, and unpaid.
_MOST_RISING, _LEAST_UNPAID = 0.5, 0.1  # Shares of the steps, and of the rises.
_REPLAYS = 6


@dataclass(frozen=True)
class _Steps:
    """One agent's steps, less those that end an episode, which may have pay of their own."""

    places: list[tuple[Episode, int]]  # The episode, and the number of the agent's step in it.
    rewards: np.ndarray
    actions: list[Any]
    rises: dict[str, np.ndarray]  # Of each number that never falls.


@analysis("unpaid-score", Severity.WARNING, of=EPISODE_SAMPLE)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    trajectories = [(episode, episode.trajectories()) for episode in episodes]
    for agent in context.adapter.roster:
        features = Features(observation_space_of(context, agent))
        steps = _lay_out(features, [(e, own[agent]) for e, own in trajectories if agent in own])
        for name, paid, unpaid in _suspects(steps):
            if _follows_the_actions(context, features, agent, name, steps, unpaid):
                episode, step = steps.places[unpaid[0]]
                message = (
                    f"{name} rose on {paid.size + unpaid.size} steps. {paid.size} of them paid "
                    f"{figure(steps.rewards[paid].min())} or more, as no other step did, but "
                    f"{unpaid.size} paid no more than any step. Step {step} of seed {episode.seed} "
                    f"raised it by {figure(steps.rises[name][unpaid[0]])}, and paid "
                    f"{figure(steps.rewards[unpaid[0]])}."
                )
                script = context.session.script(episode, step if agent is None else None)
                return Violation(about([agent], message), Reproducer((script,)))
    return None


def _numbers(features: Features, own: Episode) -> dict[str, np.ndarray]:
    """Return each number's value after the reset and after each step. It may start as NaN."""
    table = features.table(own.observations)
    numbers = {} if table is None else dict(zip(features.names, table.T, strict=True))
    for key in list(own.infos[-1] if own.agents is None else ())[:MOST_KEYS]:
        numbers[f"info[{key!r}]"] = np.array([info.get(key, np.nan) for info in own.infos])
    return numbers


def _lay_out(features: Features, trajectories: list[tuple[Episode, Episode]]) -> _Steps:
    places, rewards, actions = list[tuple[Episode, int]](), list[Any](), list[Any]()
    rises: dict[str, list[np.ndarray]] | None = None
    for episode, own in trajectories:
        if (length := own.length - (own.ending is not Ending.CONTINUES)) < 1:
            continue
        places += [(episode, step + 1) for step in range(length)]
        rewards += own.rewards[:length]
        actions += own.actions[:length]
        numbers = _numbers(features, own)
        rises = {name: [] for name in numbers} if rises is None else rises
        for name in list(rises):
            if name in numbers and not ((rise := np.diff(numbers[name])[:length]) < 0).any():
                rises[name].append(rise)
            else:
                del rises[name]
        if not rises:
            break
    joined = {name: np.concatenate(parts) for name, parts in (rises or {}).items()}
    return _Steps(places, as_floats(rewards), actions, joined)


def _suspects(steps: _Steps) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each number that is paid only now and then, with its paid and its unpaid rises."""
    for name, rise in steps.rises.items():
        rising, ordinary = rise > 0, steps.rewards[rise == 0]
        if not ordinary.size or rising.mean() > _MOST_RISING:
            continue
        best, usual = ordinary.max(), np.median(ordinary)
        is_paid = rising & (steps.rewards > 2 * best - usual)
        if is_paid.sum() < _FEWEST_RISES:
            continue
        is_unpaid = (rise >= 0.99 * rise[is_paid].min()) & (steps.rewards <= best)
        is_unpaid &= steps.rewards >= ordinary.min()  # A fine is no oversight.
        is_often = is_unpaid.sum() >= max(_FEWEST_RISES, _LEAST_UNPAID * rising.sum())
        paid, unpaid = np.flatnonzero(is_paid), np.flatnonzero(is_unpaid)
        if is_often and not _is_accounted_for(steps, paid, unpaid):
            yield name, paid, unpaid


def _is_accounted_for(steps: _Steps, paid: np.ndarray, unpaid: np.ndarray) -> bool:
    """Whether another number tells the paid rises from the others, as a count of hits does."""
    return any(
        (other[one] > 0).all() and not (other[rest] > 0).any()
        for other in steps.rises.values()
        for one, rest in ((paid, unpaid), (unpaid, paid))
    )


def _follows_the_actions(
    context: RuleContext,
    features: Features,
    agent: Any,
    name: str,
    steps: _Steps,
    unpaid: np.ndarray,
) -> bool:
    """A count of rounds rises whatever is played, and a count of shots with one action alone."""
    if _one_action_decides(steps, steps.rises[name] > 0):
        return False
    episodes = {id(steps.places[index][0]): steps.places[index][0] for index in unpaid}
    for episode in islice(episodes.values(), _REPLAYS):
        actions = islice(context.sampler.varied(), episode.length)
        both = episode, play_with_numbers(context, episode.seed, actions)
        owns = filter(None, (each.trajectories().get(agent) for each in both))
        runs = [np.nan_to_num(_numbers(features, own).get(name, [])) for own in owns]
        if any(len(set(values)) > 1 for values in zip(*runs, strict=False)):
            return True
    return False


def _one_action_decides(steps: _Steps, rising: np.ndarray) -> bool:
    actions = list(map(exact_key, steps.actions))
    raising = set(compress(actions, rising))
    return rising.sum() > 0.9 * sum(action in raising for action in actions)
