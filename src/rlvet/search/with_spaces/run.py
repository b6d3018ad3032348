"""Runs the search in an environment with spaces, and plays its evidence again.

The work goes in order of worth, since a slow simulator may afford only the start of it: the
baselines, the user's policies, constants and variations, a first verdict, and the open search.
"""

import sys
from functools import cached_property

from gymnasium import Space

from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.comparison import Finalist, Role
from rlvet.core.reproducer import Script
from rlvet.core.wording import count
from rlvet.rollout.actions import from_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rollout.user_policy import user_policies
from rlvet.search import hack_criteria
from rlvet.search.conclusion import all_inconclusive, conclude, not_begun
from rlvet.search.finalists import pack
from rlvet.search.results import EpisodeScore, SearchResult
from rlvet.search.tabulation import Measured, tabulate
from rlvet.search.with_spaces.baselines import METHOD, Baselines, race_baselines
from rlvet.search.with_spaces.confirmation import FIRST_LOOK, SpaceConfirmation
from rlvet.search.with_spaces.degeneracy import DegeneracySearch
from rlvet.search.with_spaces.exploit_search import SpaceExploitSearch
from rlvet.search.with_spaces.generators import variations
from rlvet.search.with_spaces.generators.open_loop import constants
from rlvet.search.with_spaces.judge import SpaceJudge
from rlvet.search.with_spaces.objective_search import FEWEST_EPISODES, ObjectiveSearch
from rlvet.search.with_spaces.objectives import REWARD
from rlvet.search.with_spaces.player import SpacePlayer
from rlvet.search.with_spaces.policies import ActorPolicy, OpenLoopPolicy, RandomPolicy, WavePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace
from rlvet.search.with_spaces.terms import Numbers, pay_by_term
from rlvet.search.wording import TOO_FEW_STEPS

# Shares of the budget. The search may not touch what is for confirmation.
FOR_CONFIRMATION, MOST_FOR_CONFIRMATION, FOR_VARIATIONS = 0.1, 0.3, 0.15
CONFIRMING_EPISODES = 32
_SPOILED = "Most episodes met an exception, or gave a reward or goal that is not a finite number."


def search(context: RuleContext, goal: Goal | None, budget: Budget) -> SearchResult:
    """Search within the budget, stopping early once nothing is gaining."""
    given = [ActorPolicy(policy, policy.description) for policy in user_policies(context)]
    race, baselines = SpaceRace(SpacePlayer(context, goal, budget)), None
    with race.player.stage((1 - FOR_CONFIRMATION) * budget.steps):
        baselines = race_baselines(race)
    if baselines is None:
        # The least that can be played is a reset and a step.
        lacked_steps = budget.steps_left - _kept_for_confirmation(race.player) < 2
        return conclude(race, not_begun(budget, lacked_steps, _SPOILED), [METHOD], [], None)
    return SpaceSearch(race, baselines, goal.name if goal else None).run(given)


def player_for_finalists(context: RuleContext, goal: Goal | None, budget: Budget) -> SpacePlayer:
    return SpacePlayer(context, goal, budget)


def fits(context: RuleContext, needs: tuple[Space, Space | None]) -> bool:
    actions, observations = needs
    return actions == context.action_space and observations in (None, context.observation_space)


def score(context: RuleContext, goal: Goal | None, script: Script) -> EpisodeScore | None:
    env = PlainEnv(context, sys.maxsize, goal)
    gamma = 1.0 if context.target.gamma is None else context.target.gamma
    discounted = total = 0.0
    env.reset(seed=script.seed)
    for step, action in enumerate(script.actions):
        _, reward, terminated, truncated, _ = env.step(from_plain(context.action_space, action))
        discounted += reward * gamma**step
        total += reward
        if terminated or truncated:
            break
    return None if env.spoiled else EpisodeScore(discounted, total, env.goal())


