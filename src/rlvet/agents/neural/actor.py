"""The actor of both neural agents: one compiled call from features to a sampled action."""

from typing import Any

import numpy as np

from rlvet.agents.actions import BoxActions, DiscreteActions
from rlvet.agents.base import Actor
from rlvet.agents.compiled.jit import helper, kernel
from rlvet.agents.compiled.lanes import aligned_zeros
from rlvet.agents.neural import policy
from rlvet.agents.neural.features import FLOAT32, FeatureEncoder
from rlvet.agents.neural.layout import TRACE, Layout, layout
from rlvet.agents.neural.network import forward
from rlvet.agents.neural.scaling import scale_inputs
from rlvet.core.masks import MASK_KEY

_ndarray = np.ndarray


@helper
def _sections(at: Layout) -> tuple[int, int, int, int]:
    """Return where an actor's memory keeps the outputs, allowed options, action and inputs."""
    return TRACE, TRACE + at.outputs, TRACE + 2 * at.outputs, TRACE + 3 * at.outputs


@helper
def sample_action(
    features: np.ndarray, network: np.ndarray, memory: np.ndarray, stream: np.ndarray
) -> int:
    """Leave an action in `memory`, and return its first choice."""
    at = layout(network)
    outputs, allowed, action, inputs = _sections(at)
    scale_inputs(network, at, features, memory[inputs:])
    forward(network, at, memory[inputs:], memory, memory[outputs:])
    policy.sample(network, at, memory[outputs:], memory[allowed:], memory[action:], stream)
    return int(memory[action]) if at.groups else 0


_sample_action = kernel("i8(f4[:], f4[::1], f4[::1], u8[::1])")(sample_action)


class NeuralActor(Actor):
    def __init__(
        self,
        network: np.ndarray,
        features: FeatureEncoder,
        actions: DiscreteActions | BoxActions,
        stream: np.ndarray,
    ) -> None:
        self._network, self._features, self._actions = network, features, actions
        self._stream = stream
        self._plain_shape = features.plain_shape
        self._listed = actions.listed() if isinstance(actions, DiscreteActions) else ()
        at = layout(network)
        _, allowed, action, inputs = _sections(at)
        self._allowed = slice(allowed, action)
        self._action = slice(action, action + (at.groups or at.outputs))
        self._memory = aligned_zeros(inputs + at.features)
        self._memory[self._allowed] = 1
        self._masked = False

    def reset(self) -> None:
        self._memory[:TRACE] = 0

    def act(self, observation: Any, mask: Any = None) -> Any:
        # The commonest case of `FeatureEncoder.encode` is repeated here, to save a call.
        if not (
            type(observation) is _ndarray
            and observation.dtype is FLOAT32
            and observation.shape == self._plain_shape
        ):
            if mask is None and isinstance(observation, dict):
                mask = observation.get(MASK_KEY)
            observation = self._features.encode(observation)
        if mask is not None or self._masked:
            self._restrict(mask)
        choice = _sample_action(observation, self._network, self._memory, self._stream)
        if self._listed:
            return self._listed[choice]
        return self._actions.member(self._memory[self._action])

    def _restrict(self, mask: Any) -> None:
        usable = mask is not None and isinstance(self._actions, DiscreteActions)
        flags = self._actions.allowed(mask) if usable else None  # type: ignore[union-attr]
        self._masked = flags is not None
        self._memory[self._allowed] = 1 if flags is None else flags

    def act_and_record(
        self, features: np.ndarray, mask: Any, actions: np.ndarray, allowed: np.ndarray, row: int
    ) -> Any:
        """Act on encoded features, and write what was chosen from which options to `row`."""
        if mask is not None or self._masked:
            self._restrict(mask)
            allowed[row] = self._memory[self._allowed]
        choice = _sample_action(features, self._network, self._memory, self._stream)
        if self._listed:
            actions[row, 0] = choice
            return self._listed[choice]
        actions[row] = action = self._memory[self._action]
        return self._actions.member(action)
