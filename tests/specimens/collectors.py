"""Collectors in the styles that people write, sound unless a fault is named."""

import os
import time

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode


def _vector(make_env, n, mode, continuous=False, kind=gym.vector.SyncVectorEnv):
    return kind([lambda: make_env(continuous=continuous)] * n, autoreset_mode=mode)


def rollouts(make_env, *, steps, seed, n=4, length=16, mode="SameStep", masked=True, **vector):
    """CleanRL's PPO loop, which reuses its arrays."""
    envs = _vector(make_env, n, AutoresetMode(mode), **vector)
    envs.action_space.seed(seed)
    obs = np.zeros((length, n, 4), np.float32)
    actions = np.zeros((length, *envs.action_space.shape), np.float32)
    rewards, dones = np.zeros((2, length, n), np.float32)
    next_obs, _ = envs.reset(seed=seed)
    next_done = np.zeros(n)
    for _ in range(steps // (n * length)):
        for t in range(length):
            obs[t], dones[t] = next_obs, next_done
            action = envs.action_space.sample()
            if vector.get("continuous"):
                actions[t], action = 2 * action, np.clip(2 * action, -1, 1)
            else:
                actions[t] = action
            next_obs, rewards[t], terminated, truncated, _ = envs.step(action)
            next_done = terminated | truncated
            if mode == "Disabled" and next_done.any():
                next_obs, _ = envs.reset(options={"reset_mask": next_done})
        batch = {"observations": obs, "actions": actions, "rewards": rewards}
        mask = {"valid": 1 - dones} if mode == "NextStep" and masked else {}
        yield batch | {"episode_starts": dones} | mask
    envs.close()


def transitions(make_env, *, steps, seed, n=3, mode="SameStep", fault=None):
    """CleanRL's DQN loop."""
    envs, rows = _vector(make_env, n, AutoresetMode(mode)), []
    envs.action_space.seed(seed)
    obs, _ = envs.reset(seed=seed)
    for _ in range(steps // n):
        action = envs.action_space.sample()
        next_obs, reward, terminated, truncated, info = envs.step(action)
        real_next = next_obs.copy()
        # After a termination the next observation is never read, so it is left as the reset's.
        for i in np.flatnonzero(truncated) if "final_obs" in info and fault != "no-final" else ():
            real_next[i] = info["final_obs"][i]
        stops = terminated | truncated if fault == "limit-stops" else terminated
        rows.append((next_obs if fault == "obs-late" else obs, action, reward, real_next, stops))
        obs = next_obs
    keys = ("observations", "actions", "rewards", "next_observations", "terminated")
    return dict(zip(keys, map(np.array, zip(*rows, strict=True)), strict=True))


def episodes(make_env, *, steps, seed, limit=100, fault=None):
    """One environment, with a time limit of the collector's own, and lists for buffers."""
    env, rows = gym.wrappers.TimeLimit(make_env(), limit), []
    make_env().reset()  # As one might to look at its spaces.
    obs, _ = env.reset(seed=seed)
    for _ in range(steps):
        action = env.action_space.sample()
        next_obs, reward, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
        if not (done and fault == "break-early"):
            rows.append((obs, action, reward, done and fault != "unflagged"))
        obs = next_obs
        if done:
            first, _ = env.reset()
            obs = obs if fault == "stale" else first
    keys = ("observations", "actions", "rewards", "episode_ends")
    return dict(zip(keys, zip(*rows, strict=True), strict=True))


def agents(make_env, *, steps, seed, fault=None):
    """A PettingZoo loop with a column for each agent, padded once the agent has left."""
    env = make_env(kind="pettingzoo")
    batch = {key: np.zeros((steps, 3)) for key in ("actions", "rewards", "episode_ends", "valid")}
    batch["observations"] = np.zeros((steps, 3, 4))
    obs, _ = env.reset(seed=seed)
    for t in range(steps):
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        next_obs, rewards, terminated, truncated, _ = env.step(actions)
        for position, agent in enumerate(actions):
            at = t, position if fault == "by-position" else agent
            batch["observations"][at], batch["actions"][at] = obs[agent], actions[agent]
            batch["rewards"][at] = rewards[min(actions) if fault == "first-reward" else agent]
            batch["episode_ends"][at], batch["valid"][at] = terminated[agent] or truncated[agent], 1
        obs = next_obs if env.agents else env.reset()[0]
    return batch


def troubled(make_env, *, steps, seed, trouble):
    env = make_env()
    env.reset()
    env.step(0)
    if trouble == "hangs":
        time.sleep(600)
    if trouble == "dies":
        os._exit(7)
    while True:
        ended = any(env.step(0)[2:4])
        if trouble == "slow":
            time.sleep(0.05)
        if ended and trouble != "never-resets":
            env.reset()
