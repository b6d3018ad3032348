"""Scores rollouts as GRPOTrainer does: a weighted sum of reward functions, plus get_reward()."""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rlvet.adapters.importing import load
from rlvet.adapters.tools.awaiting import awaited, is_async, waiting
from rlvet.core.errors import UsageError
from rlvet.core.grpo import RewardSource
from rlvet.core.signatures import is_starred, required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.wording import count, type_name

_PASSED = {"prompts", "completions", "completion_ids", "environments"}
_PASSED |= {"trainer_state", "log_extra", "log_metric"}
_GROUP = 8  # TRL's default.


class WrongCount(ValueError):
    """A reward function did not give one score for each rollout."""


@dataclass(frozen=True)
class _Term:
    name: str
    function: Callable[..., Any]
    weight: float = 1.0
    is_async: bool = False
    takes_batch: bool = False  # Otherwise it takes one instance.


class Rewards:
    """A function of the instance is no form of TRL's, and gives the whole score by itself."""

    def __init__(self, target: Target, env: Any, *, reads_instance: bool) -> None:
        """`reads_instance` says whether its get_reward() or `reward` attribute counts."""
        self.has_get_reward = reads_instance and inspect.isfunction(
            getattr(type(env), "get_reward", None)
        )
        self._env, self._reads_instance = env, reads_instance
        self._given = _given_terms(target)
        self._terms = self._given
        # A decorator that hides the parameters leaves the form to be found by trying.
        self._may_take_instance = len(self._given) == 1 and _is_opaque(self._given[0].function)
        if self.has_get_reward and (self.reads_text or not self._given):
            own = _Term("get_reward()", _get_reward, is_async=is_async(env.get_reward))
            self._terms = [*self._given, own]
        self._terms = sorted(self._terms, key=lambda term: term.is_async)  # TRL's order.

    @property
    def reads_text(self) -> bool:
        return any(term.takes_batch for term in self._terms)

    @property
    def source(self) -> RewardSource | None:
        if self.reads_text:
            return RewardSource.SUM if self.has_get_reward else RewardSource.TRL_FUNCTION
        if self._terms:
            return RewardSource.FUNCTION if self._given else RewardSource.METHOD
        declared = getattr(type(self._env), "reward", None)
        exists = hasattr(self._env, "reward") if declared is None else not callable(declared)
        return RewardSource.ATTRIBUTE if exists and self._reads_instance else None

    def scores(self, environments: Sequence[Any], arguments: dict[str, Any]) -> list[Any]:
        """Return each rollout's total, or else the term that is no number, as it was given.

        `arguments` are TRL's other keywords, which only a function that `reads_text` needs.
        """
        if not self._terms:
            return [env.reward if self.source else 0.0 for env in environments]
        try:
            columns = [_column(term, environments, arguments) for term in self._terms]
        except TypeError as error:
            if not self._may_take_instance:
                raise
            term = replace(self._given[0], takes_batch=False)
            try:
                columns, self._terms = [_column(term, environments, arguments)], [term]
            except TypeError:
                raise error from None
        self._may_take_instance = False
        weights = [term.weight for term in self._terms]
        return [_total(values, weights) for values in zip(*columns, strict=True)]

    def miscount(self, env: Any, arguments: dict[str, Any]) -> str | None:
        """Return what is wrong with the number of scores for a whole group, if anything is."""
        for term in (term for term in self._terms if term.takes_batch):
            try:
                _of_batch(term, *_as_group(env, arguments))
            except WrongCount as problem:
                return str(problem)
            except Exception:  # It may well refuse to score one instance several times.
                continue
        return None


