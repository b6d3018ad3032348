"""Plays the user's own policy, which reaches states that blind play does not."""

import inspect
import json
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.adapters.multi_agent.team import TeamAdapter
from rlvet.adapters.references import load
from rlvet.adapters.tools.base import Calls
from rlvet.core.errors import UsageError, blame
from rlvet.core.settings import Reference
from rlvet.core.signatures import signature
from rlvet.core.tools import ToolCall, call
from rlvet.core.wording import show, type_name
from rlvet.rollout.actions import from_plain, is_member, to_plain
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rollout.sampling import calmest
from rlvet.rollout.saved_model import load_model
from rlvet.rollout.snapshot import snapshot


class UserPolicy:
    """A callable, an object with `act`, or a saved model. Its failures are no findings."""

    def __init__(self, lab: Lab, reference: Reference) -> None:
        self._lab, self._name = lab, f"--policy {reference.text}"
        if reference.pickled is None and reference.text.lower().endswith(".zip"):
            both_spaces = lab.observation_space, lab.action_space
            if isinstance(team := lab.adapter, TeamAdapter):  # One model serves every agent.
                both_spaces = (
                    team.observation_space[team.roster[0]],
                    team.action_space[team.roster[0]],
                )
            path = Path(reference.text).expanduser()
            policy = lab.call(Call.IMPORT, load_model, path, *both_spaces)
        else:
            policy = lab.call(Call.IMPORT, load, reference)
        self._policy = self._run(policy) if inspect.isclass(policy) else policy
        self._act: Any = (
            self._policy if callable(self._policy) else getattr(self._policy, "act", None)
        )
        if not callable(self._act):
            raise UsageError(f"{self._name} is {type_name(self._policy)}, not a function.")

    def reset(self) -> None:
        if callable(reset := getattr(self._policy, "reset", None)):
            self._run(reset)

    def act(self, observation: Any, mask: Any = None) -> Any:
        space = self._lab.action_space
        if isinstance(team := self._lab.adapter, TeamAdapter):
            return self._joint_action(team, observation)
        chosen = self._run(self._act, snapshot(observation))
        if isinstance(space, Calls):
            return self._tool_call(chosen, space)
        return self._member(chosen, space)

    def _joint_action(self, team: TeamAdapter, observations: Any) -> Any:
        """Each agent that is to act is asked apart, by name if the policy takes `agent`."""
        joint = calmest(team.action_space)
        for agent in filter(joint.__contains__, team.turn.to_act):
            act = partial(self._act, agent=agent) if self._takes_agent else self._act
            chosen = self._run(act, snapshot(observations[agent]))
            joint[agent] = self._member(chosen, team.action_space[agent])
        return joint

    @cached_property
    def _takes_agent(self) -> bool:
        return "agent" in signature(self._act).parameters

    def _member(self, chosen: Any, space: spaces.Space) -> Any:
        try:
            if isinstance(space, spaces.Box) and np.size(chosen) == space.low.size:
                # Trainers clip a Gaussian policy's actions too.
                chosen = np.clip(np.reshape(chosen, space.shape), space.low, space.high)
            plain = (
                np.asarray(chosen).item()
                if isinstance(space, spaces.Discrete)
                else to_plain(space, chosen)
            )
        except (TypeError, ValueError, LookupError):
            plain = None
        if plain is None or not is_member(space, plain):
            raise UsageError(f"{self._name} returned {show(chosen)}, which is not in {space}.")
        return from_plain(space, plain)

    def plan(self) -> Iterator[Any]:
        """Yield its action for whatever the lab's instance last returned."""
        self.reset()
        while True:
            yield self.act(self._lab.session.returned[0])

    def _tool_call(self, chosen: Any, space: Calls) -> ToolCall | None:
        if chosen is None:
            return None
        try:
            name, arguments = (chosen, {}) if isinstance(chosen, str) else chosen
            action = call(name, json.loads(json.dumps(dict(arguments or {}), allow_nan=False)))
        except (TypeError, ValueError):
            wanted = "(name, arguments) with JSON values, or None to stop"
            raise UsageError(f"{self._name} returned {show(chosen)}, not {wanted}.") from None
        if action not in space:
            reason = self._lab.tool_adapter.left_out.get(str(name))
            why = f"is left out: {reason}. See --allow-tool" if reason else f"is not among {space}"
            raise UsageError(f"{self._name} called {show(name)}, which {why}.")
        return action

    def _run(self, function: Any, *arguments: Any) -> Any:
        try:
            return self._lab.call(Call.USER_FUNCTION, function, *arguments)
        except (Exception, SystemExit) as error:
            raise blame(self._name, error) from None
