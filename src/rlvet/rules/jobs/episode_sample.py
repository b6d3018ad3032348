"""A sample of whole episodes, shared by the rules that judge how episodes go."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from gymnasium import Space

from rlvet.core.episode import Episode
from rlvet.rollout.columns import numbers_in
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Job

_FIRST_HORIZON = 1100  # Just past the most common of long limits.
_LARGEST = 50_000  # The sample is held in memory.


def _gather(context: RuleContext) -> list[Episode]:
    episodes: list[Episode] = []
    budget = min(context.budget.steps, _LARGEST)
    horizon = max(min(_FIRST_HORIZON, budget // 2), budget // 6)
    while (left := budget - context.steps_taken) > 0 and len(episodes) < budget:
        actions = islice(context.sampler.varied(), context.horizon(min(horizon, left)))
        episodes.append(play_with_numbers(context, context.sampler.seed(), actions))
    return [episode for episode in episodes if episode.length]


def play_with_numbers(context: RuleContext, seed: int | None, actions: Iterable[Any]) -> Episode:
    """Return an episode whose `infos` hold the numbers in each step's info."""
    session, infos = context.session, list[Any]()
    episode = session.play(
        seed, actions, between=lambda: infos.append(numbers_in(session.returned[1]))
    )
    return replace(episode, infos=infos)


def observation_space_of(context: RuleContext, agent: Any) -> Space:
    """Return a space with no entries for an agent that has none declared."""
    if agent is None:
        return context.observation_space
    return getattr(context.observation_space, "spaces", {}).get(agent, Space())


EPISODE_SAMPLE = Job("survey", _gather, 6600, enough=500, independent=True, wants_ending=True)
