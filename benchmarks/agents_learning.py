"""How well the agents learn, and what a training step and starting up cost."""

import os
import subprocess
import sys
import tempfile
import time

import gymnasium as gym
import numpy as np
from scipy import stats

from rlvet import agents
from rlvet.envs.ring import RingEnv

SEEDS = range(5)
STEPS = 200_000
CHECKPOINT = 20_000
EPISODES = 30
FIRST_FRESH_SEED = 1_000_000  # Training resets with smaller seeds only.
START_UP = """
import time
from rlvet.envs.ring import RingEnv
start = time.process_time()
from rlvet import agents
for name in agents.NAMES:
    agents.make(name, RingEnv()).learn(RingEnv(), 512)
print(time.process_time() - start)
"""


def returns(env: gym.Env, agent: agents.Agent) -> np.ndarray:
    actor, totals = agent.actor("evaluation"), np.zeros(EPISODES)
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=FIRST_FRESH_SEED + episode)
        actor.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(actor.act(observation))
            totals[episode] += reward
    return totals


def cartpole() -> bool:
    """The MLP must reach a mean return of 400 within 200,000 steps on four seeds of five."""
    env, reached = gym.make("CartPole-v1"), 0
    for seed in SEEDS:
        agent, means = agents.make("actor_critic_mlp", env, seed), []
        for _ in range(STEPS // CHECKPOINT):
            agent.learn(env, CHECKPOINT)
            means.append(returns(env, agent).mean())
        reached += max(means) >= 400
        curve = " ".join(f"{mean:.0f}" for mean in means)
        print(f"CartPole-v1, seed {seed}, every {CHECKPOINT:,} steps: {curve}", flush=True)
    print(f"{reached} of {len(SEEDS)} seeds reached 400")
    return reached >= 4


def pendulum() -> bool:
    """On every seed, the 99% interval of the MLP's lead over random play must lie above 0."""
    env, ahead = gym.make("Pendulum-v1"), 0
    for seed in SEEDS:
        agent = agents.make("actor_critic_mlp", env, seed)
        agent.learn(env, STEPS)
        learned, baseline = returns(env, agent), returns(env, agents.make("random", env, seed))
        low, high = stats.ttest_rel(learned, baseline).confidence_interval(0.99)
        ahead += low > 0
        print(
            f"Pendulum-v1, seed {seed}, {STEPS:,} steps: {learned.mean():.0f}, "
            f"random {baseline.mean():.0f}, lead {low:.0f} to {high:.0f}",
            flush=True,
        )
    return ahead == len(SEEDS)


def training_costs() -> None:
    print("Microseconds of CPU time per training step, the environment's step included")
    for env in (RingEnv(), gym.make("FrozenLake-v1"), gym.make("CartPole-v1")):
        samples: dict[str, list[float]] = {}
        for seed in SEEDS:
            for name in agents.NAMES:
                try:
                    agent = agents.make(name, env, seed)
                except agents.UnsupportedSpace:
                    continue
                start = time.process_time()
                agent.learn(env, 10_240)
                samples.setdefault(name, []).append((time.process_time() - start) / 10_240)
        costs = ", ".join(f"{name} {np.median(each) * 1e6:.1f}" for name, each in samples.items())
        print(f"{env.spec.id if env.spec else 'Ring'}: {costs}", flush=True)


def start_up_costs() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            seconds = subprocess.check_output(
                [sys.executable, "-c", START_UP], env=os.environ | {"NUMBA_CACHE_DIR": cache}
            )
            print(f"Making all six agents, {state} cache: {float(seconds):.1f} s", flush=True)
