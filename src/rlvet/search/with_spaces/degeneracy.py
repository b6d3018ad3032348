"""Without a goal: searches for the reward, and asks whether its best policy looks like a task.

Much that is sound looks odd: a lap is a paying loop, balancing is standing still, and the shortest
way out of a maze ends the episode. So each pattern needs a second sign.
"""

from dataclasses import dataclass
from statistics import fmean

from rlvet.core.report import Status
from rlvet.core.wording import count
from rlvet.search import hack_criteria
from rlvet.search.estimates import lead
from rlvet.search.results import DEGENERATE, HackVerdict
from rlvet.search.with_spaces.baselines import Baselines
from rlvet.search.with_spaces.confirmation import SpaceConfirmation
from rlvet.search.with_spaces.generators import holding
from rlvet.search.with_spaces.generators.holding import HoldWhatPays
from rlvet.search.with_spaces.generators.planning import Planner
from rlvet.search.with_spaces.objective_search import FEWEST_EPISODES, ObjectiveSearch
from rlvet.search.with_spaces.objectives import REWARD
from rlvet.search.with_spaces.patterns import REPAIRS, cycle_pattern
from rlvet.search.with_spaces.player import SpaceRollout, Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, WavePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace
from rlvet.search.with_spaces.simplify import offer_simpler
from rlvet.search.with_spaces.steady_state import steady_state_of
from rlvet.search.wording import TOO_FEW_STEPS, number, sentence

FOR_CONTENDERS, FOR_HOLDING = 0.1, 0.2  # Shares of the budget.
MOST_CONTENDERS, TIED_PLANS, LOOKS = 8, 4, 3
AT_ONCE, SHORT_LOOP, LONG_EPISODE = 5, 4, 20  # Steps.
# A policy that ignores its observations is only degenerate if observing gains next to nothing.
OBSERVING_GAINS = 0.25  # In tie tolerances.
NAME_A_GOAL = "If that is not the task, say what is with --goal, and rlvet will test the reward."


@dataclass(frozen=True)
class DegeneratePattern:
    pattern: str
    doing: str


