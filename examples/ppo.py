"""PPO in one file, laid out as CleanRL's are, with the few lines that connect it to rlvet.

python examples/ppo.py               trains on CartPole
rlvet probe examples/ppo.py:train    tests the algorithm
"""

from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical


@dataclass
class Args:
    seed: int = 1
    total_timesteps: int = 50_000
    learning_rate: float = 2e-3
    num_envs: int = 8
    num_steps: int = 64
    gamma: float = 0.99
    gae_lambda: float = 0.95
    update_epochs: int = 8
    clip_coef: float = 0.2
    bootstrap_time_limits: bool = True


class Agent(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.actor = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, actions))
        self.critic = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 1))

    def get_value(self, obs):
        return self.critic(obs).squeeze(-1)


def main(args, make_env):
    torch.manual_seed(args.seed)
    envs = gym.vector.SyncVectorEnv([make_env] * args.num_envs, autoreset_mode="SameStep")
    agent = Agent(envs.single_observation_space.shape[0], int(envs.single_action_space.n))
    optimizer = torch.optim.Adam(agent.parameters())
    next_obs = torch.tensor(envs.reset(seed=args.seed)[0])
    iterations = max(1, args.total_timesteps // (args.num_envs * args.num_steps))
    for iteration in range(iterations):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - iteration / iterations)

        with torch.no_grad():
            rollout = []
            for _ in range(args.num_steps):
                obs, policy = next_obs, Categorical(logits=agent.actor(next_obs))
                action = policy.sample()
                reached, reward, terminated, truncated, info = envs.step(action.numpy())
                next_obs, done = torch.tensor(reached), torch.tensor(terminated | truncated)
                reward = torch.tensor(reward, dtype=torch.float32)
                if args.bootstrap_time_limits:
                    for n in np.flatnonzero(truncated & ~terminated):
                        final_obs = torch.tensor(info["final_obs"][n])
                        reward[n] += args.gamma * agent.get_value(final_obs)
                rollout.append((obs, action, policy.log_prob(action), reward, done))
            obs, actions, logprobs, rewards, dones = map(torch.stack, zip(*rollout, strict=True))

            values = agent.get_value(torch.cat([obs, next_obs[None]]))
            advantages, ahead = torch.zeros_like(rewards), 0.0
            for t in reversed(range(args.num_steps)):
                discount = args.gamma * ~dones[t]
                delta = rewards[t] + discount * values[t + 1] - values[t]
                advantages[t] = ahead = delta + discount * args.gae_lambda * ahead
            returns = advantages + values[:-1]
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        for _ in range(args.update_epochs):
            ratio = (Categorical(logits=agent.actor(obs)).log_prob(actions) - logprobs).exp()
            clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
            policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
            value_loss = (agent.get_value(obs) - returns).square().mean()
            optimizer.zero_grad()
            (policy_loss + 0.5 * value_loss).backward()
            optimizer.step()
    envs.close()
    return agent


def train(make_env, *, gamma, steps, seed, **overrides):
    quick = {"num_steps": 16, "learning_rate": 0.01} | overrides
    agent = main(Args(seed=seed, total_timesteps=steps, gamma=gamma, **quick), make_env)
    return SimpleNamespace(
        act=lambda obs: agent.actor(torch.tensor(obs)).argmax(),
        value=lambda obs: agent.get_value(torch.tensor(obs)),
    )


if __name__ == "__main__":
    trained = main(Args(), lambda: gym.make("CartPole-v1"))
    print("Value of an upright pole:", trained.get_value(torch.zeros(4)).item())
