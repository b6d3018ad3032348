"""Splits a multi-agent batch into one for each agent, on which episode rules run as they are."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import (
    ALL,
    MultiAgentApi,
    MultiAgentEpisode,
    about,
    agent_reward,
    as_joint,
)
from rlvet.rollout.batch import Batch, FaultyStep, Scan
from rlvet.rollout.masks import allowed_by, is_readable

_KEPT_AS_GIVEN = ("rewards", "terminations", "truncations", "infos")


class AgentBatch(Batch):
    """Holds only what was given to one agent. Episodes and step numbers remain the joint ones."""

    def __init__(self, joint: Batch, own_spaces: tuple[Space, Space]) -> None:
        super().__init__(joint.adapter, joint.episodes)
        self.observation_space, self.action_space = own_spaces
        self._columns = defaultdict(list)
        self._places: defaultdict[str, list[tuple[Episode, int]]] = defaultdict(list)

    def add(self, name: str, value: Any, place: tuple[Episode, int]) -> None:
        self._columns[name].append(value)
        self._places[name].append(place)

    def column(self, name: str) -> list[Any]:
        return self._columns[name]

    def locate(self, name: str, index: int) -> tuple[Episode, int]:
        return self._places[name][index]

    def masks_in_force(self) -> Iterator[tuple[Episode, list[tuple[int, Any]]]]:
        runs: dict[int, tuple[Episode, list[tuple[int, Any]]]] = {}
        for (episode, step), mask in zip(self._places["masks"], self.column("masks"), strict=True):
            runs.setdefault(id(episode), (episode, []))[1].append((step, mask))
        return iter(runs.values())


class MultiAgentBatch(Batch):
    adapter: MultiAgentAdapter

    def __init__(self, adapter: MultiAgentAdapter, episodes: list[Episode]) -> None:
        super().__init__(adapter, episodes)
        self.api = adapter.api
        self.joint_episodes = list(map(as_joint, episodes))

    def has_unreadable_mask(self, episode: Episode, step: int) -> bool:
        masks = (episode.masks[step - 1] if step else None) or {}
        known = ((self.adapter.spaces_of(agent), mask) for agent, mask in masks.items())
        return not all(is_readable(both[1], mask) for both, mask in known if both)

    def for_each_agent(self, scan: Scan) -> Iterator[FaultyStep]:
        for (agent, _), view in self._views.items():
            for faulty_step in scan(view):
                yield replace(faulty_step, message=about([agent], faulty_step.message))

    def agent_batches(self) -> list[tuple[Any, Batch]]:
        return [(agent, view) for (agent, _), view in self._views.items() if agent != ALL]

    def outcomes(self) -> list[tuple[str, str, float, float]]:
        return [
            (episode.ending.word, str(agent), total, _last_reward(episode, agent))
            for episode in self.joint_episodes
            if episode.ending is not Ending.CONTINUES
            for agent, total in episode.returns.items()
        ]

    @cached_property
    def _views(self) -> dict[tuple[Any, int], AgentBatch]:
        views: dict[tuple[Any, int], AgentBatch] = {}
        for episode in self.joint_episodes:
            own = {}
            for agent, both in self._spaces_in(episode).items():
                key = agent, id(both[0])
                own[agent] = views[key] = views.get(key) or AgentBatch(self, both)
            self._split_by_agent(episode, own)
        return views

    def _spaces_in(self, episode: MultiAgentEpisode) -> dict[Any, tuple[Space, Space]]:
        seen, done = self.adapter.observation_space, self.adapter.action_space
        known: dict[Any, Any] = dict.fromkeys([ALL], (Space(), Space()))
        if self.adapter.possible_agents is not None:
            known |= {agent: (seen[agent], done[agent]) for agent in self.adapter.roster}
        return {agent: both for agent, both in (known | episode.off_roster_spaces).items() if both}

    def _split_by_agent(self, episode: MultiAgentEpisode, views: dict[Any, AgentBatch]) -> None:
        masks_give_the_turn = self._masks_give_the_turn(episode, views)
        for step, turn, finished in episode.walk():
            place = episode, step
            for name in _KEPT_AS_GIVEN:
                for agent, value in getattr(turn, name).items():
                    # RLlib reads None as nothing given, which is for the bookkeeping rules.
                    is_given = value is not None or self.api is not MultiAgentApi.RLLIB
                    if is_given and agent in views:
                        views[agent].add(name, value, place)
            for agent, seen in turn.observations.items():
                # What a finished agent lacks, or still gets, is for the bookkeeping rules.
                is_due = agent not in finished and (seen is not None or agent in turn.to_act)
                if is_due and agent in views:
                    views[agent].add("observations", self._as_meant(seen, views[agent]), place)
            for agent, mask in (episode.masks[step] or {}).items():
                if agent in views and agent not in finished and agent not in turn.endings:
                    space = views[agent].action_space
                    if not (masks_give_the_turn and _allows_nothing(space, mask)):
                        views[agent].add("masks", mask, place)

    def _as_meant(self, observation: Any, view: AgentBatch) -> Any:
        """PettingZoo asks for an array even where the space is Discrete."""
        is_scalar_array = type(observation) is np.ndarray and not observation.shape
        if is_scalar_array and self.api is not MultiAgentApi.RLLIB:
            is_discrete = isinstance(view.observation_space, spaces.Discrete)
            return observation[()] if is_discrete else observation
        return observation

    def _masks_give_the_turn(
        self, episode: MultiAgentEpisode, views: dict[Any, AgentBatch]
    ) -> bool:
        """A turn-based game in Parallel form leaves all but one agent no move, on every step."""
        return self.api is MultiAgentApi.PARALLEL and all(
            sum(not _allows_nothing(views[a].action_space, m) for a, m in masks.items()) == 1
            for masks in episode.masks
            if masks
        )


def _last_reward(episode: MultiAgentEpisode, agent: Any) -> float:
    last = next((turn for turn in reversed(episode.turns) if agent in turn.rewards), None)
    return agent_reward(last.rewards[agent]) if last else 0.0


def _allows_nothing(space: Space, mask: Any) -> bool:
    return not any(allowed_by(space, mask).open_parts())