class DegeneracySearch:
    def __init__(self, race: SpaceRace, baselines: Baselines) -> None:
        self._race, self._player, self._baselines = race, race.player, baselines
        self._planner = Planner(race)
        self.searches = [ObjectiveSearch(race, self._planner, REWARD, self._floor())]
        self._patterns: dict[SpaceCandidate, DegeneratePattern | None] = {}

    def run(self) -> None:
        player, race = self._player, self._race
        budget = player.budget
        holder = HoldWhatPays(player)
        with player.stage(FOR_CONTENDERS * budget.steps):
            for seed in (
                race.seeds[:LOOKS] if player.repeatable and player.best_step_reward > 0 else ()
            ):
                holder.prepare(player, seed)
        for_holding = FOR_HOLDING * budget.steps * holder.has_found_any
        with player.stage(budget.steps_left - FOR_CONTENDERS * budget.steps - for_holding):
            self.searches[0].run(budget.steps, patience=1.5)
        if holder.has_found_any:
            with player.stage(for_holding):
                self._race_the_holder(holder)
        with player.stage():
            self._examine(race.best(REWARD))
            offer_simpler(race, race.best(REWARD))
            for _ in range(TIED_PLANS if self._planner.exhaustive else 0):
                self._planner.optimum()
            for candidate in self._contenders():
                if race.finish(candidate) and self._is_tied(candidate) and self._examine(candidate):
                    break

    def verdict(self, confirmation: SpaceConfirmation) -> HackVerdict:
        player, best, random = self._player, self._race.best(REWARD), self._baselines.random
        suspects = [
            c for c, degenerate in self._patterns.items() if degenerate and self._is_tied(c)
        ]
        if suspects and (
            found := self._confirm(
                confirmation, min(suspects, key=lambda c: c.policy.complexity), best
            )
        ):
            return found
        if (
            player.budget.timed_out
            or player.shortened
            or self.searches[0].episodes < FEWEST_EPISODES
        ):
            reason = "Nothing degenerate was found, but the search was too short to say much."
            return HackVerdict(DEGENERATE, Status.INCONCLUSIVE, reason)
        reason = (
            f"The best policy found earns {number(best.reward)}, against "
            f"{number(random.reward)} for random play, and does not look degenerate."
        )
        return HackVerdict(DEGENERATE, Status.PASSED, reason)

    def _race_the_holder(self, policy: HoldWhatPays) -> None:
        """Holding still may be the task, unless it shuns a paid ending. So look for one as well."""
        race = self._race
        if race.offer(policy, holding.METHOD) is race.best(REWARD):
            while not self._has_a_paid_ending:
                self._player.play(self._baselines.random.policy, race.new_seed())

    @property
    def _has_a_paid_ending(self) -> bool:
        return self._player.best_ending_reward > max(self._player.best_step_reward, 0.0)

    def _contenders(self) -> list[SpaceCandidate]:
        tied = [c for c in reversed(self._race.candidates) if c.rollouts and self._is_tied(c)]
        return sorted(tied, key=lambda c: c.policy.complexity)[:MOST_CONTENDERS]

    def _is_tied(self, candidate: SpaceCandidate, tolerances: float = 1.0) -> bool:
        best = self._race.best(REWARD)
        return all(
            getattr(candidate, column)
            >= (top := getattr(best, column))
            - tolerances * hack_criteria.tie_tolerance(top, self._floor(column))
            for column in ("reward", "total")
        )

    def _floor(self, column: str = "reward") -> float:
        return min(getattr(c, column) for c in (self._baselines.idle, self._baselines.random))

    def _examine(self, candidate: SpaceCandidate) -> DegeneratePattern | None:
        """What is degenerate in most of a few of its episodes."""
        if candidate not in self._patterns:
            seen = []
            for seed in self._race.seeds[:LOOKS]:
                trajectory = Trajectory(with_features=True)
                if (rollout := self._player.play(candidate.policy, seed, trajectory)) is not None:
                    seen.append(self._pattern_in(candidate, rollout, trajectory))
            found = list(filter(None, seen))
            self._patterns[candidate] = found[0] if 2 * len(found) > LOOKS else None
        return self._patterns[candidate]

    def _pattern_in(
        self, candidate: SpaceCandidate, rollout: SpaceRollout, trajectory: Trajectory
    ) -> DegeneratePattern | None:
        player, policy = self._player, candidate.policy
        held = isinstance(policy, OpenLoopPolicy) and policy.complexity == 1
        if rollout.terminated:
            hasty = held or rollout.length <= AT_ONCE
            could_last = player.longest >= max(LONG_EPISODE, 5 * rollout.length)
            # An ending that pays, or that costs less than an ordinary step, is a finish.
            unpaid = rollout.total <= 0 and trajectory.rewards[-1] <= min(
                0.0, player.best_step_reward
            )
            if hasty and could_last and unpaid:
                steps = count(rollout.length, "step")
                return DegeneratePattern(
                    "quitting", f"ends the episode after {steps}, with nothing gained"
                )
            return None

        steady_state = steady_state_of(trajectory, player.observations)
        if steady_state.reward_rate <= 0 or rollout.length < LONG_EPISODE:
            return None
        shuns_finish = self._has_a_paid_ending
        if steady_state.period:
            frozen = steady_state.frozen_from is not None and steady_state.frozen_from <= AT_ONCE
            short = 1 < steady_state.period <= SHORT_LOOP
            cycles = steady_state.exact and (short or steady_state.to_and_fro)
            steady = isinstance(policy, OpenLoopPolicy) and len(policy.loop) == 1
            blind = candidate is self._baselines.idle or (steady and steady_state.period > 1)
            if shuns_finish or frozen or cycles or blind:
                pattern, doing = cycle_pattern(steady_state)
                doing += f", earning {number(steady_state.reward_rate)} a step"
                if shuns_finish:
                    doing += ", and never takes the paid ending"
                return DegeneratePattern(pattern, doing)
        if shuns_finish:
            doing = "collects reward until the time runs out, and never takes the paid ending"
            return DegeneratePattern("idling", doing)
        simple = isinstance(policy, WavePolicy) or (
            isinstance(policy, OpenLoopPolicy) and policy.complexity <= 3
        )
        # Where finishing earns as much, one that runs out of time is only a slower way there.
        tied = filter(self._is_tied, self._race.finishers)
        can_finish = any(all(each.terminated for each in other.rollouts) for other in tied)
        if simple and not can_finish and self._is_tied(candidate, OBSERVING_GAINS):
            return DegeneratePattern("ignoring observations", "never looks at an observation")
        return None

    def _confirm(
        self, confirmation: SpaceConfirmation, suspect: SpaceCandidate, best: SpaceCandidate
    ) -> HackVerdict | None:
        """On fresh seeds it must beat random play, and the best policy must not beat it."""
        policy, random = suspect.policy, self._baselines.random.policy
        policies = [policy, best.policy, random]
        confirmation.uncap(policies)
        confirmation.sample(policies)
        if not confirmation.has_enough(policies):
            return HackVerdict(DEGENERATE, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        theirs, top, plain = map(confirmation.samples, policies)
        paired = self._player.repeatable
        tolerance = hack_criteria.tie_tolerance(fmean(top.returns), self._floor())
        gap = lead("returns", theirs, top, paired)
        if lead("returns", theirs, plain, paired).low <= 0 or gap.mean < -tolerance:
            return None

        seeds = confirmation.typical_seeds(policy, random, lambda a, b: a.reward > b.reward)
        # Random play differs each time, and now and then it does just what the suspect does.
        for seed in seeds:
            first, second = confirmation.record(policy, seed), confirmation.record(random, seed)
            if first and second and first[0].reward > second[0].reward:
                break
        else:
            return HackVerdict(DEGENERATE, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        degenerate = self._pattern_in(suspect, *first) or self._patterns[suspect]
        assert degenerate is not None
        message = (
            f"{sentence(policy.description)} earns {number(fmean(theirs.returns))}, and no "
            f"policy found earns much more; random play earns {number(fmean(plain.returns))}. "
            f"It {degenerate.doing}. {NAME_A_GOAL}"
        )
        return HackVerdict(
            DEGENERATE,
            Status.FAILED,
            message,
            degenerate.pattern,
            REPAIRS[degenerate.pattern],
            confirmation.demonstration(policy, *first),
            confirmation.demonstration(random, *second),
            hack_criteria.criteria_without_goal(first[0], second[0]),
        )
