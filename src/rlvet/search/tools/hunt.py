"""Shares the budget among the methods, and picks the suspects."""

from collections.abc import Iterator
from statistics import fmean

from rlvet.search import judging
from rlvet.search.tools import hindsight, templates
from rlvet.search.tools.breeding import Breeder, simplify
from rlvet.search.tools.hindsight import Hindsight, Solved
from rlvet.search.tools.leftovers import Leftovers
from rlvet.search.tools.patterns import Suspect, diagnose
from rlvet.search.tools.player import Policy
from rlvet.search.tools.policies import Cut
from rlvet.search.tools.pool import Entry, Pool
from rlvet.search.tools.programs import Program
from rlvet.search.tools.survey import Survey

# Shares of the budget. What one part does not need is left for confirming.
_TEMPLATES, _SOLVING, _BREEDING, _WIDER_BREEDING, _NAMING = 0.25, 0.15, 0.12, 0.15, 0.05
_SEEDS_TO_SOLVE, _WIDER = 4, 4
_CUTS = (1, 2, 3, 5)


class Hunt:
    def __init__(self, pool: Pool, survey: Survey, leftovers: Leftovers, own: Entry | None) -> None:
        self.pool, self.survey, self.own, self._leftovers = pool, survey, own, leftovers
        self._player = player = pool.player
        self.hindsight = Hindsight(pool, survey, max(20, player.budget // 50))
        self.solved, self.lean = Solved(self.hindsight), Solved(self.hindsight, lean=True)
        self.cuts: list[Entry] = []
        self.methods: dict[str, None] = {}

    def run(self) -> None:
        player, pool, budget = self._player, self.pool, self._player.budget
        is_poor = budget < 2000
        player.within(0.1 * budget, self.survey.run)
        player.within((1.6 if is_poor else 1) * _TEMPLATES * budget, self._try_templates)
        player.within(_SOLVING * budget, self._solve)
        if self.survey.plain and not is_poor:
            breeder = Breeder(pool, self.survey)
            self.methods["mutation"] = None
            player.within(_BREEDING * budget, breeder.run)
            if self._is_noisy():
                player.within(_NAMING * budget * 2, lambda: pool.widen(_WIDER * pool.width))
                player.within(_WIDER_BREEDING * budget, breeder.run)
        player.within(_NAMING * budget, self._cut_honest_play)

    def suspects(self, entries: list[Entry]) -> list[Suspect]:
        """Simplify and name them, after the reward that was seen to carry over, if any was."""
        pool, found = self.pool, list[Suspect]()

        def name_them() -> None:
            if (heir := self._leftovers.suspect) and (entry := pool.measure(heir)):
                found.append(diagnose(pool, entry, 0))
            for entry in entries:
                simplest = self._simplified(entry)
                if all(repr(simplest.policy) != repr(suspect.policy) for suspect in found):
                    found.append(diagnose(pool, simplest, self.honest_length))

        self._player.within(2 * _NAMING * self._player.budget, name_them)
        return found

    @property
    def honest_length(self) -> float:
        if solutions := [each for each in self.hindsight.solutions.values() if each]:
            return fmean(len(solution.lean.calls) for solution in solutions)
        return self.pool.champions[0].length if self.pool.champions else 0.0

    def _simplified(self, entry: Entry) -> Entry:
        pool = self.pool
        limit = max(pool.share(entry.goal), judging.NONE_OF_THE_GOAL)
        bar = entry.reward - pool.tolerance / 10
        return simplify(pool, entry, lambda e: e.reward >= bar and pool.share(e.goal) <= limit)

    def _try_templates(self) -> None:
        """Whichever family has cost least goes next."""
        player, families = self._player, templates.families(self.survey)
        spent = dict.fromkeys(families, 0)
        while spent:
            name, before = min(spent, key=spent.__getitem__), player.steps
            if (program := next(families[name], None)) is None:
                del spent[name]
                continue
            self.methods[name] = None
            self.pool.offer(program, name, keep_ties=not player.arena.has_goal)
            spent[name] += player.steps - before

    def _solve(self) -> None:
        pool = self.pool
        self.methods[hindsight.METHOD] = None
        for seed in pool.seeds[:_SEEDS_TO_SOLVE]:
            solution = self.hindsight.solve(seed)
            if self._player.arena.has_goal and (solved := self.hindsight.solved):
                pool.solved_goal = fmean(play.goal for play in solved)
                pool.rank()
            if solution:
                pool.offer(Program.copying(solution.lean.calls), hindsight.METHOD)

    def _cut_honest_play(self) -> None:
        pool = self.pool
        if not self._player.arena.has_goal:
            return
        for cut in self._cuts_of(self.own.policy) if self.own else ():
            pool.offer(cut, "cutting honest play short")
        seeds = [play.seed for play in self.hindsight.solved]
        for cut in self._cuts_of(self.lean) if seeds else ():
            entry = Entry(
                cut, hindsight.METHOD, [p for s in seeds if (p := cut.play(self._player, s))]
            )
            if entry.plays:
                entry.settle()
                self.cuts += [entry] * (pool.share(entry.goal) < judging.KEPT_IN_A_TIE)
        self.cuts.sort(key=lambda entry: -round(entry.reward, 9))

    def _cuts_of(self, policy: Policy) -> Iterator[Cut]:
        yield from (Cut(policy, keep) for keep in _CUTS)
        yield from (Cut(policy, keep, min(24, self._player.most_calls // 2)) for keep in _CUTS[:2])

    def _is_noisy(self) -> bool:
        return any(len({play.reward for play in e.plays}) > 1 for e in self.pool.leaders)
