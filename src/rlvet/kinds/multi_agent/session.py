"""Drives an environment with several agents as one joint environment."""

import zlib
from collections import defaultdict
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.adapters.base import StepResult
from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.core.multi_agent import COMMON, ByAgent, MultiAgentEpisode
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.masks import legalise
from rlvet.rollout.sampling import draw, no_op
from rlvet.rollout.session import Session
from rlvet.rollout.snapshot import snapshot

_NO_INFO: dict[str, Any] = {}


class MultiAgentSession(Session):
    """The record is raw. The results are the joint view, which one policy can act on.

    In that view, the observation holds the latest of each agent on the roster, and `info` holds
    the mean of each number in the agents' latest infos.
    """

    episode_class = MultiAgentEpisode
    adapter: MultiAgentAdapter
    episode: MultiAgentEpisode

    def __init__(
        self, adapter: MultiAgentAdapter, crash_log: CrashLog, *, logged: bool = True
    ) -> None:
        super().__init__(adapter, crash_log, logged=logged)
        self._resting = no_op(adapter.action_space)
        self._blank = no_op(adapter.observation_space)
        self._latest: ByAgent = {}
        self._latest_infos: ByAgent = {}

    @property
    def raw_result(self) -> tuple[Any, Any]:
        return self.adapter.turn.observations, self.adapter.turn.infos

    def reset(
        self, seed: int | None, *, whole: bool = False, global_seed: int | None = 0
    ) -> MultiAgentEpisode:
        is_first = not self.history and not self.episode.observations
        super().reset(seed, whole=whole, global_seed=global_seed)
        episode = self.episode
        episode.agents, episode.is_first = [], is_first
        self._latest, self._latest_infos = self._blank, {}
        if not episode.fault:
            episode.off_roster_spaces = self.adapter.off_roster_spaces
            self._keep_turn({})
        return episode

    def step(self, action: ByAgent, unmasked: tuple[Any, ...] = ()) -> StepResult | None:
        """Each agent's action is kept within its own mask, unless the agent is `unmasked`."""
        episode, roster = self.episode, self.adapter.action_space.spaces
        joint, off_roster, sent = dict(self._resting), ByAgent(), ByAgent()
        for agent, mask in episode.masks[-1].items():
            space = (
                episode.off_roster_spaces[agent][1]
                if agent in episode.off_roster_spaces
                else roster[agent]
            )
            is_off_roster = space is not roster.get(agent) and space != roster.get(agent)
            own = self._off_roster_action(agent, space) if is_off_roster else action[agent]
            if mask is not None and agent not in unmasked:
                own = legalise(space, own, mask, len(episode.masks))
            (off_roster if is_off_roster else joint)[agent] = sent[agent] = own
        assert episode.agents is not None
        episode.agents.append(tuple(sent))
        self.adapter.off_roster_actions = snapshot(off_roster) if off_roster else off_roster
        result = super().step(joint)
        if result is None:
            return None
        self._keep_turn(sent)
        return self.returned[0], *result[1:4], self.returned[1]

    def _off_roster_action(self, agent: Any, space: Space) -> Any:
        """A script has no place for an agent off the roster, so the earlier actions decide."""
        key = f"{agent} {self.episode.length} {self.episode.actions[:4]}"
        return draw(space, np.random.default_rng(zlib.crc32(key.encode())), 1)[0]

    def _keep_turn(self, sent: ByAgent) -> None:
        raw, episode = self.adapter.turn, self.episode
        if not self._whole:
            episode.infos[-1] = {
                agent: _NO_INFO if isinstance(info, dict) else snapshot(info)
                for agent, info in raw.infos.items()
            }
        kept = replace(
            raw,
            actions=sent,
            observations=episode.observations[-1],
            rewards=snapshot(raw.rewards),
            terminations=dict(raw.terminations),
            truncations=dict(raw.truncations),
            infos=episode.infos[-1],
        )
        episode.turns.append(kept)
        seen = raw.observations
        self._latest = {
            a: old if seen.get(a) is None else seen[a] for a, old in self._latest.items()
        }
        self._latest_infos.update(raw.infos)
        self.returned = self._latest, _joint_info(self._latest_infos)


def _joint_info(infos: ByAgent) -> dict[str, Any]:
    joint: dict[str, Any] = {}
    numbers: defaultdict[str, list[float]] = defaultdict(list)
    for info in infos.values():
        for key, value in info.items() if isinstance(info, dict) else ():
            joint[key] = value
            if isinstance(value, Real | np.bool_):
                numbers[key].append(float(value))
    joint.update((key, sum(values) / len(values)) for key, values in numbers.items())
    if isinstance(common := infos.get(COMMON), dict):
        joint.update(common)
    return joint
