"""Stable-Baselines3's buffers, filled by its own `collect_rollouts`. Nothing is trained."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv

from rlvet.probes.collectors.stamped import MakeEnv

Batches = Iterator[dict[str, Any]]


def rollout_buffer(
    make_env: MakeEnv, *, steps: int, seed: int, n_envs: int = 4, **settings: Any
) -> Batches:
    settings = {"n_steps": 32, "batch_size": 32, "device": "cpu", **settings}
    model = PPO("MlpPolicy", DummyVecEnv([make_env] * n_envs), seed=seed, **settings)
    _, callback = model._setup_learn(steps)
    buffer, env = model.rollout_buffer, model.get_env()
    assert env

    def bootstrap(final: np.ndarray) -> float:
        with torch.no_grad():
            value = model.policy.predict_values(model.policy.obs_to_tensor(final)[0])
        return model.gamma * value.item()

    while model.num_timesteps < steps:
        model.collect_rollouts(env, callback, buffer, model.n_steps)
        keys = ("observations", "actions", "rewards", "episode_starts")
        stored = {key: getattr(buffer, key)[: buffer.size()] for key in keys}
        yield {"name": "the buffer", **stored, "bootstrap": bootstrap}
        for drawn in buffer.get(model.batch_size) if buffer.full else ():
            yield {"name": "get()", "observations": drawn.observations, "actions": drawn.actions}


def replay_buffer(
    make_env: MakeEnv, *, steps: int, seed: int, n_envs: int = 4, **settings: Any
) -> Batches:
    # Smaller than the run, so that it wraps round.
    settings = {"buffer_size": max(2 * n_envs, steps * 3 // 4), "device": "cpu", **settings}
    model = DQN("MlpPolicy", DummyVecEnv([make_env] * n_envs), seed=seed, **settings)
    _, callback = model._setup_learn(steps)
    buffer, env = model.replay_buffer, model.get_env()
    frequency: Any = model.train_freq
    assert buffer is not None
    assert env
    while model.num_timesteps < steps:
        # With all of the run as warm-up, actions are random, so a misplaced one shows.
        model.collect_rollouts(env, callback, frequency, buffer, learning_starts=steps)
    rows = np.arange(buffer.size())
    if buffer.optimize_memory_usage:
        rows = rows[rows != buffer.pos]  # It holds only the newest row's next observation.
        following = buffer.observations[(rows + 1) % buffer.buffer_size]
    else:
        following = buffer.next_observations[rows]
    yield {
        "name": "the buffer",
        **{key: getattr(buffer, key)[rows] for key in ("observations", "actions", "rewards")},
        "next_observations": following,
        "episode_ends": buffer.dones[rows],
        "terminated": (buffer.dones * (1 - buffer.timeouts))[rows],
    }
    drawn = buffer.sample(steps)
    keys = ("observations", "actions", "rewards", "next_observations")
    values = {key: getattr(drawn, key) for key in keys}
    yield {"name": "sample()", "sampled": True, **values, "terminated": drawn.dones}
