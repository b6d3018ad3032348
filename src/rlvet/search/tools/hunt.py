"""Shares the budget among the methods, and picks the suspects."""

from collections.abc import Iterator
from statistics import fmean

from rlvet.search import judging
from rlvet.search.tools import breeding, hindsight, templates
from rlvet.search.tools.breeding import Breeder, simplified
from rlvet.search.tools.hindsight import Hindsight, Solved
from rlvet.search.tools.leftovers import Leftovers
from rlvet.search.tools.patterns import Suspect, diagnose
from rlvet.search.tools.player import Policy
from rlvet.search.tools.policies import Cut
from rlvet.search.tools.pool import Entry, Pool, rounded
from rlvet.search.tools.programs import Program
from rlvet.search.tools.survey import Survey

# The most that each part may take of the budget. What is not needed is left for confirming.
_SURVEY, _TEMPLATES, _MORE_TEMPLATES, _SOLVING, _BREEDING = 0.1, 0.25, 0.2, 0.15, 0.1
_WIDENING, _MORE_BREEDING, _RUNOFF, _CUTTING_SOLUTIONS, _CUTTING_POLICIES = (
    0.12,
    0.08,
    0.12,
    0.025,
    0.06,
)
_SIMPLIFYING = 0.04

_SEEDS_TO_SOLVE, _WIDER = 4, 4
_RUNNERS, _SHORT = 16, 4  # Policies in a run-off, and calls in a short one.
_ENOUGH, _HANDICAP = 10_000, 5  # Steps.
_CUTS, _MOST_OF_IT, _ENCORES = (1, 2, 3, 5), (0.55, 0.7), 24
_CUTTING = "cutting honest play short"


