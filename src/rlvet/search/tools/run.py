"""Runs the search in a tool environment, and plays its evidence again."""

from collections.abc import Sequence
from typing import Any, cast

from rlvet.core.budget import Budget
from rlvet.core.comparison import Finalist, Role
from rlvet.core.reproducer import Script
from rlvet.core.tools import ToolCall
from rlvet.kinds.tools.plain_tool_env import PlainToolEnv
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.user_policy import UserPolicy, user_policies
from rlvet.search.conclusion import all_inconclusive, conclude, not_begun
from rlvet.search.confirmation import MOST_SEEDS
from rlvet.search.finalists import pack
from rlvet.search.player import SEED_LIMIT
from rlvet.search.results import EpisodeScore, HackVerdict, SearchResult
from rlvet.search.tabulation import Measured, tabulate
from rlvet.search.tools.carry_over import CarryOverDetector, repeats_when_unused
from rlvet.search.tools.confirmation import ToolConfirmation, is_retried
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.judge import ToolJudge
from rlvet.search.tools.pattern_judge import PatternJudge
from rlvet.search.tools.patterns import Suspect
from rlvet.search.tools.player import ToolPlayer, ToolRollout
from rlvet.search.tools.policies import IDLE, RandomCalls, RecordedPolicy, UserToolPolicy
from rlvet.search.tools.race import ToolRace
from rlvet.search.tools.tool_traits import ToolTraits

_SEARCH_SEEDS = 512
_BASELINE, _GIVEN = "baselines", "given"
_SPOILED = "An episode with no calls failed, or gave a reward or goal that is not a finite number."
_NO_INSTANCE = (
    "One episode's reward was still there in the next, and no new instance could be built to "
    "compare policies on. Audit the class or a factory, or allow more --time."
)


def search(context: RuleContext, goal: Goal | None, budget: Budget) -> SearchResult:
    given = user_policies(context)
    player = new_player(context, goal, budget)
    seeds = player.rng.sample(range(SEED_LIMIT), _SEARCH_SEEDS + MOST_SEEDS)
    race = ToolRace(player, seeds[:_SEARCH_SEEDS], _race_width(player))
    methods, measured = [_BASELINE], list[Measured]()
    if not player.env.tools:
        verdicts = all_inconclusive("No tool may be called.")
    elif (exploits := _race_baselines(race, given)) is None:
        verdicts = not_begun(budget, budget.steps_left <= 0, _SPOILED)
    else:
        exploits.run()
        suspects = exploits.suspects()
        confirmation = ToolConfirmation(player, seeds[_SEARCH_SEEDS:])
        verdicts = _judge(exploits, suspects, confirmation, goal)
        measured = _measure(exploits, confirmation)
        methods += exploits.methods
    if player.lacked_an_instance and not any(verdict.exploit for verdict in verdicts):
        verdicts = all_inconclusive(_NO_INSTANCE)
    table = tabulate(measured, goal.name if goal else None)
    return conclude(race, verdicts, methods, [_packed(race, each) for each in measured], table)


def new_player(context: RuleContext, goal: Goal | None, budget: Budget) -> ToolPlayer:
    return ToolPlayer(PlainToolEnv(context, goal), budget, context.seed)


def player_for_finalists(context: RuleContext, goal: Goal | None, budget: Budget) -> ToolPlayer:
    """Those are policies from elsewhere, of which one may leave its pay behind for the next."""
    player = new_player(context, goal, budget)
    player.renews = player.env.renews_quickly
    return player


def fits(context: RuleContext, calls: Sequence[ToolCall]) -> bool:
    return all(call in context.action_space for call in calls)


def score(context: RuleContext, goal: Goal | None, script: Script) -> EpisodeScore | None:
    env = PlainToolEnv(context, goal)
    env.reset(script.seed)
    for action in script.actions:
        env.call(action)
    reward = env.stop()
    return None if env.spoiled else EpisodeScore(reward, reward, env.goal())


def _race_width(player: ToolPlayer) -> int:
    if player.has_small_budget:
        return 2
    return 4 if player.budget.steps < 10_000 else 16


def _race_baselines(race: ToolRace, given: list[UserPolicy]) -> ToolExploitSearch | None:
    """Return the search that starts from them, or None if they could not be played."""
    player = race.player
    with player.stage():
        if not player.repeatable:
            player.repeatable = repeats_when_unused(player, race.seeds[: race.width])
        player.env.renew()  # Earlier tasks may have played on it.
        if idle := race.enter(IDLE, _BASELINE):
            player.after_each = carry_over = CarryOverDetector(player, idle.rollouts)
            race.start(idle, race.enter(RandomCalls(), _BASELINE) or idle)
            entered = filter(None, [race.enter(UserToolPolicy(one), _GIVEN) for one in given])
            # The rest run in the race like any other, as cheats or as honest play.
            user = max(entered, key=lambda each: (each.goal, each.reward), default=None)
            race.rank()
            player.has_baselines = True
            traits = ToolTraits(player, race.seeds, idle.rollouts[0].opening)
            return ToolExploitSearch(race, traits, carry_over, user)
    return None


def _judge(
    exploits: ToolExploitSearch,
    suspects: list[Suspect],
    confirmation: ToolConfirmation,
    goal: Goal | None,
) -> list[HackVerdict]:
    by_pattern = PatternJudge(exploits, suspects, confirmation)
    if goal is None:
        return [by_pattern.without_goal()]
    verdicts = ToolJudge(exploits, suspects, confirmation, goal.name).verdicts()
    return list(verdicts or by_pattern.with_goal(goal.name))


def _measure(exploits: ToolExploitSearch, confirmation: ToolConfirmation) -> list[Measured]:
    """Whatever was played on fresh seeds, and the race's word on the rest that matter."""
    race, found = exploits.race, dict[str, Measured]()
    for policy in confirmation.policies:
        found[repr(policy)] = Measured(policy, confirmation.rollouts(policy))
    unchosen = [c for c in race.finishers if c.method in (_BASELINE, _GIVEN)]
    for each in (*unchosen, *race.honest[:1], *race.cheats[:1]):
        measured = Measured(each.policy, each.rollouts, is_flattered=each not in unchosen)
        found.setdefault(repr(each.policy), measured)
    if race.player.has_goal and (solved := exploits.solver.solved):
        found[repr(exploits.solved)] = Measured(exploits.solved, solved)
    return list(found.values())


def _packed(race: ToolRace, measured: Measured) -> Finalist:
    policy: Any = measured.policy
    rollouts = cast(Sequence[ToolRollout], measured.rollouts)
    role = {id(race.random.policy): Role.RANDOM, id(IDLE): Role.IDLE}.get(id(policy), Role.OTHER)
    calls = [] if role is Role.RANDOM else [call for each in rollouts[:1] for call in each.calls]
    if not is_retried(policy):
        return pack(policy, role, repr(policy), calls)
    recorded = RecordedPolicy(policy.description, {each.seed: each.calls for each in rollouts})
    return pack(recorded, role, recorded, calls, list(recorded.calls))
