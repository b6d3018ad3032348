"""Adapts a Gymnasium vector environment that holds one copy, in any autoreset mode."""

import copy
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from rlvet.adapters.base import MalformedReturn, StepResult
from rlvet.adapters.gym_spaces import read_space
from rlvet.adapters.spaces_adapter import SpacesAdapter
from rlvet.core.errors import UsageError, describe_error


class VectorAdapter(SpacesAdapter):
    """Resets explicitly after each episode, so only same-step autoreset needs undoing."""

    def __init__(self, env: Any, reset_kwargs: dict[str, Any]) -> None:
        if env.num_envs != 1:
            raise UsageError(
                f"This is a vector of {env.num_envs} environments, and rlvet audits one. Name "
                "the single environment or its factory, or build the vector with one copy "
                "(for example --kwarg num_envs=1)."
            )
        super().__init__(env)
        self._options = reset_kwargs
        self.observation_space = read_space(env, "single_observation_space")
        self.action_space = read_space(env, "single_action_space")

    def reset(self, seed: int | None) -> tuple[Any, Any]:
        result = self.env.reset(seed=seed, options=copy.deepcopy(self._options) or None)
        try:
            observations, infos = result
            return self._only_observation(observations), _only_info(infos)
        except (TypeError, ValueError, LookupError, StopIteration) as error:
            raise _malformed("reset()", error) from None

    def step(self, action: Any) -> StepResult:
        empty: Any = create_empty_array(self.action_space)
        result = self.env.step(concatenate(self.action_space, [action], empty))
        try:
            observations, (reward,), (terminated,), (truncated,), infos = result
            observation, info = self._only_observation(observations), _only_info(infos)
        except (TypeError, ValueError, LookupError, StopIteration) as error:
            raise _malformed("step()", error) from None
        if isinstance(info, dict) and "final_obs" in info:
            observation, info = info["final_obs"], info.get("final_info", {})
        if self._scalarisers:
            reward = self._scalarisers[None](reward)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        frames = self.env.render()
        return frames[0] if frames is not None and len(frames) == 1 else frames

    def _only_observation(self, observations: Any) -> Any:
        if isinstance(self.observation_space, spaces.Dict | spaces.Tuple):
            return next(iter(iterate(self.env.observation_space, observations)))
        return observations[0]


def _only_info(infos: Any) -> Any:
    if isinstance(infos, list) and len(infos) == 1:  # As under DictInfoToList.
        return infos[0]
    return _unbatched(infos)


def _unbatched(infos: Any) -> Any:
    if not isinstance(infos, dict):
        return infos
    info = {}
    for key, value in infos.items():
        is_presence_flag = isinstance(key, str) and key.startswith("_") and key[1:] in infos
        if is_presence_flag or not infos.get(f"_{key}", [True])[0]:
            continue
        batched = getattr(value, "shape", ())[:1] == (1,)
        info[key] = value[0] if batched else _unbatched(value)
    return info


def _malformed(call: str, error: Exception) -> MalformedReturn:
    return MalformedReturn(f"{call} did not return batches of one: {describe_error(error)}")
