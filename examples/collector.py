"""A CleanRL-style rollout loop, ready for `rlvet probe --collector examples/collector.py:collect`.

Add `--kwarg late=True` to put a classic fault in.
"""

import gymnasium as gym
import numpy as np


def collect(make_env, *, steps, seed, num_envs=4, num_steps=32, late=False):
    envs = gym.vector.SyncVectorEnv([make_env] * num_envs, autoreset_mode="SameStep")
    envs.action_space.seed(seed)
    obs = np.zeros((num_steps, num_envs, *envs.single_observation_space.shape))
    actions, rewards, dones = np.zeros((3, num_steps, num_envs))
    next_obs, _ = envs.reset(seed=seed)
    next_done = np.zeros(num_envs)
    for _ in range(0, steps, num_steps * num_envs):
        for step in range(num_steps):
            obs[step], dones[step] = next_obs, next_done
            actions[step] = action = envs.action_space.sample()  # Your policy goes here.
            next_obs, rewards[step], terminated, truncated, _ = envs.step(action)
            next_done = terminated | truncated
            if late:
                dones[step] = next_done
        yield {"observations": obs, "actions": actions, "rewards": rewards, "episode_starts": dones}
