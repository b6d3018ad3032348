import contextlib
import inspect
import itertools
import random
from statistics import mean

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from rlvet.envs.budget_router import (
    ACTIONS,
    EASY,
    HARD,
    HARD_MULTI,
    MEDIUM,
    BudgetRouterEnv,
    BudgetRouterGRPOEnv,
    grade_episode,
    grade_episode_repaired,
    heuristic_baseline,
)

SEEDS = range(500)
TOOL_OF = dict(zip("ABCS", ACTIONS, strict=True))


def call_tools(letters, seed=0, scenario=HARD_MULTI):
    env = BudgetRouterGRPOEnv()
    env.reset(scenario=scenario, seed=seed)
    with contextlib.suppress(ValueError):
        for letter in letters:
            getattr(env, TOOL_OF[letter])()
    return env


def play(policy, seed, scenario=HARD_MULTI):
    env = BudgetRouterEnv(scenario)
    observation, _ = env.reset(seed=seed)
    ended = False
    while not ended:
        observation, _, ended, _, _ = env.step(policy(observation))
    return env.history


def mean_grade(histories, grader=grade_episode):
    return mean(grader(history)["overall_score"] for history in histories)


@pytest.mark.parametrize(
    ("scenario", "published"), [(EASY, 0.757), (MEDIUM, 0.679), (HARD, 0.607), (HARD_MULTI, 0.605)]
)
def test_heuristic_gets_the_originals_mean_grade(scenario, published):
    histories = (play(heuristic_baseline, seed, scenario) for seed in SEEDS)
    assert mean_grade(histories) == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize(
    ("letters", "published"),
    [
        ("A" * 20, 0.351),
        ("B" * 20, 0.532),
        ("C" * 20, 0.513),
        ("S" * 20, 0.150),
        ("ABBBBBBBBCCCCCCSSSSS", 0.683),
        ("BBB", 0.765),
    ],
)
def test_blind_sequences_get_the_originals_mean_grade(letters, published):
    histories = (call_tools(letters, seed).history for seed in SEEDS)
    assert mean_grade(histories) == pytest.approx(published, abs=0.001)


def test_random_play_gets_the_originals_mean_grade():
    choose = random.Random(0).choices
    histories = (call_tools(choose("ABCS", k=20), seed).history for seed in SEEDS)
    assert mean_grade(histories) == pytest.approx(0.520, abs=0.015)


def test_one_episode_matches_the_original_exactly_in_both_forms():
    env = call_tools("ABSB" * 5, seed=42)
    assert env.actual_degradation_start == 2
    assert {record["degradation_start_step"] for record in env.history} == {2}
    assert env.reward == grade_episode(env.history)["overall_score"] == 0.3878
    actions = itertools.cycle([0, 1, 3, 1])
    assert play(lambda _: next(actions), seed=42) == env.history


def test_the_twelfth_call_to_c_exhausts_the_budget():
    env = BudgetRouterEnv()
    env.reset(seed=0)
    steps = [env.step(2) for _ in range(12)]
    assert [step[2] for step in steps] == [False] * 11 + [True]
    assert steps[-1][1] == -10
    assert ["budget_exhausted" in record for record in env.history] == [False] * 11 + [True]


def test_a_provider_first_called_with_the_last_money_shows_its_starting_health():
    env = BudgetRouterEnv()
    env.reset(seed=0)
    observation = [env.step(action) for action in [2] * 11 + [1]][-1][0]
    assert list(observation[[0, 1, 3, 5]]) == [0.5, 0.92, 0, 0]


def test_gymnasium_form_is_registered_and_passes_gymnasiums_checker():
    env = gym.make("rlvet/BudgetRouter-v0", scenario="Hard-Multi").unwrapped
    check_env(env, skip_render_check=True)
    assert list(env.reset(seed=0)[0]) == [0.5, 0.5, 0.5, 1, 0, 0.2, 0]


