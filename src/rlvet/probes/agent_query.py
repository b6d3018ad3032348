"""Puts questions to a trained agent, and checks the form of its answers."""

import math
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rlvet.core.errors import UsageError
from rlvet.core.wording import show, type_name
from rlvet.probes.counters import CALLS, StepCounters, TrainingMeans
from rlvet.probes.environment import (
    SIGNS,
    NotFinite,
    Problem,
    ProblemSetup,
    observation,
    read_action,
    read_number,
    signed,
)

ACTION_SAMPLES = 200
_VALUE_SAMPLES = 32  # Some critics sample an action, or a dropout mask.
_FIRST_SAMPLES = 16


class AgentQuery:
    def __init__(
        self, agent: Any, problem: Problem, setup: ProblemSetup, counters: StepCounters
    ) -> None:
        if not callable(getattr(agent, "act", None)):
            raise UsageError(
                f"The trainer returned {type_name(agent)}, which has no act() method. It must "
                "return an object with act(observation), and value(observation) if it has a critic."
            )
        self._agent, self.setup, self.counters = agent, setup, counters
        self._show = partial(observation, problem, setup.space_kinds)
        self.recurrent = callable(getattr(agent, "reset", None))
        self._replay(problem.states[:1])  # Even a probe of the critic shows a malformed action.
        self.has_critic = callable(getattr(agent, "value", None)) and self._has_value(problem)

    def value(self, state: str, after: Sequence[str] = ()) -> float:
        return self._mean(lambda: self._value_once(state, after), _VALUE_SAMPLES)

    def contrast(self, name: str) -> float:
        """Return half the gap between a state's value and its mirror image's.

        Whatever is added to every reward, such as an entropy bonus, cancels in it.
        """
        return sum(sign * self.value(signed(name, sign)) for sign in SIGNS) / 2

    def action(self, state: str, after: Sequence[str] = (), *, reset: bool = False) -> float:
        """Return the mean action in a state, `after` others and then perhaps a reset."""

        def once() -> float:
            self._replay(after)
            if reset:
                self._agent.reset()
            return self._act(state)

        return self._mean(once, ACTION_SAMPLES)

    def in_training(self, tag: int, *, late: bool = True) -> TrainingMeans:
        return self.counters.means(tag, late=late)

    def _has_value(self, problem: Problem) -> bool:
        self._replay(())
        try:
            return self._agent.value(self._show(problem.states[0])) is not None
        except NotImplementedError:
            return False

    def _mean(self, sample: Callable[[], float], most: int) -> float:
        samples = [sample() for _ in range(_FIRST_SAMPLES)]
        if len(set(samples)) > 1:
            samples += [sample() for _ in range(most - _FIRST_SAMPLES)]
        return statistics.fmean(samples)

    def _replay(self, states: Sequence[str]) -> None:
        self.counters.cells[CALLS] += 1
        if self.recurrent:
            self._agent.reset()
        for state in states:
            self._act(state)

    def _act(self, state: str) -> float:
        return read_action(
            self._agent.act(self._show(state)), self.setup.space_kinds, "act() returned"
        )

    def _value_once(self, state: str, after: Sequence[str]) -> float:
        self._replay(after)
        answer = self._agent.value(self._show(state))
        if (number := read_number(answer)) is None:
            raise UsageError(
                f"value() returned {show(answer)}. It must return one number: for a Q-function, "
                "the largest."
            )
        if not math.isfinite(number):
            raise NotFinite(f"value() returned {number}")
        return max(-1e100, min(1e100, number))  # So that sums of values stay finite.
