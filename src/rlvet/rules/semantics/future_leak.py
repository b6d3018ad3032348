"""Finds an observation that gives away the outcome which the next action is paid for.

It applies where the reward is noise under any held action: it takes both signs and does not
persist from step to step. A linear policy is fitted to random play, and then tried on fresh seeds.
The rule warns if that policy almost never loses, and its actions earn far less on other seeds. A
contextual bandit is built this way on purpose, so one that pays in a few fixed sizes is a note.

Why it hurts training: the policy learns to read the answer, scores wonderfully, and has no skill
once the future is really unknown.

How to fix: pay for what happens after the last value that the observation shows, for example by
filling an order at the next price. Check window ends and indicators for an index that is one
too far.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.columns import Features, reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import NotApplicable, Passed, experiment

_EPISODE = 150
_MOST_ENTRIES, _MOST_CHOICES = 96, 9
_PERSISTENT = 0.5  # Correlation between one step's reward and the next.
_NEVER_LOSES = 0.15  # Losses as a share of gains, which leaves room for fees.
_FEWEST_BETS = 60


@dataclass
class _RewardPredictor:
    """Predicts each choice's reward from the last two observations, and takes the best."""

    context: RuleContext
    features: Features
    choices: list[Any]
    weights: np.ndarray  # A column for each choice.

    def actions(self) -> Iterator[Any]:
        while True:
            table = self.features.table(self.context.session.episode.observations[-2:])
            best = 0 if table is None else np.argmax(_inputs(table)[-1] @ self.weights)
            yield self.choices[best]


@experiment("future-leak", Severity.WARNING, steps=4000, enough=1000, each_agent=True)
def check(context: RuleContext) -> Violation | Passed | None:
    features = Features(context.observation_space)
    if not 0 < len(features.names) <= _MOST_ENTRIES:
        raise NotApplicable(f"It needs an observation of 1 to {_MOST_ENTRIES} numbers.")
    sampler = context.sampler
    choices = sampler.choices[:_MOST_CHOICES] or [next(sampler.constant()) for _ in range(5)]
    held = _sample(context, context.budget.steps // 10, lambda: sampler.hold_among(choices, 25))
    if not _is_noise(held):
        return Passed("The reward is not noise under held actions.")
    training = _sample(context, context.budget.steps // 2, lambda: sampler.hold_among(choices, 1))
    for lag in (0, 1):  # A position may be paid for on the step that takes it, or on the next.
        weights = _fit(features, choices, training, lag)
        if weights is None:
            return None
        fresh = _sample(
            context,
            context.budget.steps // 5,
            _RewardPredictor(context, features, choices, weights).actions,
        )
        if violation := _verdict(context, fresh, training):
            return violation
    return Passed("The reward is noise, and a policy fitted to it showed no foresight.")


def _sample(context: RuleContext, steps: int, plan: Any) -> list[Episode]:
    stop, episodes = context.steps_taken + steps, list[Episode]()
    while context.steps_taken < stop and len(episodes) < steps:
        episodes.append(context.play_new_episode(min(_EPISODE, stop - context.steps_taken), plan()))
    return [episode for episode in episodes if episode.length]


def _rewards(episodes: list[Episode]) -> np.ndarray:
    rewards = reward_column([reward for episode in episodes for reward in episode.rewards])
    return np.empty(0) if rewards is None else rewards


def _is_noise(episodes: list[Episode]) -> bool:
    signs = np.sign(_rewards(episodes))
    signs = signs[signs != 0]
    if signs.size < _FEWEST_BETS / 2 or abs(signs.mean()) > 0.5:
        return False
    return bool(abs(np.mean(signs[1:] * signs[:-1]) - signs.mean() ** 2) < _PERSISTENT)


def _inputs(table: np.ndarray) -> np.ndarray:
    change = np.diff(table, axis=0, prepend=table[:1])
    return np.hstack([table, change, np.ones((len(table), 1))])


def _fit(
    features: Features, choices: list[Any], episodes: list[Episode], lag: int
) -> np.ndarray | None:
    inputs, taken, paid = [], [], []
    places = {id(choice): place for place, choice in enumerate(choices)}
    for episode in episodes:
        table, rewards = features.table(episode.observations), reward_column(episode.rewards)
        if table is None or rewards is None:
            return None
        rows = episode.length - lag
        inputs.append(_inputs(table)[:rows])
        taken += [places.get(id(action), -1) for action in islice(episode.actions, rows)]
        paid.append(rewards[lag:])
    if not taken:
        return None
    x, y = np.concatenate(inputs), np.concatenate(paid)
    picks = [np.equal(taken, place) for place in range(len(choices))]
    return np.column_stack([np.linalg.lstsq(x[pick], y[pick], rcond=None)[0] for pick in picks])


def _verdict(context: RuleContext, fresh: list[Episode], blind: list[Episode]) -> Violation | None:
    rewards, noise = _rewards(fresh), _rewards(blind)
    wins, losses = rewards[rewards > 0], rewards[rewards < 0]
    if wins.size < _FEWEST_BETS or -losses.sum() > _NEVER_LOSES * wins.sum():
        return None
    if abs(noise.mean()) > 0.5 * rewards.mean():  # Blind play is not at chance.
        return None
    # Selling a stock that every episode starts with also never loses, but on any seed.
    moved = [
        context.play(replace(context.session.script(episode), seed=context.sampler.seed()))
        for episode in fresh
    ]
    if _rewards(moved).sum() > 0.5 * rewards.sum():
        return None
    samples = {
        "seeds": [e.seed for e in fresh[:50]],
        "returns": [float(_rewards([e]).sum()) for e in fresh[:50]],
    }
    return Violation(
        f"On fresh seeds, a linear policy gained on {wins.size:,} steps and lost on "
        f"{losses.size:,}. It won {figure(wins.sum())} in all and lost {figure(-losses.sum())}, "
        f"where random play won {figure(noise[noise > 0].sum())} and lost "
        f"{figure(-noise[noise < 0].sum())}.",
        Reproducer((context.session.script(fresh[0]),), samples),
        severity=Severity.NOTE if np.unique(noise).size <= _MOST_CHOICES else None,
    )
