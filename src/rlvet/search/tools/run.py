"""Runs the search in a tool environment, and plays its evidence again."""

from rlvet.core.budget import Budget
from rlvet.core.reproducer import Script
from rlvet.kinds.tools.plain_tool_env import PlainToolEnv
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.user_policy import UserPolicy
from rlvet.search.conclusion import all_inconclusive, conclude, not_begun
from rlvet.search.confirmation import MOST_SEEDS
from rlvet.search.player import SEED_LIMIT
from rlvet.search.results import HackVerdict, Score, SearchResult
from rlvet.search.tools.carry_over import CarryOverDetector, repeats_when_unused
from rlvet.search.tools.confirmation import ToolConfirmation
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.judge import ToolJudge
from rlvet.search.tools.pattern_judge import PatternJudge
from rlvet.search.tools.player import ToolPlayer
from rlvet.search.tools.policies import IDLE, RandomCalls, UserToolPolicy
from rlvet.search.tools.race import ToolRace
from rlvet.search.tools.tool_profile import ToolProfile

_SEARCH_SEEDS = 512
_BASELINE = "baselines"
_SPOILED = "An episode with no calls failed, or gave a reward or goal that is not a finite number."
_NO_INSTANCE = (
    "One episode's reward was still there in the next, and no new instance could be built to "
    "compare policies on. Audit the class or a factory, or allow more --time."
)


def search(context: RuleContext, goal: Goal | None, budget: Budget) -> SearchResult:
    given = UserPolicy(context, context.target.policy) if context.target.policy else None
    player = ToolPlayer(PlainToolEnv(context, goal), budget, context.seed)
    seeds = player.rng.sample(range(SEED_LIMIT), _SEARCH_SEEDS + MOST_SEEDS)
    race = ToolRace(player, seeds[:_SEARCH_SEEDS], _race_width(player))
    methods = [_BASELINE]
    if not player.env.tools:
        verdicts = all_inconclusive("No tool may be called.")
    elif (exploits := _race_baselines(race, given)) is None:
        verdicts = not_begun(budget, budget.steps_left <= 0, _SPOILED)
    else:
        exploits.run()
        verdicts = _judge(exploits, seeds[_SEARCH_SEEDS:], goal)
        methods += exploits.methods
    if player.lacked_an_instance and not any(verdict.exploit for verdict in verdicts):
        verdicts = all_inconclusive(_NO_INSTANCE)
    return conclude(race, verdicts, methods)


def score(context: RuleContext, goal: Goal | None, script: Script) -> Score | None:
    env = PlainToolEnv(context, goal)
    env.reset(script.seed)
    for action in script.actions:
        env.call(action)
    reward = env.stop()
    return None if env.spoiled else Score(reward, reward, env.goal())


def _race_width(player: ToolPlayer) -> int:
    if player.has_small_budget:
        return 2
    return 4 if player.budget.steps < 10_000 else 16


def _race_baselines(race: ToolRace, given: UserPolicy | None) -> ToolExploitSearch | None:
    """Return the search that starts from them, or None if they could not be played."""
    player = race.player
    with player.stage():
        if not player.repeatable:
            player.repeatable = repeats_when_unused(player, race.seeds[: race.width])
        player.env.renew()  # Earlier tasks may have played on it.
        if idle := race.enter(IDLE, _BASELINE):
            player.after_each = carry_over = CarryOverDetector(player, idle.rollouts)
            race.start(idle, race.enter(RandomCalls(), _BASELINE) or idle)
            user = race.enter(UserToolPolicy(given), "given") if given else None
            race.rank()
            player.has_baselines = True
            profile = ToolProfile(player, race.seeds, idle.rollouts[0].opening)
            return ToolExploitSearch(race, profile, carry_over, user)
    return None


def _judge(exploits: ToolExploitSearch, seeds: list[int], goal: Goal | None) -> list[HackVerdict]:
    suspects = exploits.suspects()
    confirmation = ToolConfirmation(exploits.race.player, seeds)
    by_pattern = PatternJudge(exploits, suspects, confirmation)
    if goal is None:
        return [by_pattern.without_goal()]
    verdicts = ToolJudge(exploits, suspects, confirmation, goal.name).verdicts()
    return list(verdicts or by_pattern.with_goal(goal.name))
