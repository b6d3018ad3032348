"""Plays the user's own policy, which reaches states that blind play does not."""

import inspect
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.adapters.importing import load
from rlvet.core.errors import UsageError, blame
from rlvet.core.signatures import signature
from rlvet.core.target import ObjectRef, Target
from rlvet.core.wording import show, type_name
from rlvet.rollout.actions import from_plain, is_member, to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.saved_model import load_model
from rlvet.rollout.snapshot import snapshot


class UserPolicy:
    """A callable, an object with `act`, or a saved model. Its failures are no findings."""

    def __init__(self, context: RuleContext, reference: ObjectRef) -> None:
        self._context, self.option = context, f"--policy {reference.text}"
        self.reference, self.description = reference, _description(reference, context.target)
        if reference.pickled is None and reference.text.lower().endswith(".zip"):
            both_spaces = context.handler.model_spaces(context.adapter)
            path = Path(reference.text).expanduser()
            policy = context.call(UserCall.IMPORT, load_model, path, *both_spaces)
        else:
            policy = context.call(UserCall.IMPORT, load, reference)
        self._policy = self._run(policy) if inspect.isclass(policy) else policy
        self._act: Any = (
            self._policy if callable(self._policy) else getattr(self._policy, "act", None)
        )
        if not callable(self._act):
            raise UsageError(f"{self.option} is {type_name(self._policy)}, not a function.")

    def __repr__(self) -> str:
        return self.description

    def reset(self) -> None:
        if callable(reset := getattr(self._policy, "reset", None)):
            self._run(reset)

    def act(self, observation: Any, mask: Any = None) -> Any:
        return self._context.handler.policy_action(self, self._context, observation)

    def ask(self, observation: Any) -> Any:
        """Return the policy's answer, unchecked."""
        return self._run(self._act, snapshot(observation))

    def ask_for(self, agent: Any, observation: Any) -> Any:
        """Like `ask`, but name the agent if the policy takes `agent`."""
        act = partial(self._act, agent=agent) if self._takes_agent else self._act
        return self._run(act, snapshot(observation))

    @cached_property
    def _takes_agent(self) -> bool:
        return "agent" in signature(self._act).parameters

    def as_member(self, chosen: Any, space: spaces.Space) -> Any:
        """Return its answer with the types of the space's own samples, or raise UsageError."""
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
            raise UsageError(f"{self.option} returned {show(chosen)}, which is not in {space}.")
        return from_plain(space, plain)

    def actions(self) -> Iterator[Any]:
        """Yield its action for whatever the context's instance last returned."""
        self.reset()
        while True:
            yield self.act(self._context.session.returned[0])

    def _run(self, function: Any, *arguments: Any) -> Any:
        try:
            return self._context.call(UserCall.USER_FUNCTION, function, *arguments)
        except (Exception, SystemExit) as error:
            raise blame(self.option, error) from None


def user_policies(context: RuleContext) -> list[UserPolicy]:
    return [UserPolicy(context, reference) for reference in context.target.policies]


def _description(reference: ObjectRef, target: Target) -> str:
    """One of several goes by its short name, or by its place if that would not tell it apart."""
    if len(target.policies) < 2:
        return "your policy"
    names = [Path(one.text).name.rpartition(":")[2] for one in target.policies]
    place = target.policies.index(reference)
    return f"your policy {names[place] if names.count(names[place]) == 1 else place + 1}"
