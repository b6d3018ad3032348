"""Limits a piece of work by steps and by the clock, and lends parts of that to its stages."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

# Shares of the time. A slow start must not make work that fits depend on the clock.
_HEAD_START, _PACED_SHARE = 0.15, 0.94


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
    that of the whole.
    """

    def __init__(self, steps: int = sys.maxsize, deadline: float = math.inf) -> None:
        self.steps, self.deadline = steps, deadline
        self.spent = 0
        self.timed_out = False  # The clock stopped something, so the same steps may not repeat it.
        self._limit = steps
        # These differ from `steps` and `spent` only in a budget that follows the clock.
        self.most, self.taken, self.follows_the_clock = steps, 0, False
        self._pace: tuple[float, float] | None = None  # When the clock's share starts, and ends.

    @classmethod
    def paced(cls, most: int, deadline: float, expected_seconds: float) -> "Budget":
        """Return one that is spent by the steps or by the clock, whichever is further on.

        Then a share of its steps is at most that share of its time, and every stage of the work
        gets its turn however slow a step proves. Its `steps` are those that should fit.
        """
        now = monotonic()
        seconds = max(deadline - now, 1e-9)
        may_fit = expected_seconds < 2 * seconds
        budget = cls(most if may_fit else int(most * seconds / expected_seconds), deadline)
        budget.most = most
        if seconds < math.inf:
            budget._pace = now + _HEAD_START * may_fit * seconds, now + _PACED_SHARE * seconds
        return budget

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
        self.count(1)

    def count(self, steps: int) -> None:
        self.taken += steps
        self.spent += steps
        if self._pace:
            start, end = self._pace
            by_the_clock = self.steps * (monotonic() - start) / (end - start)
            self.spent = max(self.taken * self.steps // max(1, self.most), int(by_the_clock))
            self.follows_the_clock |= self.spent != self.taken

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise self.out_of_time()

    def out_of_time(self, message: str = "") -> OutOfBudget:
        """Note that the clock has stopped the work, and return the exception to raise."""
        self.timed_out = True
        return OutOfBudget(self, message, timed_out=True)

    @contextmanager
    def unpaced(self) -> Iterator[None]:
        """Give a block back the steps that the clock has taken, for what must not be left out."""
        lent = max(0, self.most - self.taken - (self.steps - self.spent))
        self._limit += lent
        try:
            yield
        finally:
            self._limit -= lent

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
