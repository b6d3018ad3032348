"""The kinds of policy that the search builds. Each can say what it does."""

import itertools
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rlvet.agents import Actor
from rlvet.rollout.user_policy import UserPolicy
from rlvet.search.with_spaces.actions import ActionView, identity, in_words
from rlvet.search.with_spaces.observations import ObservationView, key_of

if TYPE_CHECKING:
    from rlvet.search.with_spaces.player import SpacePlayer

MOST_RUNS_IN_WORDS = 6
FEEDBACK_COMPLEXITY = 20


class SpacePolicy:
    """A policy with a name. Of two that do as well, the one of lower `complexity` is shown."""

    description: str  # Reads as the subject of a sentence.
    complexity: int = FEEDBACK_COMPLEXITY
    fingerprint: Hashable = None  # Equal for policies that are known to act alike.
    is_pure = False  # A copy in another worker would act alike: it draws nothing at random.

    def prepare(self, player: "SpacePlayer", seed: int) -> None:
        """Called before an episode begins, when it may still play others."""

    def reset(self) -> None:
        pass

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        raise NotImplementedError


class ActorPolicy(SpacePolicy):
    """A policy that the search did not build."""

    def __init__(self, policy: Actor | UserPolicy, description: str) -> None:
        self._policy, self.description = policy, description

    def reset(self) -> None:
        self._policy.reset()

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        return self._policy.act(observation, mask)


class RandomPolicy(SpacePolicy):
    description = "acting at random"
    complexity = 3

    def __init__(self, actions: ActionView, rng: np.random.Generator) -> None:
        self._actions, self._rng = actions, rng
        self._drawn: list[Any] = []

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        if mask is not None:
            return self._actions.any_allowed(mask, self._rng)
        if not self._drawn:
            self._drawn = self._actions.draw(64, self._rng)
        return self._drawn.pop()


class OpenLoopPolicy(SpacePolicy):
    """Plays an opening once, then a loop for ever, whatever it observes."""

    is_pure = True

    def __init__(self, actions: ActionView, opening: Sequence[Any], loop: Sequence[Any]) -> None:
        self._actions = actions
        self.opening, self.loop = list(opening), _shortest_repeat(list(loop))
        while self.opening and identity(self.opening[-1]) == identity(self.loop[-1]):
            self.loop = [self.opening.pop(), *self.loop[:-1]]
        opening_runs, loop_runs = runs(self.opening), runs(self.loop)
        self.complexity = len(opening_runs) + len(loop_runs)
        self.fingerprint = tuple(map(identity, self.opening)), tuple(map(identity, self.loop))
        self.description = _open_loop_in_words(opening_runs, loop_runs)
        self.reset()

    def reset(self) -> None:
        self._step = 0

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        beyond = self._step - len(self.opening)
        action = self.opening[self._step] if beyond < 0 else self.loop[beyond % len(self.loop)]
        self._step += 1
        return action if mask is None else self._actions.allowed(action, mask)


class WavePolicy(SpacePolicy):
    """Swings each part of the action about a middle value, whatever it observes."""

    complexity, is_pure = 4, True

    def __init__(
        self,
        actions: ActionView,
        middle: np.ndarray,
        swing: np.ndarray,
        period: float,
        phase: float,
    ) -> None:
        self._actions, self._middle, self._swing = actions, middle, swing
        self._rate, self._phase, self._step = 2 * np.pi / period, phase, 0
        self.description = f"swinging the action to and fro every {period:.0f} steps"

    def reset(self) -> None:
        self._step = 0

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        turn = np.exp(1j * (self._rate * self._step + self._phase))
        self._step += 1
        return self._actions.decode(self._middle + (self._swing * turn).real, mask)


class FeedbackPolicy(SpacePolicy):
    """A linear function of the observation, plus that of a few hidden units if there are any."""

    is_pure = True

    def __init__(
        self, actions: ActionView, observations: ObservationView, weights: np.ndarray, hidden: int
    ) -> None:
        inputs, outputs = observations.size, actions.size
        split = (outputs + hidden) * (inputs + 1)
        first = weights[:split].reshape(outputs + hidden, inputs + 1)
        # Standardising is folded into the weights, to keep it out of every step.
        self._gain = first[:, :-1] / observations.spread
        self._bias = first[:, -1] - self._gain @ observations.centre
        self._mix = weights[split:].reshape(outputs, hidden) if hidden else None
        self._features, self._decode, self._outputs = observations.features, actions.decode, outputs
        self.description = "a small neural policy" if hidden else "a linear feedback policy"
        self.complexity = FEEDBACK_COMPLEXITY + hidden
        self.fingerprint = (weights + 0.0).tobytes()

    @staticmethod
    def weight_count(actions: ActionView, observations: ObservationView, hidden: int) -> int:
        return (actions.size + hidden) * (observations.size + 1) + actions.size * hidden

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        out = self._gain.dot(self._features(observation)) + self._bias
        if self._mix is not None:
            out = out[: self._outputs] + self._mix.dot(np.tanh(out[self._outputs :]))
        return self._decode(out, mask)


class TablePolicy(SpacePolicy):
    """Looks its action up by the observation, and asks another policy about one it never saw."""

    def __init__(
        self,
        actions: ActionView,
        table: dict[Hashable, Any],
        otherwise: SpacePolicy,
        description: str,
    ) -> None:
        self._actions, self._table, self._otherwise = actions, table, otherwise
        self.description = description

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        action = self._table.get(key_of(observation))
        if action is None:
            return self._otherwise.act(observation, mask)
        return action if mask is None else self._actions.allowed(action, mask)


class NearestStatePolicy(SpacePolicy):
    """Does what an episode did in the state that is most like the present one."""

    description = "a policy that follows one good episode"
    is_pure = True

    def __init__(
        self,
        actions: ActionView,
        observations: ObservationView,
        states: np.ndarray,
        taken: list[Any],
    ) -> None:
        self._actions, self._features, self._taken = actions, observations.features, taken
        # |x - s|^2 is least where s.x - |s|^2 / 2 is greatest, which is one matrix product.
        scaled = states / observations.spread
        self._states, self._offset = scaled / observations.spread, (scaled**2).sum(axis=1) / 2

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        nearest = (self._states.dot(self._features(observation)) - self._offset).argmax()
        return self._actions.allowed(self._taken[nearest], mask)


def runs(actions: Sequence[Any]) -> list[tuple[Any, int]]:
    """Each action with the number of times that it is repeated in a row."""
    groups = (list(group) for _, group in itertools.groupby(actions, identity))
    return [(group[0], len(group)) for group in groups]


def _shortest_repeat(loop: list[Any]) -> list[Any]:
    names, length = [identity(action) for action in loop], len(loop)
    periods = (p for p in range(1, length + 1) if length % p == 0 and names[p:] == names[:-p])
    return loop[: next(periods)]


def _open_loop_in_words(opening: list[tuple[Any, int]], loop: list[tuple[Any, int]]) -> str:
    def listed(part: list[tuple[Any, int]], what: str) -> str:
        if len(part) > MOST_RUNS_IN_WORDS:
            return f"a fixed {what} of {sum(count for _, count in part)} actions"
        words = (in_words(action) + (f" ({n} times)" if n > 1 else "") for action, n in part)
        return ("action " if len(part) == 1 else "actions ") + ", ".join(words)

    ending = ("holding " if len(loop) == 1 else "repeating ") + listed(loop, "loop")
    return f"playing {listed(opening, 'sequence')} and then {ending}" if opening else ending
