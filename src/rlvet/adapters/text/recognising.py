"""Tells a reward on text from an environment, and chooses its adapter."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rlvet.adapters import importing
from rlvet.adapters.text import reasoning_gym
from rlvet.adapters.text.base import TextAdapter, name_of
from rlvet.adapters.text.plain import COMPLETION_NAMES, PlainAdapter
from rlvet.adapters.text.trl import TrlRewardAdapter
from rlvet.adapters.text.verifiers import VerifiersAdapter, is_taskset
from rlvet.adapters.text.verl import VerlAdapter
from rlvet.core.errors import UsageError
from rlvet.core.secrets import secrets_in
from rlvet.core.signatures import required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.wording import show

_TRLS = {"completions", "completion_ids", "environments"}
_FORMS = (
    "rlvet knows TRL's (completions, **columns), verl's (data_source, solution_str, ground_truth, "
    "extra_info), and (completion, answer)."
)


class IsTextReward(UsageError):
    """An environment was expected. `rlvet check` takes this as its cue to audit the reward."""

    @classmethod
    def of(cls, target: Target) -> "IsTextReward":
        return cls(f"{target.source.text} is a reward on text, which only `rlvet check` takes.")


def names_reasoning_gym(target: Target) -> bool:
    return target.source.pickled is None and target.source.text.startswith(reasoning_gym.PREFIX)


def is_text_reward(thing: Any, target: Target) -> bool:
    """Call this before `thing` is called as a factory, and again on what that gave."""
    if isinstance(thing, list | tuple):
        return any(callable(one) and not inspect.isclass(one) for one in thing)
    if is_taskset(thing):
        return True
    if inspect.isclass(thing) or not callable(thing) or hasattr(thing, "reset"):
        return False
    parameters = signature_or_any(thing).parameters
    needed = [name for name in required_names(parameters.values()) if name not in target.kwargs]
    return bool(
        _TRLS & parameters.keys()
        or set(needed) & {"prompts", *COMPLETION_NAMES}
        or (len(needed) >= 2 and target.tools.rows)
    )


def load_adapter(target: Target, may_go_on: Callable[[int], bool]) -> TextAdapter:
    """`may_go_on` is asked, with the number so far, before each row that has to be made."""
    if names_reasoning_gym(target):
        _refuse_dataset(target)
        return reasoning_gym.ReasoningGymAdapter(target, may_go_on)
    thing = importing.load(target.source)
    if not is_text_reward(thing, target):  # A factory, which takes the arguments.
        thing, target = thing(**target.kwargs), replace(target, kwargs={})
    if is_taskset(thing):
        _refuse_dataset(target)
        return VerifiersAdapter(thing, target, may_go_on)
    adapter = _adapter_for(thing, target)
    adapter.secrets = frozenset(secrets_in("", thing))
    return adapter


def _adapter_for(thing: Any, target: Target) -> TextAdapter:
    is_list = isinstance(thing, list | tuple)
    functions = list(thing) if is_list else [thing]
    for function in functions:
        _require_callable_on_text(function, target)
    names = signature_or_any(functions[0]).parameters.keys()
    if is_list or names & {"prompts", *_TRLS}:
        return TrlRewardAdapter(functions, target)
    if {"data_source", "solution_str"} <= names:
        return VerlAdapter(thing, target)
    if names & {"solution_strs", "responses", "reward_inputs"}:
        raise UsageError(f"{name_of(thing)}{signature_or_any(thing)} is in no known form. {_FORMS}")
    return PlainAdapter(thing, target)


def _require_callable_on_text(function: Any, target: Target) -> None:
    name = target.source.text
    if not callable(function) or inspect.isclass(function) or hasattr(function, "state_dict"):
        raise UsageError(
            f"{name} holds {show(function)}, which is no function. To audit a reward model, "
            "name a function that calls it."
        )
    if "environments" in required_names(signature_or_any(function).parameters.values()):
        raise UsageError(
            f"{name} scores a tool environment. Name that, and pass the reward along: "
            f"rlvet check FILE.py:MyEnv --reward {name}"
        )


def _refuse_dataset(target: Target) -> None:
    if target.tools.rows:
        raise UsageError(f"{target.source.text} has rows of its own, so --dataset does not apply.")
