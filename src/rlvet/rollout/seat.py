"""Shows one agent's place in a team as an environment of its own, for single-agent experiments.

Every step goes through the team's session, so it is recorded, watched and counted as usual.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.adapters.base import Adapter, MalformedReturn, StepResult
from rlvet.core.episode import Ending
from rlvet.core.team import TeamEpisode, Turn, as_number
from rlvet.core.trial import Script
from rlvet.rollout.actions import to_plain
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab
from rlvet.rollout.sampling import calmest, draw
from rlvet.rollout.session import Session
from rlvet.rollout.team_session import TeamSession

_COMPANION_ACTIONS = 256
_LONGEST_WAIT = 200  # The others' steps between two of this agent's.


class SeatAdapter(Adapter):
    """A step lasts until the agent is next to act. The others play noise that the seed decides.

    With `sees_team`, the observation is everything that anyone was shown or paid on the way.
    """

    def __init__(self, lab: Lab, agent: Any, *, sees_team: bool) -> None:
        team = lab.session
        assert isinstance(team, TeamSession)
        super().__init__(team.adapter.env)
        self._team, self._agent, self._sees_team = team, agent, sees_team
        self.action_space = team.adapter.action_space[agent]
        self.observation_space = Space() if sees_team else team.adapter.observation_space[agent]
        self.read_mask = lambda observation, info: (team.episode.masks[-1] or {}).get(agent)
        self.team_steps: list[int] = []  # The team's step number at each of the agent's own.
        self._companions = draw(lab.action_space, np.random.default_rng(0), _COMPANION_ACTIONS)
        self._random, self._horizon = random.Random(0), lab.horizon(2**31)

    def vary_companions(self, variation: int) -> None:
        """Have the others do something else from here on."""
        self._random.seed(f"{self._team.episode.seed} {self._team.episode.length} {variation}")

    def reset(self, seed: int | None) -> tuple[Any, Any]:
        episode = self._team.reset(seed)
        self._random.seed(seed or 0)
        self.team_steps = []
        observation, _, terminated, truncated, info = self._wait(episode, 0)
        if terminated or truncated:
            raise MalformedReturn("The agent got no turn.")
        return observation, info

    def step(self, action: Any) -> StepResult:
        joint = {**self._random.choice(self._companions), self._agent: action}
        # The session that drives this seat applies the mask, unless it is testing the mask.
        self._team.step(joint, unmasked=(self._agent,))
        return self._wait(self._team.episode, self._team.episode.length)

    def _wait(self, episode: TeamEpisode, start: int) -> StepResult:
        agent, last = self._agent, min(self._horizon, start + _LONGEST_WAIT)
        while not episode.fault and episode.ending is Ending.CONTINUES and episode.length < last:
            if agent in episode.turns[-1].to_act or agent in episode.turns[-1].endings:
                break
            self._team.step(self._random.choice(self._companions))
        if episode.fault:
            raise MalformedReturn(episode.fault.message)
        self.team_steps.append(episode.length)
        turns, turn = episode.turns[start:], episode.turns[-1]
        goes_on = agent in turn.to_act and episode.ending is Ending.CONTINUES
        terminated = turn.endings.get(agent) is Ending.TERMINATED
        truncated = not terminated and not (goes_on and episode.length < self._horizon)
        reward = sum(as_number(each.rewards.get(agent, 0.0)) for each in turns)
        observation = self._overview(turns) if self._sees_team else self._team.returned[0][agent]
        return observation, reward, terminated, truncated, {}

    def _overview(self, turns: list[Turn]) -> list[Any]:
        return [
            (turn.observations, {a: r for a, r in turn.rewards.items() if a != self._agent})
            for turn in turns
        ]


class Seat(Lab):
    """The lab as one agent has it. Its budget is counted in the team's steps."""

    def __init__(self, lab: Lab, agent: Any, budget: int, *, sees_team: bool = False) -> None:
        vars(self).update(vars(lab))
        self._lab, self._place = lab, SeatAdapter(lab, agent, sees_team=sees_team)
        space = self._place.action_space
        self.traits = replace(
            lab.traits, calmest_action=to_plain(space, calmest(space)), avoided_actions=()
        )
        self.budget, self._first_step, self._behaviours = budget, lab.journal.steps, None
        self._session = Session(self._place, Journal())

    def for_the_team(self, script: Script) -> tuple[Script, Callable[[int], int]]:
        """Return the whole team's script, and what turns an own step's number into the team's."""
        self.play(script)
        team, steps = self._lab.session, self._place.team_steps or [0]
        return team.script(team.episode), lambda step: steps[min(step, len(steps) - 1)]
