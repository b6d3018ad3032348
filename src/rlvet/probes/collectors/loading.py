"""Finds the collector that the user named. Runs in workers only."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

from rlvet.adapters.importing import load, load_function
from rlvet.core.errors import UsageError, suggest
from rlvet.core.target import ObjectRef
from rlvet.core.wording import listing

# The part before the colon names the module here, and the extra.
BUILT_IN = {
    "sb3:RolloutBuffer": "rollout_buffer",
    "sb3:ReplayBuffer": "replay_buffer",
    "rllib:SingleAgentEnvRunner": "single_agent",
    "rllib:MultiAgentEnvRunner": "multi_agent",
}
_CLASS_SETTINGS = ("rollout_buffer_class", "replay_buffer_class", "env_runner_cls")


def built_in_name(text: str) -> str | None:
    """Return the usual spelling of a built-in's name, or None for the user's own function."""
    prefix, colon, _ = text.lower().partition(":")
    if colon and prefix not in ("sb3", "rllib"):
        return None
    for name in BUILT_IN:
        if name.lower() == text.lower().replace("_", "").replace("-", ""):
            return name
    raise UsageError(
        f"There is no collector {text!r}.{suggest(text, BUILT_IN)} "
        f"The built-in ones are {listing(BUILT_IN)}. Name your own as file.py:collect."
    )


def load_collector(target: ObjectRef, kwargs: dict[str, Any]) -> Callable[..., Any]:
    if target.text not in BUILT_IN:
        function = load_function(target, "The collector")
        try:
            signature(function).bind("make_env", steps=0, seed=0, **kwargs)
        except TypeError as error:
            extras = "".join(f", {key}" for key in kwargs)
            raise UsageError(
                f"{target.text} cannot be called as collect(make_env, *, steps, seed{extras}): "
                f"{error}."
            ) from None
        return partial(function, **kwargs)
    extra = target.text.partition(":")[0]
    try:
        module = import_module(f"{__package__}.{extra}")
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{target.text} needs {error.name}. "
            f'Install it with: pip install "/path/to/rlvet[{extra}]"'
        ) from None
    classes = {
        key: load(ObjectRef(value))
        for key, value in kwargs.items()
        if key in _CLASS_SETTINGS and isinstance(value, str)
    }
    return partial(getattr(module, BUILT_IN[target.text]), **kwargs | classes)
