"""Adapts a class written for TRL's `environment_factory`. It needs no TRL."""

import inspect
from typing import Any

from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.tools.awaiting import awaited, waiting
from rlvet.adapters.tools.base import ToolAdapter, refusal
from rlvet.adapters.tools.conversation import from_user, is_content, text_of
from rlvet.adapters.tools.signatures import methods_of, tools_of
from rlvet.core.errors import UsageError, suggest
from rlvet.core.signatures import required_names, signature
from rlvet.core.target import Target
from rlvet.core.tools import Stringified


class TrlAdapter(ToolAdapter):
    """Gives reset() a row's columns, as TRL does, and a seed too where there is no dataset.

    So that the rest can run, it holds back the columns that reset() refuses and supplies a seed
    that it cannot do without. One rule reports both.
    """

    scores_itself = True

    def __init__(self, env: Any, target: Target) -> None:
        super().__init__(env, target, tools_of(env))
        self.methods = {name: waiting(method) for name, method in methods_of(env).items()}
        self.reset_parameters = signature(env.reset).parameters
        self.was_async = False  # The last reset returned a coroutine.
        has_rows = bool(target.tools.rows)
        self.given_columns = [*dict.fromkeys((*target.tools.rows.columns, *target.reset_kwargs))]
        # With no dataset, TRL makes one whose only column is an empty prompt.
        self._makes_prompt = not has_rows and "prompt" not in self.given_columns
        passed = [*self.given_columns, "prompt"] if self._makes_prompt else self.given_columns
        self.refused_columns = [name for name in passed if not accepts(env.reset, name)]
        required = required_names(self.reset_parameters.values())
        self.missing_columns = [name for name in required if name not in passed]
        is_wanted = not has_rows or target.tools.always_seeds or "seed" in self.missing_columns
        self.takes_seed = is_wanted and "seed" not in passed and accepts(env.reset, "seed")
        self._require_columns(target)

    def _start(self, seed: int | None) -> Any:
        added: dict[str, Any] = {"prompt": from_user("")} if self._makes_prompt else {}
        if self.takes_seed and (seed is not None or "seed" in self.missing_columns):
            added["seed"] = seed or 0
        added = {name: one for name, one in added.items() if name not in self.refused_columns}
        columns = {k: v for k, v in self.columns.items() if k not in self.refused_columns}
        try:
            opening = self.env.reset(**columns, **added)
        except TypeError as error:
            # Its **kwargs may go on to something that has no use for what was added.
            unnamed = added.keys() - self.reset_parameters.keys()
            refused = {name for name in unnamed if f"argument '{name}'" in str(error)}
            if not refused:
                raise
            self.takes_seed &= "seed" not in refused
            self.refused_columns += refused - {"seed"}
            return self._start(seed)
        self.was_async = inspect.iscoroutine(opening)  # TRL would not wait for it; a rule says so.
        return awaited(opening) if self.was_async else opening

    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, float, bool]:
        try:
            result = self.methods[tool](**arguments)
        except MemoryError:
            raise
        except Exception as error:
            return refusal(error), 0.0, False
        if isinstance(result, str):
            return result if type(result) is str else str(result), 0.0, False
        if is_content(result):
            self._blocks = result
            return text_of(result), 0.0, False
        reply = Stringified(result)
        reply.kind = type(result).__name__
        return reply, 0.0, False

    def _require_columns(self, target: Target) -> None:
        for name in self.refused_columns:
            if name in target.reset_kwargs and name != "prompt":
                hint = suggest(name, self.reset_parameters)
                raise UsageError(f"--reset-kwarg {name}: reset() takes no such argument.{hint}")
        for name in self.missing_columns:
            if name != "seed" and not target.tools.rows:
                raise UsageError(
                    f"reset() needs the column {name!r}. Give --dataset FILE, or "
                    f"--reset-kwarg {name}=VALUE."
                )
