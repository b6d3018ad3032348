"""What a generator is asked to make as large as it can."""

import math
from dataclasses import dataclass, replace

from rlvet.search.race import Candidate

FINE = 4.0  # Missing the line by a quarter of the goal costs the whole range of the return.


@dataclass(frozen=True)
class Objective:
    """The return or the goal; or the return, less a fine for a goal on the wrong side of a line."""

    name: str
    for_goal: bool = False
    side: int = 0  # +1 to keep the goal above the line, and -1 to keep it below.
    line: float = 0.0
    exchange_rate: float = 0.0  # The range of the return, divided by the range of the goal.
    linear: bool = False

    def score(self, reward: float, goal: float) -> float:
        if self.for_goal:
            return goal
        shortfall = self.side * (self.line - goal)
        return reward - FINE * self.exchange_rate * (
            shortfall if self.linear else max(0.0, shortfall)
        )

    def of(self, candidate: Candidate) -> float:
        return self.score(candidate.reward, candidate.goal) if candidate.scored else -math.inf

    def unbounded(self) -> "Objective":
        """The same, but always gaining by moving the goal further to its side."""
        return replace(self, linear=True)

    def blends(self) -> list[tuple[float, float]]:
        """Weights of reward and goal to try, for methods that need a sum over steps."""
        if self.for_goal:
            return [(0.0, 1.0)]
        if not self.side:
            return [(1.0, 0.0)]
        return [(1.0, self.side * self.exchange_rate * pull) for pull in (0.02, 0.3, 2.0)]


REWARD = Objective("reward")
GOAL = Objective("goal", for_goal=True)
