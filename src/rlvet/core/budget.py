"""Limits a piece of work by steps and by the clock, and lends parts of that to its stages."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic


class OutOfBudget(BaseException):
    """The steps or the time are spent. Not an Exception, so that users' code cannot swallow it.

    The message, if any, says what was going on then.
    """

    def __init__(self, budget: "Budget", message: str = "", *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.budget, self.timed_out = budget, timed_out


@dataclass(slots=True)
class BudgetPart:
    ran_out: bool = False  # Known once its `with` block has ended.


class Budget:
    """So many steps, until a deadline on the clock of `time.monotonic`.

    `deadline` and `steps_left` are those of the innermost part that is open, and `steps` is always
    that of the whole. A loop that cannot afford a call on each step may read `deadline` and add to
    `spent` itself.
    """

    __slots__ = ("_limit", "deadline", "spare", "spent", "steps", "timed_out")

    def __init__(
        self, steps: int = sys.maxsize, deadline: float = math.inf, spare: int = 0
    ) -> None:
        self.steps, self.deadline = steps, deadline
        self.spare = spare  # Further steps that were asked for, and that should not fit the time.
        self.spent = 0
        self.timed_out = False  # The clock stopped something, so the same steps may not repeat it.
        self._limit = steps

    @property
    def steps_left(self) -> int:
        return self._limit - self.spent

    @property
    def seconds_left(self) -> float:
        return self.deadline - monotonic()

    def leave_at_least(self, seconds: float) -> None:
        """Put the deadline back, where a slow start would leave no time for the work itself."""
        self.deadline = max(self.deadline, monotonic() + seconds)

    def spend(self) -> None:
        """Count a step that is about to be taken, or raise OutOfBudget if it may not be."""
        if self.spent >= self._limit:
            raise OutOfBudget(self)
        if monotonic() > self.deadline:
            raise self.out_of_time()
        self.spent += 1

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise self.out_of_time()

    def out_of_time(self, message: str = "") -> OutOfBudget:
        """Note that the clock has stopped the work, and return the exception to raise."""
        self.timed_out = True
        return OutOfBudget(self, message, timed_out=True)

    @contextmanager
    def with_spare(self) -> Iterator[None]:
        """Let a block go on while time lasts. Then the clock decides how far it gets."""
        self._limit += self.spare
        try:
            yield
        finally:
            self._limit -= self.spare
            self.timed_out |= self.spent > self._limit and self.spare > 0

    @contextmanager
    def part(self, steps: int | None = None, deadline: float | None = None) -> Iterator[BudgetPart]:
        """Narrow the budget for a block, which ends quietly when it reaches a limit given here.

        A limit that is looser than the one in force has no effect. Whatever else runs out, be it
        an enclosing part, the whole or another budget, is raised on to the code that set it.
        """
        outer_limit, outer_deadline = self._limit, self.deadline
        limits_steps = limits_time = False
        if steps is not None and steps <= self.steps_left:
            self._limit, limits_steps = self.spent + steps, True
        if deadline is not None and deadline <= self.deadline:
            self.deadline, limits_time = deadline, True
        part = BudgetPart()
        try:
            yield part
        except OutOfBudget as error:
            if error.budget is not self or not (limits_time if error.timed_out else limits_steps):
                raise
            part.ran_out = True
        finally:
            self._limit, self.deadline = outer_limit, outer_deadline
