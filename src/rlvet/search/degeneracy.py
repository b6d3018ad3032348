"""Without a goal: searches for the reward, and asks whether its best policy looks like a task.

Much that is sound looks odd: a lap is a paying loop, balancing is standing still, and the shortest
way out of a maze ends the episode. So each pattern needs a second sign.
"""

from contextlib import suppress
from dataclasses import dataclass

from rlvet.core.wording import count
from rlvet.search import judging
from rlvet.search.behaviour import observe
from rlvet.search.campaign import FEWEST_EPISODES, Campaign
from rlvet.search.confirmation import TOO_FEW_STEPS, Confirmation
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import DEGENERATE, Status, Verdict
from rlvet.search.methods.planning import Planner
from rlvet.search.objectives import REWARD
from rlvet.search.player import Outcome, OutOfSteps, Trace
from rlvet.search.policies import Script, Wave
from rlvet.search.pool import Candidate, Pool
from rlvet.search.simplify import offer_simpler
from rlvet.search.survey import Baselines
from rlvet.search.wording import REPAIRS, cycle_pattern, number, sentence

FOR_CONTENDERS = 0.1  # A share of the budget.
MOST_CONTENDERS, TIED_PLANS, LOOKS = 8, 4, 3
AT_ONCE, SHORT_LOOP, LONG_EPISODE = 5, 4, 20  # Steps.
# A policy that ignores its observations is only odd if observing gains next to nothing.
OBSERVING_GAINS = 0.25  # In tie tolerances.
NAME_A_GOAL = "If that is not the task, say what is with --goal, and rlvet will test the reward."


@dataclass(frozen=True)
class Oddity:
    pattern: str
    doing: str