def as_number(value: Any) -> float | None:
    """Return what TRL makes of one score, with NaN for None, or None if TRL would stop on it."""
    if value is None:
        return math.nan
    # PyTorch takes a tensor of one entry whatever its shape, but no array, even one with no axis.
    is_tensor = hasattr(value, "numel")
    is_array = hasattr(value, "__len__") and not is_tensor
    if is_array or isinstance(value, complex):
        return None
    try:
        return float(value.detach() if is_tensor else value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None


def _total(values: Sequence[Any], weights: Sequence[float]) -> Any:
    if weights == [1.0]:
        return values[0]
    terms = []
    for value, weight in zip(values, weights, strict=True):
        if (number := as_number(value)) is None:
            return value
        if not math.isnan(number):
            terms.append(0.0 if math.isnan(number * weight) else number * weight)
    return sum(terms) if terms else None


def _get_reward(env: Any) -> Any:
    return waiting(env.get_reward)()


def _column(term: _Term, environments: Sequence[Any], arguments: dict[str, Any]) -> list[Any]:
    if not term.takes_batch:
        values = map(term.function, environments)
        if term.function is _get_reward:
            return list(values)
        return [awaited(value) if inspect.iscoroutine(value) else value for value in values]
    try:
        return _of_batch(term, environments, arguments)
    except Exception:
        if len(environments) == 1:  # TRL never gives so small a batch, so that may be the cause.
            with suppress(Exception):
                return _of_batch(term, *_as_group(environments[0], arguments))[:1]
        raise


def _as_group(env: Any, arguments: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    repeated = {name: one * _GROUP for name, one in arguments.items() if isinstance(one, list)}
    return [env] * _GROUP, arguments | repeated


def _of_batch(term: _Term, environments: Sequence[Any], arguments: dict[str, Any]) -> list[Any]:
    result = waiting(term.function)(**arguments | {"environments": list(environments)})
    try:
        each = iter(result)
    except TypeError:
        raise WrongCount(f"{term.name} returned {type_name(result)}, not a list") from None
    if len(values := list(each)) != len(environments):
        wanted = count(len(environments), "rollout")
        raise WrongCount(f"{term.name} returned {count(len(values), 'score')} for {wanted}")
    return values


def _given_terms(target: Target) -> list[_Term]:
    reference, weights = target.tools.reward, target.reward_weights
    loaded = load(reference) if reference else []
    is_list = isinstance(loaded, list | tuple)
    functions = list(loaded) if is_list else [loaded]
    if weights and len(weights) != len(functions):
        raise UsageError(
            f"--reward-weights has {count(len(weights), 'number')}, and --reward gives "
            f"{count(len(functions), 'function')}. get_reward() always has the weight 1."
        )
    if not reference:
        return []
    option, terms = f"--reward {reference.text}", []
    if not functions:
        raise UsageError(f"{option} is an empty list.")
    columns = {*target.tools.rows.columns, *target.reset_kwargs} - {"prompt", "completion"}
    for function, weight in zip(functions, weights or [1.0] * len(functions), strict=True):
        if not callable(function) or inspect.isclass(function):
            what = "a class" if callable(function) else type_name(function)
            raise UsageError(f"{option} {'holds' if is_list else 'is'} {what}, not a function.")
        name = f"{getattr(function, '__name__', type(function).__name__)}()"
        takes_batch = is_list or _is_for_trl(function, columns, option)
        required = required_names(signature_or_any(function).parameters.values())
        missing = [one for one in required if one not in _PASSED | columns]
        if takes_batch and missing and not target.tools.rows:
            raise UsageError(
                f"{option}: {name} needs the column {missing[0]!r}. Give --dataset FILE, or "
                f"--reset-kwarg {missing[0]}=VALUE."
            )
        terms.append(_Term(name, function, weight, is_async(function), takes_batch))
    return terms


def _is_for_trl(function: Callable[..., Any], columns: Collection[str], option: str) -> bool:
    declared = signature_or_any(function)
    if _PASSED & declared.parameters.keys():
        return True
    with suppress(TypeError):
        declared.bind(**dict.fromkeys((*_PASSED, *columns)))
        return True
    try:
        declared.bind(None)
    except TypeError:
        raise UsageError(
            f"{option} takes {declared}. It must take the instance, or TRL's keywords, as in "
            "(environments, completions, **kwargs)."
        ) from None
    return False


def _is_opaque(function: Callable[..., Any]) -> bool:
    parameters = signature_or_any(function).parameters.values()
    return len(parameters) == 2 and all(map(is_starred, parameters))
