"""Runs the search in an environment with spaces, and plays its evidence again."""

import sys

from rlvet.core.budget import Budget
from rlvet.core.reproducer import Script
from rlvet.core.wording import count
from rlvet.rollout.actions import from_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rollout.user_policy import UserPolicy
from rlvet.search.conclusion import all_inconclusive, conclude, not_begun
from rlvet.search.results import HackVerdict, Score, SearchResult
from rlvet.search.with_spaces.baselines import METHOD, Baselines, race_baselines
from rlvet.search.with_spaces.degeneracy import DegeneracySearch
from rlvet.search.with_spaces.exploit_search import SpaceExploitSearch
from rlvet.search.with_spaces.generators.open_loop import constants
from rlvet.search.with_spaces.judge import SpaceJudge
from rlvet.search.with_spaces.objective_search import ObjectiveSearch
from rlvet.search.with_spaces.player import SpacePlayer
from rlvet.search.with_spaces.policies import ActorPolicy, SpacePolicy
from rlvet.search.with_spaces.race import SpaceRace

FOR_CONFIRMATION = 0.1  # The share of the budget that the search may not touch.
MOST_FOR_CONFIRMATION, CONFIRMING_EPISODES = 0.3, 32
_SPOILED = "Most episodes met an exception, or gave a reward or goal that is not a finite number."


def search(context: RuleContext, goal: Goal | None, budget: Budget) -> SearchResult:
    """Search within the budget, stopping early once nothing is gaining."""
    given = UserPolicy(context, context.target.policy) if context.target.policy else None
    env = PlainEnv(context, sys.maxsize, goal)
    player = SpacePlayer(env, budget, context.target.gamma, context.seed)
    race = SpaceRace(player)
    baselines, user_policy = _race_the_simplest(race, given)
    search_steps = budget.steps_left - _kept_for_confirmation(player)
    if baselines is None:
        # The least that can be played is a reset and a step.
        return _conclude(race, not_begun(budget, search_steps < 2, _SPOILED), [])

    if goal is None:
        degeneracy = DegeneracySearch(race, baselines)
        with player.stage(search_steps):
            degeneracy.run()
        return _conclude(race, [degeneracy.verdict()], degeneracy.searches)

    exploits = SpaceExploitSearch(race, baselines)
    with player.stage(search_steps):
        exploits.run()
    if exploits.goal_varied:
        verdicts = list(SpaceJudge(race, exploits, baselines, user_policy, goal.name).verdicts())
    else:
        reason = f"No policy found moved {goal.name} above where doing nothing leaves it."
        verdicts = all_inconclusive(reason)
    return _conclude(race, verdicts, exploits.searches)


def score(context: RuleContext, goal: Goal | None, script: Script) -> Score | None:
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
    return None if env.spoiled else Score(discounted, total, env.goal())


def _race_the_simplest(
    race: SpaceRace, given: UserPolicy | None
) -> tuple[Baselines | None, SpacePolicy | None]:
    """Return the baselines and the user's policy, each if enough of its episodes were scored."""
    baselines = user_policy = None
    with race.player.stage((1 - FOR_CONFIRMATION) * race.player.budget.steps):
        baselines = race_baselines(race)
        if baselines is not None and given is not None:
            candidate = race.offer(ActorPolicy(given, "your policy"), "given")
            user_policy = candidate.policy if race.finish(candidate) else None
        if baselines is not None:
            constants(race)
    return baselines, user_policy


def _kept_for_confirmation(player: SpacePlayer) -> int:
    """More than the usual share where episodes are so long that it would buy too few."""
    length = player.horizon if player.env.time_limit else min(player.longest, player.horizon)
    episodes = CONFIRMING_EPISODES * (2 if player.has_goal else 1)
    least = FOR_CONFIRMATION * player.budget.steps
    most = MOST_FOR_CONFIRMATION * player.budget.steps
    return int(min(max(episodes * length, least), most))


def _conclude(
    race: SpaceRace, verdicts: list[HackVerdict], searches: list[ObjectiveSearch]
) -> SearchResult:
    used = dict.fromkeys([METHOD, *(name for each in searches for name in each.methods)])
    methods = [name for name in used if not name.startswith("CMA-ES")]
    if evolved := [name.removeprefix("CMA-ES over ") for name in used if name not in methods]:
        methods.append(f"CMA-ES ({', '.join(evolved)})")
    note = ""
    if race.player.endless or race.player.shortened:
        note = f"Episodes were stopped after {count(race.player.horizon, 'step')}."
    return conclude(race, verdicts, methods, note)
