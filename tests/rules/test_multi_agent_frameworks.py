"""An error in the bookkeeping means that the real framework refuses the game, and the reverse."""

import inspect

import pytest
from pettingzoo import ParallelEnv
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import parallel_to_aec
from specimens import games
from support.rule_context import open_context, violations

from rlvet.rules.registry import all_rules

rllib_games = pytest.importorskip("specimens.rllib_games")
PPOConfig = pytest.importorskip("ray.rllib.algorithms.ppo").PPOConfig
MultiAgentEnvRunner = pytest.importorskip(
    "ray.rllib.env.multi_agent_env_runner"
).MultiAgentEnvRunner

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
RULES = [
    rule
    for rule in all_rules().values()
    if rule.scan or rule.name in ("rllib-check", "all-flag-never-set", "env-declaration")
]
RLLIB_GAMES = [
    game
    for game in vars(rllib_games).values()
    if inspect.isclass(game) and issubclass(game, rllib_games.Climbers)
]


def errors_in(game):
    found = violations(open_context(f"{game.__module__}:{game.__name__}"), RULES, 300)
    return {
        rule for rule, seen in found if (seen.severity or all_rules()[rule].severity) == "error"
    }


def rllib_refusal(game, seed):
    """Return what PPO's env runner raises, or None. This does not start Ray."""

    class Seeded(game):
        def __init__(self, config):
            super().__init__(config)
            self.get_action_space(0).seed(seed)

        def step(self, actions):
            if self.time > 100:  # Every game is over long before.
                raise TimeoutError("It is never reset.")
            return super().step(actions)

    config = (
        PPOConfig()
        .environment(Seeded)
        .debugging(seed=seed)
        .rl_module(model_config={"fcnet_hiddens": [4]})
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    )
    try:
        MultiAgentEnvRunner(config=config).sample(num_timesteps=130)
    except Exception as error:
        return error.__cause__ or error
    return None


def pettingzoo_refusal(game, seed):
    """Return what PettingZoo's own tests raise, in either form, or None."""
    env = game()
    for place, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(10 * seed + place)
    try:
        if isinstance(env, ParallelEnv):
            parallel_api_test(env)
            env = parallel_to_aec(env)
        api_test(env)
    except Exception as error:
        return error
    return None


@pytest.mark.parametrize("game", RLLIB_GAMES, ids=lambda game: game.__name__)
def test_an_rllib_game_gets_an_error_exactly_if_the_runner_stops_on_it(game):
    refusal = next(filter(None, (rllib_refusal(game, seed) for seed in (0, 1))), None)
    errors = errors_in(game)
    assert bool(errors) == bool(refusal), (errors, refusal)


@pytest.mark.parametrize(
    "game",
    [
        *(games.Ferries, games.Masked, games.EmptyMask, games.Pile, games.SkipsOnLeaving),
        *(games.Stowaway, games.SlipsAway, games.NoLastLook, games.PaysOnlyMovers),
        *(games.NeverClears, games.FixedRota, games.StaysWhenOut, games.ClearsTheTable),
        games.UsesUpItsRoster,
    ],
    ids=lambda game: game.__name__,
)
def test_a_pettingzoo_game_gets_an_error_exactly_if_its_own_tests_fail(game):
    refusal = next(filter(None, (pettingzoo_refusal(game, seed) for seed in range(5))), None)
    errors = errors_in(game)
    assert bool(errors) == bool(refusal), (errors, refusal)
