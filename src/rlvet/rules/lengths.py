"""Keeps count of how long episodes last, and keeps the longest, as they stream past."""

from collections import Counter
from dataclasses import dataclass, field

from rlvet.core.episode import Ending, Episode

_MOST_KEPT = 24


@dataclass
class Lengths:
    played: Counter[int] = field(default_factory=Counter)
    terminated: Counter[int] = field(default_factory=Counter)
    longest: list[Episode] = field(default_factory=list)  # Seeded ones, all of the greatest length.
    limit: int = 0

    def add(self, episode: Episode) -> None:
        length = episode.length
        self.played[length] += 1
        if episode.ending is Ending.TERMINATED:
            self.terminated[length] += 1
        if length > self.limit:
            self.limit, self.longest = length, []
        if length == self.limit and len(self.longest) < _MOST_KEPT and episode.seed is not None:
            self.longest.append(episode)

    def hazard_before_limit(self) -> float:
        """The chance of terminating on a step in the second half, short of the last; never 0.

        It is that of the worst step, where endings come only at intervals, as a ball's return does.
        """
        start = self.limit // 2
        endings = {at: n for at, n in self.terminated.items() if start < at < self.limit}
        steps = sum(n * (length - start) for length, n in self.played.items() if length > start)
        worst, reached = (sum(endings.values()) + 1) / max(1, steps), 0
        for length in sorted(self.played, reverse=True):
            reached += self.played[length]
            worst = max(worst, (endings.get(length, 0) - 1) / reached)
        return worst
