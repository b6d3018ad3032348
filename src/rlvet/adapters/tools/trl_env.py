"""Adapts a class written for TRL's `environment_factory`. It needs no TRL."""

import inspect
from typing import Any

from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.tools.base import ToolAdapter, refusal, resolved, text_of
from rlvet.adapters.tools.signatures import methods_of, tools_of
from rlvet.core.errors import UsageError, suggest
from rlvet.core.settings import Subject
from rlvet.core.signatures import signature
from rlvet.core.tools import Stringified
from rlvet.core.wording import listing


class TrlAdapter(ToolAdapter):
    """Holds back the columns that reset() refuses, which one rule reports, so the rest can run."""

    def __init__(self, env: Any, subject: Subject) -> None:
        super().__init__(env, subject, tools_of(env))
        self._methods = methods_of(env)
        self.reset_parameters = signature(env.reset).parameters
        self.takes_seed = accepts(env.reset, "seed")
        self.opening: Any = None  # What reset() returned, as it was.
        given = [*next(iter(subject.tools.rows), ()), *subject.reset_kwargs]
        self.refused_columns = [name for name in given if not accepts(env.reset, name)]
        self._require_columns(given, subject)

    @property
    def has_get_reward(self) -> bool:
        return inspect.isfunction(getattr(type(self.env), "get_reward", None))

    @property
    def has_reward_attribute(self) -> bool:
        declared = getattr(type(self.env), "reward", None)
        if declared is None:
            return hasattr(self.env, "reward")
        return not inspect.isfunction(declared)

    @property
    def has_score(self) -> bool:
        return bool(self.options.reward) or self.has_get_reward or self.has_reward_attribute

    def score(self) -> Any:
        if self.options.reward:
            return super().score()
        if self.has_get_reward:
            return resolved(self.env.get_reward())
        return self.env.reward if self.has_reward_attribute else 0.0

    def _start(self, seed: int | None) -> str:
        arguments = {k: v for k, v in self.columns.items() if k not in self.refused_columns}
        adds_seed = self.takes_seed and "seed" not in arguments
        if adds_seed and (seed is not None or self._is_required("seed")):
            arguments["seed"] = seed or 0
        try:
            self.opening = self.env.reset(**arguments)
        except TypeError as error:
            # Its **kwargs may go on to something that has no use for a seed, which TRL never adds.
            if not adds_seed or "seed" in self.reset_parameters or "'seed'" not in str(error):
                raise
            self.takes_seed = False
            return self._start(seed)
        if inspect.iscoroutine(self.opening):  # TRL would not wait for it; a rule says so.
            return text_of(resolved(self.opening))
        return text_of(self.opening)

    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, float, bool]:
        try:
            result = resolved(self._methods[tool](**arguments))
        except MemoryError:
            raise
        except Exception as error:
            return refusal(error), 0.0, False
        if isinstance(result, str):
            return result if type(result) is str else str(result), 0.0, False
        if is_content(result):
            return text_of(result), 0.0, False
        reply = Stringified(result)
        reply.kind = type(result).__name__
        return reply, 0.0, False

    def _is_required(self, name: str) -> bool:
        declared = self.reset_parameters.get(name)
        return bool(declared and declared.default is declared.empty)

    def _require_columns(self, given: list[str], subject: Subject) -> None:
        for name in set(self.refused_columns) & set(subject.reset_kwargs):
            hint = suggest(name, self.reset_parameters)
            raise UsageError(f"--reset-kwarg {name}: reset() takes no such argument.{hint}")
        for name, declared in self.reset_parameters.items():
            is_single = declared.kind not in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD)
            if is_single and self._is_required(name) and name not in (*given, "seed"):
                has = f"The dataset has {listing(map(repr, given), 20)}.{suggest(name, given)}"
                add = f"Give --dataset FILE, or --reset-kwarg {name}=VALUE."
                raise UsageError(
                    f"reset() needs the column {name!r}. {has if subject.tools.rows else add}"
                )


def is_content(value: Any) -> bool:
    """Whether it is a list of content blocks, such as text and images."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(block, dict) and "type" in block for block in value)
    )
