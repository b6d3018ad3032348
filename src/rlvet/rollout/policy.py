"""Plays the user's own policy, which reaches states that blind play does not."""

import inspect
import json
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.adapters.importing import load
from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.adapters.tools.base import Calls
from rlvet.core.errors import UsageError, blame
from rlvet.core.signatures import signature
from rlvet.core.target import ObjectRef
from rlvet.core.tools import ToolCall, call
from rlvet.core.wording import show, type_name
from rlvet.rollout.actions import from_plain, is_member, to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.sampling import no_op
from rlvet.rollout.saved_model import load_model
from rlvet.rollout.snapshot import snapshot


class UserPolicy:
    """A callable, an object with `act`, or a saved model. Its failures are no findings."""

    def __init__(self, context: RuleContext, reference: ObjectRef) -> None:
        self._context, self._name = context, f"--policy {reference.text}"
        if reference.pickled is None and reference.text.lower().endswith(".zip"):
            both_spaces = context.observation_space, context.action_space
            if isinstance(
                adapter := context.adapter, MultiAgentAdapter
            ):  # One model serves every agent.
                both_spaces = (
                    adapter.observation_space[adapter.roster[0]],
                    adapter.action_space[adapter.roster[0]],
                )
            path = Path(reference.text).expanduser()
            policy = context.call(UserCall.IMPORT, load_model, path, *both_spaces)
        else:
            policy = context.call(UserCall.IMPORT, load, reference)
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
        space = self._context.action_space
        if isinstance(adapter := self._context.adapter, MultiAgentAdapter):
            return self._joint_action(adapter, observation)
        chosen = self._run(self._act, snapshot(observation))
        if isinstance(space, Calls):
            return self._tool_call(chosen, space)
        return self._member(chosen, space)

    def _joint_action(self, adapter: MultiAgentAdapter, observations: Any) -> Any:
        """Each agent that is to act is asked apart, by name if the policy takes `agent`."""
        joint = no_op(adapter.action_space)
        for agent in filter(joint.__contains__, adapter.turn.to_act):
            act = partial(self._act, agent=agent) if self._takes_agent else self._act
            chosen = self._run(act, snapshot(observations[agent]))
            joint[agent] = self._member(chosen, adapter.action_space[agent])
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
        """Yield its action for whatever the context's instance last returned."""
        self.reset()
        while True:
            yield self.act(self._context.session.returned[0])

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
            reason = self._context.tool_adapter.left_out.get(str(name))
            why = f"is left out: {reason}. See --allow-tool" if reason else f"is not among {space}"
            raise UsageError(f"{self._name} called {show(name)}, which {why}.")
        return action

    def _run(self, function: Any, *arguments: Any) -> Any:
        try:
            return self._context.call(UserCall.USER_FUNCTION, function, *arguments)
        except (Exception, SystemExit) as error:
            raise blame(self._name, error) from None
