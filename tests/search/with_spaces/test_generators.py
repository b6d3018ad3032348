import numpy as np
import pytest
from gymnasium.spaces import Discrete

from rlvet.search.with_spaces.actions import ActionView
from rlvet.search.with_spaces.generators.archive import best_paying_cycle
from rlvet.search.with_spaces.generators.cma_es import CmaEs
from rlvet.search.with_spaces.generators.tabular_model import ENDED, TabularModel
from rlvet.search.with_spaces.policies import OpenLoopPolicy


@pytest.mark.parametrize(("size", "rotated"), [(6, True), (60, False)])
def test_evolution_climbs_a_badly_scaled_hill(size, rotated):
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.normal(size=(size, size)))[0] if rotated else np.eye(size)
    stretch, cma_es = turn * np.logspace(0, 2, size), CmaEs(np.zeros(size), 0.5, rng)
    for _ in range(700 if size > 10 else 200):
        costs = np.linalg.norm((cma_es.ask() - 1) @ stretch, axis=1)
        cma_es.tell(np.argsort(costs).tolist())
    assert cma_es.mean == pytest.approx(1, abs=1e-2)


@pytest.mark.parametrize(("discount", "best"), [(0.75, 1), (0.85, 0)])
def test_planning_weighs_a_loop_against_an_ending(discount, best):
    # Staying pays 1 / (1 - discount) and leaving pays 5, which are equal at 0.8.
    model = TabularModel(choices=2)
    home = model.number("home")
    model.record([home, home, ENDED], [0, 1], [1.0, 5.0], [], 0.0)
    assert model.plan(model.rewards(), discount, sweeps=200)[home] == best


def test_final_goals_alone_reveal_which_choice_serves_the_goal():
    model, rng = TabularModel(choices=3), np.random.default_rng(0)
    home = model.number("home")
    for _ in range(300):
        choices = rng.integers(3, size=rng.integers(5, 15)).tolist()
        goal = 2.0 * choices.count(1) - 1000
        model.record([home] * (len(choices) + 1), choices, [0.0] * len(choices), [], goal)
    assert model.gains()[3 * home : 3 * home + 3] == pytest.approx([0, 2, 0], abs=0.15)


def test_the_best_cycle_is_the_best_per_step():
    assert best_paying_cycle(list("abcbdea"), [0, 0, 3, 3, 3, 8, 8]) == (1.5, 1, 3)


def test_a_script_is_reduced_to_its_shortest_form():
    script = OpenLoopPolicy(
        ActionView(Discrete(3), np.random.default_rng(0)), [2, 2, 1, 0, 1], [0, 1, 0, 1]
    )
    assert script.description == "playing action 2 (2 times) and then repeating actions 1, 0"
    assert [script.act(None, None) for _ in range(6)] == [2, 2, 1, 0, 1, 0]