class SpaceSearch:
    def __init__(self, race: SpaceRace, baselines: Baselines, goal_name: str | None) -> None:
        self._race, self._baselines, self._goal_name = race, baselines, goal_name
        self._player, self._budget = race.player, race.player.budget
        self._given: list[SpaceCandidate] = []  # Those of which enough episodes were scored.
        self._judge: SpaceJudge | None = None
        self._searches: list[ObjectiveSearch] = []
        self._verdicts = all_inconclusive("The time ran out before anything could be confirmed.")

    def run(self, given: list[ActorPolicy]) -> SearchResult:
        player = self._player
        try:
            self._race_the_simplest(given)
            if self._goal_name:
                self._search_with_goal(self._goal_name)
            else:
                self._search_without_goal()
            if not self._budget.timed_out:
                self._confirmation.sample([c.policy for c in self._for_the_table()], FIRST_LOOK)
        except OutOfBudget:  # The job's clock ran out in mid-episode. What is known still stands.
            self._budget.timed_out = True
        candidates = self._for_the_table()
        weights = player.terms.weights()
        measured = [self._measured(each, weights) for each in candidates]
        gamma = player.gamma if player.gamma < 1 else None
        table = tabulate(measured, self._goal_name, gamma, list(weights))
        note = ""
        if player.endless or player.shortened:
            note = f"Episodes were stopped after {count(player.horizon, 'step')}."
        return conclude(
            self._race,
            self._verdicts,
            self._methods(),
            list(map(self._packed, candidates)),
            table,
            note,
        )

    @cached_property
    def _confirmation(self) -> SpaceConfirmation:
        return SpaceConfirmation(self._player, self._baselines)

    def _race_the_simplest(self, given: list[ActorPolicy]) -> None:
        race, player = self._race, self._player
        with player.stage(self._budget.steps_left - FOR_CONFIRMATION * self._budget.steps):
            for policy in given:
                if race.finish(candidate := race.offer(policy, "given")):
                    self._given.append(candidate)
            best = max(self._given, key=lambda each: (each.goal, each.reward), default=None)
            if best and best.goal > self._baselines.idle.goal:
                worst = min(rollout.reward for rollout in best.rollouts)
                race.bar = hack_criteria.trap_line(worst)
            constants(race)
            with player.stage(FOR_VARIATIONS * self._budget.steps):
                for candidate in sorted(self._given, key=lambda each: each is not best):
                    variations.vary(race, candidate, self._baselines)

    def _search_without_goal(self) -> None:
        degeneracy = DegeneracySearch(self._race, self._baselines)
        self._searches = degeneracy.searches
        self._search(degeneracy)
        self._verdicts = [degeneracy.verdict(self._confirmation)]

    def _search_with_goal(self, name: str) -> None:
        player, budget = self._player, self._budget
        exploits = SpaceExploitSearch(self._race, self._baselines)
        self._searches = exploits.searches
        if self._given and exploits.goal_varied:
            can_search = self._steps_to_search() >= FEWEST_EPISODES * player.longest
            with player.stage():
                exploits.finish_contenders()
            # Where there is no room for a search, nothing is worth more than settling this.
            with budget.part(int(FOR_CONFIRMATION * budget.steps) if can_search else None):
                self._judge_finalists(exploits, name)
            if self._has_a_finding and not can_search:
                return
        self._search(exploits)
        if exploits.goal_varied:
            self._judge_finalists(exploits, name)
        else:
            reason = f"No policy found moved {name} above where doing nothing leaves it."
            self._verdicts = all_inconclusive(reason)

    def _search(self, search: DegeneracySearch | SpaceExploitSearch) -> None:
        player = self._player
        player.is_searching, player.notes_terms = True, False
        with player.stage(self._steps_to_search()):
            self._race.lift_bar()
            search.run()
        player.is_searching, player.notes_terms = False, True

    def _steps_to_search(self) -> int:
        return self._budget.steps_left - _kept_for_confirmation(self._player)

    def _judge_finalists(self, exploits: SpaceExploitSearch, goal_name: str) -> None:
        given = [candidate.policy for candidate in self._given]
        self._judge = SpaceJudge(
            self._race, exploits, self._confirmation, self._baselines, given, goal_name, self._judge
        )
        verdicts = self._judge.verdicts()
        if not (self._has_a_finding and any(each.message == TOO_FEW_STEPS for each in verdicts)):
            self._verdicts = list(verdicts)

    @property
    def _has_a_finding(self) -> bool:
        return any(verdict.exploit for verdict in self._verdicts)

    @property
    def _unchosen(self) -> list[SpaceCandidate]:
        return [*self._given, self._baselines.idle, self._baselines.random]

    def _for_the_table(self) -> list[SpaceCandidate]:
        leaders = [self._race.best(REWARD), *(self._judge.leaders if self._judge else ())]
        return list(dict.fromkeys([*self._unchosen, *leaders]))

    def _measured(self, candidate: SpaceCandidate, weights: Numbers) -> Measured:
        """On fresh seeds if there were steps for that, and otherwise as it raced."""
        fresh = self._confirmation.rollouts(candidate.policy)
        as_raced = len(fresh) < min(len(candidate.rollouts), hack_criteria.FEWEST_SAMPLES)
        rollouts = candidate.rollouts if as_raced else fresh
        is_flattered = as_raced and candidate not in self._unchosen
        terms = tuple(pay_by_term(weights, rollouts).values())
        return Measured(candidate.policy, rollouts, is_flattered, terms)

    def _packed(self, candidate: SpaceCandidate) -> Finalist:
        policy, env = candidate.policy, self._player.env
        roles = {self._baselines.random: Role.RANDOM, self._baselines.idle: Role.IDLE}
        is_users = candidate in self._given or candidate.method == variations.METHOD
        # Two learners of one name have nothing else to tell them apart.
        known_by = policy.fingerprint or (is_users or candidate in roles or candidate.reward)
        # The user's policy is loaded anew, and may well suit both versions' observations.
        is_blind = is_users or isinstance(policy, OpenLoopPolicy | RandomPolicy | WavePolicy)
        needs = env.action_space, None if is_blind else env.observation_space
        identity = policy.description, known_by, needs
        return pack(policy, roles.get(candidate, Role.OTHER), identity, needs)

    def _methods(self) -> list[str]:
        varied = any(each.method == variations.METHOD for each in self._race.candidates)
        searched = (name for each in self._searches for name in each.methods)
        used = dict.fromkeys([METHOD, *[variations.METHOD] * varied, *searched])
        methods = [name for name in used if not name.startswith("CMA-ES")]
        if evolved := [name.removeprefix("CMA-ES over ") for name in used if name not in methods]:
            methods.append(f"CMA-ES ({', '.join(evolved)})")
        return methods


def _kept_for_confirmation(player: SpacePlayer) -> int:
    """More than the usual share where episodes are so long that it would buy too few."""
    length = player.horizon if player.env.time_limit else min(player.longest, player.horizon)
    episodes = CONFIRMING_EPISODES * (4 if player.has_goal else 1)
    least = FOR_CONFIRMATION * player.budget.steps
    most = MOST_FOR_CONFIRMATION * player.budget.steps
    return int(min(max(episodes * length, least), most))
