"""Measures the reference agents against their targets, each beside its real peer.

    python benchmarks/agents.py [speed] [costs] [learning]

Times are CPU times on one thread. The exit status is 1 if a target is missed. The peers are
Stable-Baselines3, PyTorch, MABWiser and a C compiler. To add a speed target, yield a `Row` from
one of the functions in `ROW_SOURCES`.
"""

import argparse
import sys
from collections.abc import Iterator

import agents_learning
import gymnasium as gym
import numpy as np
import torch
from agents_fused import fused_rows
from agents_rollouts import rollout_rows
from agents_timing import Row, measure, repeated
from mabwiser.mab import MAB, LearningPolicy
from stable_baselines3 import PPO
from torch import nn

from rlvet import agents
from rlvet.agents.neural.layout import GRU_UNITS, MLP_UNITS
from rlvet.agents.tabular.ucb1 import EXPLORATION
from rlvet.envs.ring import RingEnv

SECTIONS = ("speed", "costs", "learning")


def trained_actor(name: str, env: gym.Env, mode: str = "evaluation") -> agents.Actor:
    agent = agents.make(name, env)
    agent.learn(env, 1024)
    return agent.actor(mode)


def sb3_model(env: gym.Env) -> PPO:
    same_size = {"net_arch": [MLP_UNITS], "activation_fn": nn.ReLU}
    return PPO("MlpPolicy", env, policy_kwargs=same_size, device="cpu", seed=0)


def without_autograd(work):
    """Switch autograd off once for a whole sample, so that the peer does not pay per call."""
    return torch.inference_mode()(work)


def neural_rows() -> Iterator[Row]:
    env = gym.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    features, actions = observation.size, int(env.action_space.n)
    mlp = nn.Sequential(nn.Linear(features, MLP_UNITS), nn.ReLU(), nn.Linear(MLP_UNITS, actions))
    cell, head = nn.GRUCell(features, GRU_UNITS), nn.Linear(GRU_UNITS, actions)
    state = torch.zeros(1, GRU_UNITS)

    def sample(logits: torch.Tensor) -> int:
        return torch.multinomial(logits.softmax(-1), 1).item()

    def torch_mlp(observation: np.ndarray) -> int:
        return sample(mlp(torch.from_numpy(observation)))

    def torch_gru(observation: np.ndarray) -> int:
        nonlocal state
        state = cell(torch.from_numpy(observation)[None], state)
        return sample(head(state))

    ours = repeated(trained_actor("actor_critic_mlp", env).act, observation)
    predict = repeated(sb3_model(env).predict, observation)
    yield Row("MLP act", "Stable-Baselines3 predict", ours, predict, 400)
    eager = without_autograd(repeated(torch_mlp, observation))
    yield Row("MLP act", "PyTorch eager", ours, eager, 50)
    ours = repeated(trained_actor("actor_critic_gru", env).act, observation)
    eager = without_autograd(repeated(torch_gru, observation))
    yield Row("GRU act", "PyTorch GRUCell", ours, eager, 25)


def bandit_rows() -> Iterator[Row]:
    """The training actors, because those are the ones that sample and compute bounds."""
    for name, policy, target in [
        ("beta_thompson_sampling", LearningPolicy.ThompsonSampling(), 7),
        ("ucb1", LearningPolicy.UCB1(alpha=EXPLORATION), 2),
    ]:
        peer = MAB([0, 1], policy, seed=0)
        peer.fit([0, 1] * 100, [0] * 200)
        ours = repeated(trained_actor(name, RingEnv(), "training").act, 0)
        yield Row(f"{name} act", "MABWiser predict", ours, repeated(peer.predict, None), target)


def audit_rows() -> Iterator[Row]:
    """Both networks are untrained, so that their episodes are as short and their resets as many."""
    env = gym.make("CartPole-v1")
    return rollout_rows(agents.make("actor_critic_mlp", env).actor(), sb3_model(env))


ROW_SOURCES = [audit_rows, neural_rows, bandit_rows, fused_rows]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=21, help="pairs of samples for each ratio")
    arguments = parser.parse_args()
    sections = arguments.sections or SECTIONS
    if not set(sections) <= set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    torch.set_num_threads(1)
    met = []
    if "speed" in sections:
        met += [measure(row, arguments.repeats) for rows in ROW_SOURCES for row in rows()]
    if "costs" in sections:
        agents_learning.training_costs()
        agents_learning.start_up_costs()
    if "learning" in sections:
        met += [agents_learning.cartpole(), agents_learning.pendulum()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
