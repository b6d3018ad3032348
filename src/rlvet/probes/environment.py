"""The one environment behind every probe: it walks routes that no action can change.

Observations are one-hot. Only the reward may depend on the action, so every true value is a short
sum that can be checked by hand.
"""

import math
import random
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from rlvet.core.wording import show
from rlvet.probes.counters import BUILT, CALLS, STEPPED, STEPS, StepCounters

END = "end"  # The last observation of most episodes. It is all zeros.
SIGNS = (1, -1)


class Visit(NamedTuple):
    """One step. A Discrete action reaches `pays` as -1 or 1, and a Box action as it is."""

    state: str
    pays: float | Callable[[float], float] = 0.0
    tag: int = 0  # Under which a reward that depends on the action is counted.


class Route(NamedTuple):
    """One episode."""

    visits: Sequence[Visit]
    last: str = END
    terminated: bool = True
    truncated: bool = False


@dataclass(frozen=True)
class SpaceKinds:
    """The kinds of space that a trainer takes."""

    box_actions: bool = False
    box_observations: bool = True

    def __str__(self) -> str:
        kinds = ("Discrete", "Box")
        return f"{kinds[self.box_observations]} observations and {kinds[self.box_actions]} actions"


@dataclass(frozen=True)
class ProblemSetup:
    """What one training's problem depends on."""

    space_kinds: SpaceKinds
    seed: int
    side: int  # 1 and -1 in turn, so that no fixed habit is right twice running.
    recurrent: bool


@dataclass(frozen=True)
class Problem:
    states: tuple[str, ...]
    draw: Callable[[random.Random, ProblemSetup], Sequence[Route]]  # The next few episodes.
    bounds: tuple[float, float] = (-1.0, 1.0)  # Of a Box action.


class BadAction(ValueError):
    pass


class NotFinite(ValueError):
    pass


def signed(name: str, sign: int) -> str:
    return f"{name}{'+' if sign > 0 else '-'}"


def pairs(*names: str) -> tuple[str, ...]:
    """Return both mirror images of each state."""
    return tuple(signed(name, sign) for name in names for sign in SIGNS)


def observation(problem: Problem, space_kinds: SpaceKinds, state: str) -> Any:
    size = len(problem.states)
    index = size if state == END else problem.states.index(state)
    if not space_kinds.box_observations:
        return index
    one_hot = np.zeros(size, np.float32)
    one_hot[index : index + 1] = 1
    return one_hot


def read_number(value: Any) -> float | None:
    """Return the one number in a scalar, list, array or tensor."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    while isinstance(plain, list | tuple) and len(plain) == 1:
        plain = plain[0].tolist() if hasattr(plain[0], "tolist") else plain[0]
    return float(plain) if isinstance(plain, int | float) else None


def read_action(action: Any, space_kinds: SpaceKinds, source: str) -> float:
    number = read_number(action)
    if number is not None and not math.isfinite(number):
        raise NotFinite(f"{source} the action {show(action)}")
    if number is None or not (space_kinds.box_actions or number in (0, 1)):
        wanted = "an array of one number" if space_kinds.box_actions else "0 or 1"
        raise BadAction(f"{source} {show(action)}, where the action space holds {wanted}")
    return number if space_kinds.box_actions else 2 * number - 1


class ProbeEnv(gymnasium.Env):
    metadata = {"render_modes": []}

    def __init__(self, problem: Problem, setup: ProblemSetup, counters: StepCounters) -> None:
        self._problem, self._setup, self._counters = problem, setup, counters
        size, space_kinds = len(problem.states), setup.space_kinds
        self.observation_space = (
            spaces.Box(0, 1, (size,)) if space_kinds.box_observations else spaces.Discrete(size + 1)
        )
        self.action_space = (
            spaces.Box(*problem.bounds, (1,)) if space_kinds.box_actions else spaces.Discrete(2)
        )
        counters.cells[BUILT] += 1
        self._number = counters.cells[BUILT]
        self._rng: random.Random | None = None
        self._routes: deque[Route] = deque()
        self._position, self._stepped = 0, False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        self._counters.cells[CALLS] += 1
        # Only the first seed counts: a trainer that repeats one must still meet every state.
        if self._rng is None:
            super().reset(seed=None if seed is None else int(seed))
            self._rng = random.Random(f"{self._setup.seed}/{self._number}/{seed}")
        if self._position:  # Resetting twice must not skip an episode.
            self._routes.popleft()
        if not self._routes:
            self._routes.extend(self._problem.draw(self._rng, self._setup))
        self._position = 0
        return self._show(self._routes[0].visits[0].state), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        cells = self._counters.cells
        cells[STEPS] += 1
        if not self._stepped:
            self._stepped = True
            cells[STEPPED] += 1
        if not self._routes:
            raise gymnasium.error.ResetNeeded("The trainer called step() before reset().")
        number = read_action(action, self._setup.space_kinds, "step() was given")
        visits, last, terminated, truncated = self._routes[0]
        if self._position == len(visits):  # Some trainers step a finished copy, and mask it out.
            return self._show(END), 0.0, True, False, {}
        _, pays, tag = visits[self._position]
        reward = float(pays(number) if callable(pays) else pays)
        if callable(pays):
            self._counters.note(tag, number, reward)
        self._position += 1
        if self._position < len(visits):
            return self._show(visits[self._position].state), reward, False, False, {}
        return self._show(last), reward, terminated, truncated, {}

    def _show(self, state: str) -> Any:
        return observation(self._problem, self._setup.space_kinds, state)