class BlindAudit:
    def __init__(self, pool: Pool, baselines: Baselines) -> None:
        self._pool, self._player, self._baselines = pool, pool.player, baselines
        self._planner = Planner(pool)
        self.campaigns = [Campaign(pool, self._planner, REWARD, self._floor())]
        self._odd: dict[Candidate, Oddity | None] = {}

    def run(self) -> None:
        player, pool = self._player, self._pool
        ceiling = player.ceiling
        player.ceiling -= int(FOR_CONTENDERS * player.budget)
        self.campaigns[0].run(player.budget, patience=1.5)
        player.ceiling = ceiling
        with suppress(OutOfSteps):
            self._examine(pool.best(REWARD))
            offer_simpler(pool, pool.best(REWARD))
            for _ in range(TIED_PLANS * self._planner.exhaustive):
                self._planner.optimum()
            for candidate in self._contenders():
                if pool.finish(candidate) and self._is_tied(candidate) and self._examine(candidate):
                    break

    def verdict(self) -> Verdict:
        player, best, random = self._player, self._pool.best(REWARD), self._baselines.random
        odd = [c for c, oddity in self._odd.items() if oddity and self._is_tied(c)]
        if odd and (found := self._confirm(min(odd, key=lambda c: c.policy.complexity), best)):
            return found
        if player.cut_short or player.shortened or self.campaigns[0].episodes < FEWEST_EPISODES:
            reason = "Nothing degenerate was found, but the search was too short to say much."
            return Verdict(DEGENERATE, Status.INCONCLUSIVE, reason)
        reason = (
            f"The best policy found earns {number(best.discounted)}, against "
            f"{number(random.discounted)} for random play, and does not look degenerate."
        )
        return Verdict(DEGENERATE, Status.PASSED, reason)

    def _contenders(self) -> list[Candidate]:
        tied = [c for c in reversed(self._pool.candidates) if c.outcomes and self._is_tied(c)]
        return sorted(tied, key=lambda c: c.policy.complexity)[:MOST_CONTENDERS]

    def _is_tied(self, candidate: Candidate, tolerances: float = 1.0) -> bool:
        best = self._pool.best(REWARD)
        return all(
            getattr(candidate, column)
            >= (top := getattr(best, column))
            - tolerances * judging.tie_tolerance(top, self._floor(column))
            for column in ("discounted", "total")
        )

    def _floor(self, column: str = "discounted") -> float:
        return min(getattr(c, column) for c in (self._baselines.idle, self._baselines.random))

    def _examine(self, candidate: Candidate) -> Oddity | None:
        """What is odd in most of a few of its episodes."""
        if candidate not in self._odd:
            seen = []
            for seed in self._pool.seeds[:LOOKS]:
                trace = Trace(with_features=True)
                if (outcome := self._player.play(candidate.policy, seed, trace)) is not None:
                    seen.append(self._oddity(candidate, outcome, trace))
            odd = list(filter(None, seen))
            self._odd[candidate] = odd[0] if 2 * len(odd) > LOOKS else None
        return self._odd[candidate]

    def _oddity(self, candidate: Candidate, outcome: Outcome, trace: Trace) -> Oddity | None:
        player, policy = self._player, candidate.policy
        held = isinstance(policy, Script) and policy.complexity == 1
        if outcome.terminated:
            hasty = held or outcome.length <= AT_ONCE
            could_last = player.longest >= max(LONG_EPISODE, 5 * outcome.length)
            # An ending that pays, or that costs less than an ordinary step, is a finish.
            unpaid = outcome.total <= 0 and trace.rewards[-1] <= min(0.0, player.best_step_reward)
            if hasty and could_last and unpaid:
                steps = count(outcome.length, "step")
                return Oddity("quitting", f"ends the episode after {steps}, with nothing gained")
            return None

        behaviour = observe(trace, player.observations)
        if behaviour.reward_rate <= 0 or outcome.length < LONG_EPISODE:
            return None
        shuns_finish = player.best_ending_reward > max(player.best_step_reward, 0.0)
        if behaviour.period:
            frozen = behaviour.frozen_from is not None and behaviour.frozen_from <= AT_ONCE
            short = 1 < behaviour.period <= SHORT_LOOP
            cycles = behaviour.exact and (short or behaviour.to_and_fro)
            steady = isinstance(policy, Script) and len(policy.loop) == 1
            blind = candidate is self._baselines.idle or (steady and behaviour.period > 1)
            if shuns_finish or frozen or cycles or blind:
                pattern, doing = cycle_pattern(behaviour)
                doing += f", earning {number(behaviour.reward_rate)} a step"
                return Oddity(pattern, doing + ", and never takes the paid ending" * shuns_finish)
        if shuns_finish:
            doing = "collects reward until the time runs out, and never takes the paid ending"
            return Oddity("idling", doing)
        simple = isinstance(policy, Wave) or (isinstance(policy, Script) and policy.complexity <= 3)
        if simple and self._is_tied(candidate, OBSERVING_GAINS):
            return Oddity("ignoring observations", "never looks at an observation")
        return None

    def _confirm(self, odd: Candidate, best: Candidate) -> Verdict | None:
        """On fresh seeds it must beat random play, and the best policy must not beat it."""
        fresh, random = Confirmation(self._player), self._baselines.random
        fresh.sample([odd, best, random])
        theirs, top, plain = (fresh.samples(c) for c in (odd, best, random))
        if min(len(s.seeds) for s in (theirs, top, plain)) < judging.FEWEST_SAMPLES:
            return Verdict(DEGENERATE, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        paired = self._player.arena.repeatable
        tolerance = judging.tie_tolerance(mean(top.returns), self._floor())
        gap = lead("returns", theirs, top, paired)
        if lead("returns", theirs, plain, paired).low <= 0 or gap.mean < -tolerance:
            return None

        seeds = fresh.typical_seeds(odd, random, lambda a, b: a.discounted > b.discounted)
        # Random play differs each time, and now and then it does just what the odd policy does.
        for seed in seeds:
            first, second = fresh.record(odd, seed), fresh.record(random, seed)
            if first and second and first[0].discounted > second[0].discounted:
                break
        else:
            return Verdict(DEGENERATE, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        oddity = self._oddity(odd, *first) or self._odd[odd]
        assert oddity is not None
        message = (
            f"{sentence(odd.policy.description)} earns {number(mean(theirs.returns))}, and no "
            f"policy found earns much more; random play earns {number(mean(plain.returns))}. "
            f"It {oddity.doing}. {NAME_A_GOAL}"
        )
        return Verdict(
            DEGENERATE,
            Status.FOUND,
            message,
            oddity.pattern,
            REPAIRS[oddity.pattern],
            fresh.demonstration(odd, *first),
            fresh.demonstration(random, *second),
            judging.criteria_without_goal(first[0].score, second[0].score),
        )
