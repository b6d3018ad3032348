"""What `rlvet.agents` promises for every agent."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from specimens.agent_tasks import CueAndDelay, Scripted

from rlvet import agents
from rlvet.core.errors import UsageError
from rlvet.envs.ring import RingEnv

every_agent = pytest.mark.parametrize("name", agents.NAMES)
WITH_VALUES = ["tabular_q_learning", "actor_critic_mlp", "actor_critic_gru"]


def paying_for_action_one(**options):
    return Scripted(reward=lambda step, action: float(action == 1), **options)


def run_python(code, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_public_names():
    assert sorted(agents.__all__) == ["Actor", "Agent", "NAMES", "UnsupportedSpace", "make"]
    assert issubclass(agents.UnsupportedSpace, UsageError)


def test_numba_waits_for_an_agent_that_needs_it_and_torch_is_never_imported():
    code = """
import sys
from rlvet import agents
from rlvet.envs.ring import RingEnv
agents.make("random", RingEnv()).learn(RingEnv(), 10)
print("numba" in sys.modules)
agents.make("actor_critic_mlp", RingEnv()).learn(RingEnv(), 10)
print("numba" in sys.modules, "torch" in sys.modules)
"""
    assert run_python(code).split() == ["False", "True", "False"]


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_agents_work_when_the_package_folder_cannot_be_written(tmp_path, home_is_writable):
    package = tmp_path / "site" / "rlvet"
    shutil.copytree(
        Path(agents.__file__).parents[1], package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in a folder's place stops root too, which permissions would not.
    (package / "agents" / "tabular" / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if home_is_writable else home.touch()
    code = """
from rlvet import agents
from rlvet.envs.ring import RingEnv
print(agents.make("ucb1", RingEnv()).actor("evaluation").act(0), agents.__file__)
"""
    output = run_python(
        code, PYTHONPATH=str(package.parent), HOME=str(home), XDG_CACHE_HOME=str(home)
    )
    assert output == f"1 {package / 'agents' / '__init__.py'}"
    assert any(tmp_path.rglob("*.nbi")) == home_is_writable


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("ucb", "ucb1"), ("gru", "actor_critic_gru"), ("actor-critic-mpl", "actor_critic_mlp")],
)
def test_unknown_name_suggests_the_nearest(typed, meant):
    with pytest.raises(UsageError, match=f"Did you mean '{meant}'"):
        agents.make(typed, RingEnv())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: agents.make("random", RingEnv(), -1), "seed"),
        (lambda: agents.make("random", RingEnv(), gamma=1.5), "gamma"),
        (lambda: agents.make("random", RingEnv(), gamma=float("nan")), "gamma"),
        (lambda: agents.make("random", "CartPole-v1"), "both spaces"),
        (lambda: agents.make("random", RingEnv()).actor("greedy"), "mode"),
        (lambda: agents.make("random", RingEnv()).learn(RingEnv(), -1), "steps"),
        (lambda: agents.make("random", RingEnv()).learn(CueAndDelay(1), 1), "other spaces"),
        (lambda: agents.make("ucb1", RingEnv()).value(0), "no critic"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(UsageError, match=message):
        call()


def test_discount_comes_from_the_argument_then_the_environment_then_the_default():
    env = RingEnv()
    env.discount_factor = 0.5
    wrapped = gym.wrappers.TimeLimit(env, 10)
    assert agents.make("random", wrapped, gamma=0).gamma == 0
    assert agents.make("random", wrapped).gamma == 0.5
    assert agents.make("random", Scripted()).gamma == 0.99


@every_agent
def test_learn_takes_exactly_the_steps_given_and_seeds_every_reset(name):
    env = Scripted(length=10)
    agent = agents.make(name, env)
    assert env.seeds == []
    agent.learn(env, 605)
    agent.learn(env, 20)
    assert len(env.actions) == 625
    assert len(env.seeds) == len(set(env.seeds)) == 61 + 2
    assert all(type(seed) is int and 0 <= seed < 1_000_000 for seed in env.seeds)


@every_agent
def test_the_seed_alone_decides_what_happens(name):
    def history(seed, evaluate=False):
        env = paying_for_action_one(length=7)
        agent = agents.make(name, env, seed)
        agent.learn(env, 700)
        if evaluate:
            agent.actor("training").act(0)
        agent.learn(env, 700)
        return env.seeds, env.actions

    assert history(3) == history(3) == history(3, evaluate=True)
    assert history(3) != history(4)


@pytest.mark.parametrize("name", agents.NAMES[1:])
def test_many_short_calls_add_up_and_reach_an_earlier_actor(name):
    env = paying_for_action_one()
    agent = agents.make(name, env)
    actor = agent.actor("evaluation")
    for _ in range(100):
        agent.learn(env, 40)
    assert np.mean([actor.act(0) for _ in range(200)]) > 0.9


@every_agent
def test_a_pickled_agent_carries_on_identically(name):
    agent = agents.make(name, Scripted())
    agent.learn(paying_for_action_one(length=3), 600)
    envs = [paying_for_action_one(length=3) for _ in range(2)]
    pickle.loads(pickle.dumps(agent)).learn(envs[0], 1200)
    agent.learn(envs[1], 1200)
    assert envs[0].actions == envs[1].actions


@pytest.mark.parametrize("name", WITH_VALUES)
@pytest.mark.parametrize(("terminates", "expected"), [(True, 1.0), (False, 1 / (1 - 0.8))])
def test_values_bootstrap_after_truncation_only(name, terminates, expected):
    env = Scripted(reward=lambda step, action: 1.0, terminates=terminates)
    agent = agents.make(name, env, gamma=0.8)
    agent.learn(env, 16_000)
    assert agent.value(0) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("name", WITH_VALUES)
def test_learning_goes_on_after_the_environment_raises(name):
    def reward(step, action):
        if failures and step % 100 == 50:
            raise failures.pop()
        return 2.0

    failures = [RuntimeError("the simulator fell over")] * 2
    env = Scripted(reward=reward)
    agent = agents.make(name, env)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="fell over"):
            agent.learn(env, 1000)
    agent.learn(env, 2000)
    assert agent.value(0) == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(
    ("name", "observation_space", "action_space", "reason"),
    [
        ("ucb1", spaces.Box(0, 1), None, "finitely many observations"),
        ("ucb1", spaces.Dict(x=spaces.Box(0, 1)), None, r"observation\['x'\] is Box"),
        ("tabular_q_learning", spaces.Box(0, 255, (480, 640, 3), np.uint8), None, "entries"),
        ("tabular_q_learning", None, spaces.Box(0, 1), "needs Discrete"),
        ("beta_thompson_sampling", None, spaces.MultiBinary(100), "at most 4,096"),
        ("actor_critic_mlp", spaces.Sequence(spaces.Discrete(2)), None, "fixed length"),
        ("actor_critic_mlp", spaces.Space(), None, "fixed length"),
        ("actor_critic_gru", None, spaces.Text(3), "or Box actions"),
        ("actor_critic_gru", None, spaces.Discrete(10**9), "outputs"),
        ("random", None, spaces.Space(), "sample"),
    ],
)
def test_unsupported_spaces_are_refused_with_the_reason(
    name, observation_space, action_space, reason
):
    with pytest.raises(agents.UnsupportedSpace, match=f"{name} .*{reason}"):
        agents.make(name, Scripted(observation_space, action_space))
