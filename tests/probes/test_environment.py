import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlvet.probes.counters import STEPS, StepCounters
from rlvet.probes.environment import ProbeEnv, ProblemSetup, SpaceKinds
from rlvet.probes.judging import held_for
from rlvet.probes.registry import PROBES


@pytest.mark.parametrize("name", PROBES)
@pytest.mark.parametrize("space_kinds", [SpaceKinds(False, True), SpaceKinds(True, False)], ids=str)
@pytest.mark.parametrize("recurrent", [False, True])
def test_a_copy_keeps_its_spaces_meets_every_state_and_is_counted(
    name, space_kinds, recurrent, tmp_path
):
    problem, counters = PROBES[name].problem, StepCounters.create(tmp_path / "counts", 400)
    env = pickle.loads(
        pickle.dumps(ProbeEnv(problem, ProblemSetup(space_kinds, 0, 1, recurrent), counters))
    )
    acted_in, ended = set(), True
    for _ in range(400):
        if ended:
            env.reset(seed=np.int64(7))
            observation, _ = env.reset(seed=7)  # Neither twice nor one seed may hide a state.
        acted_in.add(str(observation))
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        assert -1 <= reward <= 1  # So that clipping rewards changes nothing.
        ended = terminated or truncated
    assert (len(acted_in), counters.cells[STEPS]) == (len(problem.states), 400)


@given(start=st.floats(0, 0.8), rate=st.floats(0.02, 0.9), runs=st.integers(1, 8))
def test_a_value_that_closes_on_the_answer_has_not_held(start, rate, runs):
    values = [0.9 - (0.9 - start) * (1 - rate) ** (2**run) for run in range(runs + 3)]
    assert not held_for(values, 0.9, 0.06)


@given(wrong=st.sampled_from([-0.9, 0, 0.45, 1.8]), seed=st.integers(0, 1000))
def test_a_noisy_wrong_value_has_held_by_the_fifth_run(wrong, seed):
    rng = random.Random(seed)
    values = [wrong + rng.uniform(-0.004, 0.004) for _ in range(5)]
    assert held_for(values, 0.9, 0.06)


@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_noise_round_the_answer_seldom_holds(noise):
    ladders = np.random.default_rng(0).normal(0.9, noise, (2000, 7)).tolist()
    accused = sum(any(held_for(one[:n], 0.9, 0.06) for n in range(4, 8)) for one in ladders)
    assert accused <= 4
