"""RLlib's PPO, sampling and learning in one process, with a small network and quick updates."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rlvet.core.errors import UsageError, suggest
from rlvet.probes.local_ray import start_local_ray

_FIRST_RATE = 0.015
SETTINGS = {
    "num_env_runners": 0,
    "num_envs_per_env_runner": 4,
    "train_batch_size_per_learner": 128,
    "minibatch_size": 128,
    "num_epochs": 4,
    "lambda_": 0.95,
    "shuffle_batch_per_epoch": False,
    "log_sys_usage": False,
    "model_config": {"fcnet_hiddens": [32], "vf_share_layers": False, "free_log_std": True},
}


def trainer(name: str, kwargs: dict[str, Any]) -> Callable[..., Any]:
    start_local_ray()
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.tune import register_env

    known = {*SETTINGS, *(key.lstrip("_") for key in vars(PPOConfig()))}
    if unknown := next((key for key in kwargs if key not in known), None):
        raise UsageError(f"rllib:{name} has no setting {unknown!r}.{suggest(unknown, known)}")

    def train(make_env: Any, *, gamma: float, steps: int, seed: int, **overrides: Any) -> Any:
        register_env("probe", lambda _: make_env())
        settings = SETTINGS | {"lr": [[0, _FIRST_RATE], [steps, 0.0]]} | overrides
        config = PPOConfig().rl_module(model_config=settings.pop("model_config"))
        config.update_from_dict({"env": "probe", "gamma": gamma, "seed": seed, **settings})
        algorithm = config.build_algo()
        try:
            while algorithm.train()["num_env_steps_sampled_lifetime"] < steps:
                pass
            # The env runner's copy of the module has no value head.
            (result,) = algorithm.learner_group.foreach_learner(_default_module)
            return _agent(result.get(), make_env().action_space, config.normalize_actions)
        finally:
            algorithm.stop()

    return train


def _default_module(learner: Any) -> Any:
    return learner.module["default_policy"].unwrapped()


def _agent(module: Any, action_space: Any, is_normalised: bool) -> Any:
    import torch
    from ray.rllib.utils.spaces.space_utils import unsquash_action

    def batch(observation: Any) -> dict[str, Any]:
        return {"obs": torch.as_tensor(observation)[None]}

    def act(observation: Any) -> Any:
        scores = module.forward_inference(batch(observation))["action_dist_inputs"]
        distribution = module.get_inference_action_dist_cls().from_logits(scores)
        action = distribution.to_deterministic().sample()[0].detach().numpy()
        return unsquash_action(action, action_space) if is_normalised else action

    return SimpleNamespace(
        act=act, value=lambda observation: module.compute_values(batch(observation)).item()
    )
