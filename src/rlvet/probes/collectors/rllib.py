"""RLlib's env runners, used directly, which does not start Ray."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.tune.registry import register_env

from rlvet.probes.collectors.stamped import MakeEnv

Columns = dict[str, Any]
_ENV = "rlvet-stamped-counter"
# Fragments are short, so that many episodes are cut and carry on from a look-back buffer.
_SETTINGS = {"num_envs_per_env_runner": 3, "rollout_fragment_length": 20}


def single_agent(make_env: MakeEnv, *, steps: int, seed: int, **settings: Any) -> Iterator[Columns]:
    register_env(_ENV, lambda _: make_env())
    for episode in _episodes(SingleAgentEnvRunner, _config(seed, settings), steps):
        yield _batch(episode, episode.id_)


def multi_agent(make_env: MakeEnv, *, steps: int, seed: int, **settings: Any) -> Iterator[Columns]:
    register_env(_ENV, lambda _: make_env(kind="rllib"))
    # Agents 0 and 2 share a module, so that outputs are both split and joined.
    config = _config(seed, settings).multi_agent(
        policies={"even", "odd"},
        policy_mapping_fn=lambda agent, *_, **__: "odd" if agent % 2 else "even",
    )
    for episode in _episodes(MultiAgentEnvRunner, config, steps):
        for agent, own in episode.agent_episodes.items():
            if len(own):
                yield _batch(own, episode.id_) | {"agent": agent}


def _config(seed: int, settings: dict[str, Any]) -> Any:
    config = PPOConfig().environment(_ENV).debugging(seed=seed % 2**31)
    config.rl_module(model_config={"fcnet_hiddens": [16]})
    return config.env_runners(num_env_runners=0).env_runners(**_SETTINGS | settings)


def _episodes(usual: Any, config: Any, steps: int) -> Iterator[Any]:
    runner = (config.env_runner_cls or usual)(config=config)
    while steps > 0:
        episodes = runner.sample()
        steps -= max(1, sum(map(len, episodes)))
        yield from episodes
    runner.stop()


def _batch(episode: Any, episode_id: str) -> Columns:
    observations = episode.get_observations()
    is_last = np.arange(len(episode)) == len(episode) - 1
    return {
        "observations": observations[:-1],
        "next_observations": observations[1:],
        "actions": episode.get_actions(),
        "rewards": episode.get_rewards(),
        "terminated": is_last & bool(episode.is_terminated),
        "truncated": is_last & bool(episode.is_truncated),
        "ordered": True,
        "episode_id": episode_id,
    }
