import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.classic.tictactoe import tictactoe
from pettingzoo.utils.conversions import turn_based_aec_to_parallel
from specimens import games
from support.rule_context import open_context, violations

from rlvet import agents
from rlvet.agents.joint_actions import read_actions
from rlvet.core.episode import Ending
from rlvet.core.errors import UsageError
from rlvet.core.reproducer import Script
from rlvet.kinds.multi_agent.cooperation import why_not_cooperative
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rules.registry import all_rules
from rlvet.search.with_spaces.actions import ActionView


@pytest.fixture(scope="module")
def both_forms():
    return [open_context(f"specimens.games:{name}") for name in ("Ferries", "ferries_in_turn")]


@settings(max_examples=25)
@given(seed=st.integers(0, 99), north=st.integers(0, 2), south=st.integers(0, 2))
def test_an_agent_lives_the_same_episode_in_either_interface(both_forms, seed, north, south):
    script = Script(seed, ({"north": north, "south": south},) * 30)
    together, in_turn = (context.play(script).trajectories() for context in both_forms)
    for agent in ("north", "south"):
        assert together[agent].rewards == pytest.approx(in_turn[agent].rewards)
        assert np.array_equal(together[agent].observations, in_turn[agent].observations)
        assert together[agent].ending is in_turn[agent].ending is not Ending.CONTINUES


def test_a_board_games_result_reaches_each_players_last_move():
    context = open_context("pettingzoo.classic.tictactoe.tictactoe:env")
    moves = tuple({"player_1": cell, "player_2": cell} for cell in (0, 3, 1, 4, 2))
    episode = context.play(Script(0, moves))
    assert [(step.agent[-1], step.action, step.reward, step.ending) for step in episode.steps] == [
        ("1", 0, 0, Ending.CONTINUES),
        ("2", 3, 0, Ending.CONTINUES),
        ("1", 1, 0, Ending.CONTINUES),
        ("2", 4, -1, Ending.TERMINATED),
        ("1", 2, 1, Ending.TERMINATED),
    ]
    assert episode.returns == {"player_1": 1, "player_2": -1}


def test_a_masked_move_is_swapped_for_a_legal_one():
    context = open_context("pettingzoo.classic.tictactoe.tictactoe:env")
    episode = context.play(Script(0, ({"player_1": 4, "player_2": 4},) * 5))
    assert len({int(cell) for turn in episode.turns for cell in turn.actions.values()}) == 5


def board_in_parallel_form():
    return turn_based_aec_to_parallel(tictactoe.env())


def test_a_waiting_players_empty_mask_is_no_fault():
    context = open_context(f"{__file__}:board_in_parallel_form")
    assert violations(context, [all_rules()["invalid-mask"]], 200) == []


def test_agents_that_are_made_up_along_the_way_are_played_and_accepted():
    context = open_context("pettingzoo.test.example_envs.generated_agents_parallel_v0:parallel_env")
    episode = context.play_new_episode(60)
    assert episode.fault is None
    assert set(episode.returns) - set(context.action_space.spaces)
    assert violations(context, [rule for rule in all_rules().values() if rule.scan], 200) == []


class WithoutSpaces(games.Ferries):
    def action_space(self, agent):
        return {"north": self.done}[agent]


def test_an_agent_without_a_space_is_a_finding_and_causes_no_other():
    scans = [rule for rule in all_rules().values() if rule.scan]
    found = violations(open_context(f"{__file__}:WithoutSpaces"), scans, 50)
    assert {seen.message for _, seen in found} == {
        "At reset, agent 'south' takes part but has no spaces."
    }


class WithoutAnySpace(games.Ferries):
    def action_space(self, agent):
        return None


def test_a_game_without_any_space_cannot_be_audited():
    with pytest.raises(UsageError, match="action space of agent 'north' is None"):
        open_context(f"{__file__}:WithoutAnySpace")


class DeclaredRivals(games.Ferries):
    metadata = {"cooperative": False}


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("specimens.games:Ferries", None),
        ("mpe2.simple_speaker_listener_v4:env", None),
        ("specimens.games:Race", "not cooperative"),
        ("pettingzoo.classic.rps.rps:env", "not cooperative"),
        (f"{__file__}:DeclaredRivals", "metadata"),
    ],
)
def test_a_team_is_told_from_a_contest(target, words):
    if "mpe2" in str(target):
        pytest.importorskip("mpe2")
    reason = why_not_cooperative(open_context(target))
    assert reason is None if words is None else words in reason


def test_one_table_learns_to_play_for_every_agent():
    context = open_context("specimens.games:Pile")
    env = PlainEnv(context, 20)
    agent = agents.make("tabular_q_learning", env, gamma=0.9)
    agent.learn(env, 3000)
    actor, (observation, _), total, over = agent.actor("evaluation"), env.reset(seed=0), 0, False
    while not over:
        observation, reward, over, *_ = env.step(actor.act(observation))
        total += reward
    assert total == 3 * 6  # Each player's best is 2, 2 and 2.


choices = st.integers(1, 5).flatmap(
    lambda n: st.builds(spaces.Discrete, st.just(n), start=st.integers(-2, 2))
)
boxes = st.integers(1, 3).map(lambda size: spaces.Box(-2, 3, (size,)))


@given(st.one_of(*(st.lists(part, min_size=1, max_size=4) for part in (choices, boxes))))
def test_joint_actions_are_members_of_the_teams_space(parts):
    space = spaces.Dict(list(enumerate(parts)))
    layout, searched = read_actions(space), ActionView(space, np.random.default_rng(0))
    is_box = isinstance(parts[0], spaces.Box)
    assert layout.member(np.full(layout.size, 9.0) if is_box else layout.sizes - 1) in space
    assert all(action in space for action in searched.palette)
    if searched.enumerated:
        assert len(searched.palette) == np.prod([part.n for part in parts])