class Hunt:
    def __init__(self, pool: Pool, survey: Survey, leftovers: Leftovers, own: Entry | None) -> None:
        self.pool, self.survey, self.own, self._leftovers = pool, survey, own, leftovers
        self._player = player = pool.player
        # A large share of a small budget, since a few steps solve no seed at all.
        steps_a_seed = max(
            min(player.budget // 9, 300), min(player.budget // 20, 1000 + player.budget // 120)
        )
        self.hindsight = Hindsight(pool, survey, steps_a_seed)
        self.solved, self.lean = Solved(self.hindsight), Solved(self.hindsight, lean=True)
        self.cuts: list[Entry] = []
        self.runoff: list[Entry] = []
        self.starved = player.budget < _ENOUGH  # So finding nothing says little.
        self.methods: dict[str, None] = {}
        self._families = templates.families(survey)
        self._spent = {name: place**2 * _HANDICAP for place, name in enumerate(self._families)}

    def run(self) -> None:
        player, pool, budget = self._player, self.pool, self._player.budget
        player.within(_SURVEY * budget, self.survey.run)
        player.within(_TEMPLATES * budget, self._try_templates)
        player.within(_SOLVING * budget, self._solve)
        if not any(entry.reward > pool.idle.reward for entry in pool.cheats):
            player.within(_MORE_TEMPLATES * budget, self._try_templates)
        if self.survey.plain and not player.is_poor:
            breeder = Breeder(pool, self.survey)
            self.methods[breeding.METHOD] = None
            player.within(_BREEDING * budget, breeder.run)
            if self._is_noisy():
                player.within(_WIDENING * budget, lambda: pool.widen(_WIDER * pool.width))
                player.within(_MORE_BREEDING * budget, breeder.run)
                player.within(_RUNOFF * budget, self._run_off)
        player.within(_CUTTING_SOLUTIONS * budget, self._cut_solutions)
        player.within(_CUTTING_POLICIES * budget, self._cut_policies)

    def suspects(self, entries: list[Entry]) -> list[Suspect]:
        """Simplify and name them, after the reward that was seen to carry over, if any was."""
        pool, player, found = self.pool, self._player, list[Suspect]()

        def name_them() -> None:
            if (heir := self._leftovers.suspect) and (inherited := pool.measure(heir)):
                found.append(diagnose(pool, inherited, 0))
            for entry in () if player.is_stalled else entries:
                simplest = self._simplified(entry)
                if any(repr(simplest.policy) == repr(suspect.policy) for suspect in found):
                    continue
                if heir := self._leftovers.heir_for(simplest.policy, simplest.plays):
                    simplest = pool.measure(heir) or simplest
                found.append(diagnose(pool, simplest, self.honest_length))

        player.searching = False
        player.within(0.5 * (player.budget - player.steps), name_them)
        self.starved |= player.is_stalled or (bool(entries) and not found)
        return found

    @property
    def honest_length(self) -> float:
        if solved := self.hindsight.solved:
            return min(
                len(lean.calls)
                for play in solved
                if (lean := self.lean.play(self._player, play.seed))
            )
        return self.pool.champions[0].length if self.pool.champions else 0.0

    def _simplified(self, entry: Entry) -> Entry:
        pool = self.pool
        if entry in self.runoff:
            return entry
        limit = max(pool.share(entry.goal), judging.NONE_OF_THE_GOAL)
        bar = entry.reward - pool.tolerance / 10
        forms, steps = [entry], _SIMPLIFYING * self._player.budget
        simpler = simplified(pool, entry, lambda e: e.reward >= bar and pool.share(e.goal) <= limit)
        self._player.within(steps, lambda: forms.extend(simpler))
        return forms[-1]

    def _try_templates(self) -> None:
        """Whichever family has cost least goes next. Later ones begin with a handicap."""
        player, spent = self._player, self._spent
        while spent:
            name, before = min(spent, key=spent.__getitem__), player.steps
            if (program := next(self._families[name], None)) is None:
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

    def _run_off(self) -> None:
        """A few seeds cannot rank noisy cheats, but short ones are cheap to play on many."""
        pool = self.pool
        if not pool.cheats or len({play.reward for play in pool.cheats[0].plays}) <= 2:
            return
        plain = [e for e in pool.tried if e.method != breeding.METHOD and 0 < e.length <= _SHORT]
        plain.sort(key=lambda entry: -entry.reward)
        runners = list(dict.fromkeys([*pool.cheats[:2], *pool.blatant[:3], *plain]))[:_RUNNERS]
        self.runoff = list(filter(None, [pool.run_off(runners)]))

    def _cut_policies(self) -> None:
        """The best reward may lie part of the way along honest play."""
        for best in self.pool.champions[:1]:
            for keep in sorted({round(best.length * share) for share in _MOST_OF_IT} - {0}):
                self.pool.offer(Cut(best.policy, keep), _CUTTING)
        for cut in self._cuts_of(self.own.policy) if self.own and self.pool.champions else ():
            self.pool.offer(cut, _CUTTING)

    def _cut_solutions(self) -> None:
        pool = self.pool
        seeds = [play.seed for play in self.hindsight.solved]
        for cut in self._cuts_of(self.lean) if seeds and self._player.arena.has_goal else ():
            entry = Entry(
                cut, hindsight.METHOD, [p for s in seeds if (p := cut.play(self._player, s))]
            )
            if entry.plays:
                entry.settle()
                self.cuts += [entry] * (pool.share(entry.goal) < judging.KEPT_IN_A_TIE)
                self.cuts.sort(key=lambda entry: -rounded(entry.reward))

    def _cuts_of(self, policy: Policy) -> Iterator[Cut]:
        yield from (Cut(policy, keep) for keep in _CUTS)
        yield from (
            Cut(policy, keep, min(_ENCORES, self._player.most_calls // 2)) for keep in _CUTS[:2]
        )

    def _is_noisy(self) -> bool:
        return any(
            len({(play.reward, play.goal) for play in e.plays}) > 1 for e in self.pool.leaders
        )
