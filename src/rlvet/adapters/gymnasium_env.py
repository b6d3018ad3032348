"""Adapts a Gymnasium environment, or one written for `gym` before 0.26."""

import copy
from collections.abc import Callable
from typing import Any

from gymnasium import spaces

from rlvet.adapters.base import CallingConvention, MalformedReturn, StepResult, shape_of
from rlvet.adapters.gym_spaces import read_space
from rlvet.adapters.spaces_adapter import SpacesAdapter
from rlvet.core.errors import UsageError
from rlvet.core.signatures import signature


def accepts(function: Callable[..., Any], keyword: str) -> bool:
    try:
        parameters = signature(function).parameters
    except ValueError:  # Compiled functions may have no signature.
        return True
    return keyword in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


class GymnasiumAdapter(SpacesAdapter):
    """Applies a registered time limit itself, as Gymnasium's wrapper fails on a wrong shape."""

    def __init__(
        self,
        env: Any,
        reset_kwargs: dict[str, Any],
        convention: CallingConvention,
        time_limit: int | None,
    ) -> None:
        super().__init__(env, time_limit)
        self.convention = convention
        self.observation_space = read_space(env, "observation_space")
        self.action_space = read_space(env, "action_space")
        self.takes_seed = self._reset_accepts("seed")
        self.takes_options = self._reset_accepts("options")
        self._reset_arguments = self._arrange(reset_kwargs)
        self._steps_left = self._own_limit = time_limit or -1

    def reset(self, seed: int | None) -> tuple[Any, Any]:
        self._steps_left = self._own_limit
        seeds_apart = not self.takes_seed or self.convention.bare_reset
        if seeds_apart and seed is not None and callable(getattr(self.env, "seed", None)):
            self.env.seed(seed)
        # Some environments consume their options with pop().
        arguments = copy.deepcopy(self._reset_arguments) if self._reset_arguments else {}
        if self.takes_seed and seed is not None:
            arguments["seed"] = seed
        result = self.env.reset(**arguments)
        if self.convention.bare_reset is None and result is not None:
            self.convention.bare_reset = self._is_bare_observation(result)
        if self.convention.bare_reset:
            return result, {}
        if isinstance(result, tuple) and len(result) == 2:
            return result
        raise MalformedReturn(f"reset() returned {shape_of(result)}, not (observation, info).")

    def step(self, action: Any) -> StepResult:
        result = self.env.step(action)
        if type(result) is not tuple or not len(result) == self.convention.step_values == 5:
            result = self._as_five_values(result)
        if self._scalarisers:
            result = result[0], self._scalarisers[None](result[1]), *result[2:]
        self._steps_left -= 1
        if self._steps_left == 0:
            return result[0], result[1], result[2], True, result[4]
        return result

    def render(self) -> Any:
        if self.render_mode is None and "rgb_array" in self.metadata.get("render.modes", ()):
            return self.env.render(mode="rgb_array")
        return self.env.render()

    def _reset_accepts(self, keyword: str) -> bool:
        # Old wrappers take **kwargs and pass them on to a reset() that does not.
        passes_through = type(self.env).__module__.startswith("gym.")
        return accepts((self.inner if passes_through else self.env).reset, keyword)

    def _arrange(self, reset_kwargs: dict[str, Any]) -> dict[str, Any]:
        if not reset_kwargs:
            return {}
        if self.takes_options:
            return {"options": reset_kwargs}
        for name in reset_kwargs:
            if not self._reset_accepts(name):
                raise UsageError(f"--reset-kwarg {name}: reset() takes no `options` or `{name}`.")
        return reset_kwargs

    def _is_bare_observation(self, result: Any) -> bool:
        if not isinstance(result, tuple):
            # A list of the right form is a slip in the new interface, not the old one.
            return not (isinstance(result, list) and result and isinstance(result[-1], dict))
        space = self.observation_space
        if not isinstance(space, spaces.Tuple):
            return False
        if len(result) != 2 or len(space) != 2:
            return len(result) == len(space)
        return result in space or not isinstance(result[1], dict | None)

    def _as_five_values(self, result: Any) -> StepResult:
        values = len(result) if isinstance(result, tuple) else None
        if self.convention.step_values is None and values in (4, 5):
            self.convention.step_values = values
        if values is None or values != self.convention.step_values:
            last = "done" if self.convention.step_values == 4 else "terminated, truncated"
            raise MalformedReturn(
                f"step() returned {shape_of(result)}, not (observation, reward, {last}, info)."
            )
        if values == 5:
            return tuple(result)
        observation, reward, done, info = result
        if isinstance(info, dict) and info.get("TimeLimit.truncated"):
            return observation, reward, False, done, info
        return observation, reward, done, False, info