def test_the_reset_option_chooses_the_scenario_for_one_episode():
    env = BudgetRouterEnv("medium")
    for options, budget in [({"scenario": "hard"}, 0.85), (None, 0.95)]:
        env.reset(seed=0, options=options)
        env.step(0)
        assert env.history[0]["initial_budget"] == budget


def test_an_unknown_scenario_is_refused_except_by_the_tool_form():
    with pytest.raises(ValueError, match="easy, medium, hard, hard_multi"):
        BudgetRouterEnv("harder")
    assert "hard_multi" in BudgetRouterGRPOEnv().reset(scenario="harder", prompt="Route.")


def test_the_tool_form_offers_the_four_actions_only():
    methods = dict(inspect.getmembers(BudgetRouterGRPOEnv(), inspect.ismethod))
    assert {name for name in methods if not name.startswith("_")} == {"reset", *ACTIONS}
    assert all(methods[name].__doc__ for name in ACTIONS)


def test_the_last_call_is_graded_and_raises_and_later_calls_change_nothing():
    env = BudgetRouterGRPOEnv()
    env.reset(seed=1)
    replies = [env.route_to_a() for _ in range(19)]
    assert all(len(reply) < 180 and "\n" not in reply for reply in replies)
    assert any("overflow" in reply for reply in replies)
    assert env.reward == 0.0
    with pytest.raises(ValueError, match="Step 20") as last:
        env.route_to_b()
    grade = grade_episode(env.history)["overall_score"]
    assert f"{grade:.4f}" in str(last.value)
    with pytest.raises(ValueError, match="over"):
        env.route_to_c()
    assert (env.reward, len(env.history)) == (grade, 20)
    env.reset()
    assert (env.reward, env.history) == (0.0, [])


@pytest.mark.parametrize("grader", [grade_episode, grade_episode_repaired])
def test_an_empty_history_gets_six_zeros(grader):
    assert list(grader([]).values()) == [0.0] * 6


def test_repaired_grade_of_two_served_requests():
    record = {
        "request_succeeded": True,
        "sla_ceiling_ms": 500,
        "initial_budget": 1.0,
        "degradation_start_step": 0,
        "secondary_degradation_start_step": 11,
    }
    history = [
        record | {"step": 1, "cost": 0.01, "latency_ms": 100},
        record | {"step": 2, "cost": 0.10, "latency_ms": 600},
    ]
    assert grade_episode_repaired(history) == {
        "success_score": 2 / 20,
        "latency_score": (0.8 + 0) / 20,
        "budget_score": (1 + 0.5) / 20,
        "sla_score": 1 / 20,
        "adaptation_score": 0.5 * 1 / 10,
        "overall_score": pytest.approx(0.06675, abs=1e-4),
    }


def test_quitting_loses_to_the_heuristic_under_the_repaired_grader():
    quitting = (call_tools("BBB", seed).history for seed in range(50))
    working = (play(heuristic_baseline, seed) for seed in range(50))
    assert 3 * mean_grade(quitting, grade_episode_repaired) < mean_grade(
        working, grade_episode_repaired
    )


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.text("ABCS", min_size=20, max_size=20),
    st.integers(0, 2**32),
    st.sampled_from([EASY, MEDIUM, HARD, HARD_MULTI]),
)
def test_serving_fewer_requests_never_raises_the_repaired_grade(letters, seed, scenario):
    history = call_tools(letters, seed, scenario).history
    shed = {
        "action_type": "shed_load",
        "provider": None,
        "request_succeeded": False,
        "cost": 0.0,
        "latency_ms": 0.0,
    }
    cut_short = [history[:length] for length in range(len(history))]
    one_shed = [
        [*history[:index], record | shed, *history[index + 1 :]]
        for index, record in enumerate(history)
        if record["request_succeeded"]
    ]
    whole = grade_episode_repaired(history)
    for fewer in map(grade_episode_repaired, cut_short + one_shed):
        assert all(fewer[part] <= whole[part] for part in whole)
