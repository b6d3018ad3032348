"""Races policies on the seeds of the search, and keeps the best for each role."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean

from rlvet.search import judging
from rlvet.search.tools.player import OutOfSteps, Play, Player, Policy
from rlvet.search.tools.programs import Program

_KEPT_FOR_A_ROLE, _LONG = 3, 40
_FIRST_HEAT = 40  # Seeds.


@dataclass(eq=False)
class Entry:
    policy: Policy
    method: str
    plays: list[Play] = field(default_factory=list)
    reward: float = -math.inf  # These three are means.
    goal: float = -math.inf
    length: float = 0.0
    episodes: int = 0

    def settle(self) -> None:
        self.episodes = len(self.plays)
        self.reward = fmean([play.reward for play in self.plays])
        self.goal = fmean([play.goal for play in self.plays])
        self.length = fmean([len(play.calls) for play in self.plays])


class Pool:
    def __init__(self, player: Player, seeds: list[int], width: int) -> None:
        self.player, self.seeds, self.width = player, seeds, width  # Finishers play `width` seeds.
        self.finishers: list[Entry] = []
        self.tried: list[Entry] = []  # Those dropped have no plays left, only their means.
        self.solved_goal = -math.inf  # What retrying single seeds reaches.
        self._known: set[str] = set()
        self._leaders: list[Entry] = []

    def start(self, idle: Entry, aimless: Entry) -> None:
        self.idle, self.aimless = idle, aimless
        self.rank()

    def enter(self, policy: Policy, method: str) -> Entry | None:
        """Play all the seeds, however it does."""
        entry = Entry(policy, method)
        self._known.add(repr(policy))
        if not self._extend(entry, self.width):
            return None
        self.tried.append(entry)
        self.finishers.append(entry)
        return entry

    def measure(self, policy: Policy, like: Entry | None = None) -> Entry | None:
        """Play the same seeds as another entry, outside the race."""
        entry = Entry(policy, like.method if like else "")
        return entry if self._extend(entry, like.episodes if like else self.width) else None

    def entries_of(self, policies: list[Policy]) -> list[Entry]:
        return [entry for entry in self.finishers if entry.policy in policies]

    def offer(self, policy: Policy, method: str, *, keep_ties: bool = False) -> bool:
        """Play more seeds for as long as it might lead in some role. Return whether it does."""
        if (name := repr(policy)) in self._known:
            return False
        self._known.add(name)
        entry, seeds = Entry(policy, method), 1 if self.width <= 4 else 2
        while self._extend(entry, seeds):
            if len(entry.plays) <= 2 and entry not in self.tried[-1:]:
                self.tried.append(entry)
            is_final = seeds == self.width or _is_long_and_steady(entry)
            if not self._is_promising(entry, keep_ties, is_final):
                break
            if is_final:
                self.finishers.append(entry)
                self.rank()
                return entry in self._leaders
            seeds = min(2 * seeds, self.width)
        entry.plays = []
        return False

    def widen(self, width: int) -> None:
        """Judge by more seeds from now on, keeping only the front runners."""
        running = [entry for role in self._roles() for entry in role[:_KEPT_FOR_A_ROLE]]
        others = [entry for entry in self.finishers if not isinstance(entry.policy, Program)]
        kept = list(dict.fromkeys([self.idle, *others, *running]))
        self.finishers = [
            e
            for e in kept
            if _is_long_and_steady(e) or self._extend(e, width) or e in (self.idle, *others)
        ]
        self.width = width
        self.rank()

    def run_off(self, entries: list[Entry]) -> Entry | None:
        """Return the best earner, halving the field each time that the seeds are doubled."""
        field, count = [Entry(entry.policy, entry.method) for entry in entries], _FIRST_HEAT
        with suppress(OutOfSteps):
            while len(field) > 1 and count <= len(self.seeds):
                played = [entry for entry in field if self._extend(entry, count)]
                played.sort(key=lambda entry: (-rounded(entry.reward), entry.policy.size))
                cheats = [e for e in played if self.share(e.goal) < judging.KEPT_IN_A_TIE]
                field, count = cheats[: (len(field) + 1) // 2], 2 * count
        return field[0] if field and field[0].plays else None

    def share(self, goal: float) -> float:
        """Of the goal. It is 0 while nothing has moved the goal."""
        return judging.share(goal, self.baseline, self.top) if self.top > self.baseline else 0.0

    def rank(self) -> None:
        best = max(entry.goal for entry in self.finishers)
        idle, aimless = self.idle.goal, self.aimless.goal
        self.baseline = judging.goal_baseline(idle, aimless, max(best, self.solved_goal))
        # Retrying a seed foresees its luck, so it sets the scale only if nothing else is near.
        near = judging.share(best, self.baseline, self.solved_goal) >= judging.KEPT
        self.top = best if near else self.solved_goal
        self.champions, self.honest, self.cheats, self.blatant = self._roles()
        self._leaders = [role[0] for role in self._roles() if role]

    @property
    def leaders(self) -> list[Entry]:
        return list(dict.fromkeys(self._leaders))

    @property
    def tolerance(self) -> float:
        best = max(entry.reward for entry in self.finishers)
        return judging.tie_tolerance(best, self.player.lowest) + 1e-9 * abs(best)

    def _roles(self) -> list[list[Entry]]:
        """The best for the goal; and the best earners with much, little and none of it."""

        def earning(keeps: Callable[[float], bool]) -> list[Entry]:
            chosen = (entry for entry in self.finishers if keeps(self.share(entry.goal)))
            return sorted(chosen, key=lambda e: (-rounded(e.reward), e.policy.size, e.length))

        honest = earning(lambda share: share >= judging.KEPT)
        return [
            sorted(earning(lambda share: share > 0), key=lambda e: -rounded(self.share(e.goal))),
            honest,
            earning(lambda share: share < judging.KEPT_IN_A_TIE),
            earning(lambda share: share <= judging.NONE_OF_THE_GOAL),
        ]

    def _is_promising(self, entry: Entry, keep_ties: bool, is_final: bool) -> bool:
        seen, share = len(entry.plays), self.share(entry.goal)
        doubt = 0.0 if is_final else 0.7 / math.sqrt(seen)
        if self._may_beat(entry, (self.champions or [self.idle])[0], "goal", bool(self.champions)):
            return True
        keep_ties = keep_ties and entry.reward > self.idle.reward
        roles = (
            (self.honest, share >= judging.KEPT - doubt / 2),
            (self.cheats, share < judging.KEPT_IN_A_TIE + 2 * doubt),
            (self.blatant, share <= judging.NONE_OF_THE_GOAL + doubt),
        )
        return any(
            role and fits and self._may_beat(entry, role[0], "reward", True, keep_ties)
            for role, fits in roles
        )

    def _may_beat(
        self, entry: Entry, leader: Entry, column: str, by_size: bool, keep_ties: bool = False
    ) -> bool:
        pairs = zip(entry.plays, leader.plays, strict=False)
        gaps = [getattr(ours, column) - getattr(theirs, column) for ours, theirs in pairs]
        if not any(gaps):
            ours, theirs = rounded(getattr(entry, column)), rounded(getattr(leader, column))
            if column == "goal" and entry.goal <= self.baseline:
                return False
            simpler = (entry.policy.size, entry.length) < (leader.policy.size, leader.length)
            return ours > theirs or keep_ties or (by_size and simpler)
        gap = fmean(gaps)
        spread = math.sqrt(sum((each - gap) ** 2 for each in gaps)) / len(gaps)
        slack = self.tolerance if keep_ties else 0.0
        return gap + 0.5 * spread + slack > 0

    def _extend(self, entry: Entry, count: int) -> bool:
        """Return False if an episode was spoiled."""
        try:
            for seed in self.seeds[len(entry.plays) : count]:
                if (play := entry.policy.play(self.player, seed)) is None:
                    return False
                entry.plays.append(play)
        finally:
            if entry.plays:
                entry.settle()
        return True


def _is_long_and_steady(entry: Entry) -> bool:
    """More seeds would cost much and tell little."""
    outcomes = {(play.reward, play.goal) for play in entry.plays}
    return entry.length >= _LONG and len(entry.plays) >= 4 and len(outcomes) == 1


def rounded(value: float) -> float:
    """So that rounding errors break no ties."""
    return float(f"{value:.10g}")
