"""Stable-Baselines3's algorithms, with small networks and quick updates that fade to nothing."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import stable_baselines3
import torch
from stable_baselines3.common.vec_env import DummyVecEnv

from rlvet.core.errors import UsageError, suggest
from rlvet.core.signatures import signature


def _fading(rate: float) -> Callable[[float], float]:
    return lambda remaining: rate * max(0.0, remaining)


_SHARED: dict[str, Any] = {
    "policy": "MlpPolicy",
    "device": "cpu",
    "policy_kwargs": {"net_arch": [32]},
}
SETTINGS: dict[str, dict[str, Any]] = {
    "PPO": {
        "n_envs": 8,
        "n_steps": 16,
        "batch_size": 128,
        "n_epochs": 6,
        "learning_rate": _fading(0.015),
    },
    "A2C": {"n_envs": 8, "n_steps": 4, "learning_rate": _fading(0.01)},
    "DQN": {
        "n_envs": 8,
        "train_freq": 1,
        "batch_size": 64,
        "buffer_size": 100_000,
        "target_update_interval": 64,
        "exploration_fraction": 0.5,
        "learning_rate": _fading(0.01),
    },
    "SAC": {
        "n_envs": 8,
        "batch_size": 64,
        "buffer_size": 100_000,
        "tau": 0.2,
        "ent_coef": "auto_0.05",
        "learning_rate": _fading(0.01),
    },
}


def trainer(name: str, kwargs: dict[str, Any]) -> Callable[..., Any]:
    algorithm = getattr(stable_baselines3, name)
    known = {"n_envs", *signature(algorithm).parameters} - {"env"}
    if unknown := next((key for key in kwargs if key not in known), None):
        raise UsageError(f"sb3:{name} has no setting {unknown!r}.{suggest(unknown, known)}")

    def train(make_env: Any, *, gamma: float, steps: int, seed: int, **overrides: Any) -> Any:
        settings = _SHARED | SETTINGS[name] | overrides
        settings["policy_kwargs"] = dict(settings["policy_kwargs"] or {})  # It gets added to.
        env = DummyVecEnv([make_env] * settings.pop("n_envs"))
        model = algorithm(env=env, gamma=gamma, seed=seed, **settings).learn(steps)
        return SimpleNamespace(
            act=lambda observation: model.predict(observation, deterministic=True)[0],
            value=lambda observation: _value(model, observation),
        )

    return train


@torch.no_grad()
def _value(model: Any, observation: Any) -> float:
    batch, _ = model.policy.obs_to_tensor(observation)
    if hasattr(model, "q_net"):
        return model.q_net(batch).max().item()
    if hasattr(model, "critic"):
        action = model.actor(batch, deterministic=True)
        return min(estimate.item() for estimate in model.critic(batch, action))
    return model.policy.predict_values(batch).item()
