"""Finds the trainer that the user names: their own function, or one that is built in."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rlvet import agents
from rlvet.adapters.importing import definitions, import_source, load_function
from rlvet.core.errors import UsageError, suggest
from rlvet.core.signatures import signature
from rlvet.core.target import ObjectRef
from rlvet.core.wording import listing
from rlvet.protection.places import is_file

Train = Callable[..., Any]
SIGNATURE = "train(make_env, *, gamma, steps, seed)"
BUILT_IN = (
    *(f"sb3:{name}" for name in ("PPO", "A2C", "DQN", "SAC")),
    "rllib:PPO",
    *(f"rlvet:{name}" for name in agents.NAMES if name != "random"),
)
# A prefix's module here, and the packages that it needs.
_LIBRARIES = {
    "sb3": ("sb3", ("stable_baselines3",)),
    "rllib": ("rllib", ("ray", "torch")),
    "rlvet": ("learners", ()),
}


def built_in_name(text: str) -> str | None:
    """Return the usual spelling of a built-in trainer's name, or None for any other trainer."""
    folded = text.casefold().replace("-", "_").replace(" ", "")
    if name := next((name for name in BUILT_IN if name.casefold() == folded), None):
        return name
    if folded.partition(":")[0] in _LIBRARIES or (":" not in text and not is_file(text)):
        by_ending = [name for name in BUILT_IN if name.casefold().endswith(f":{folded}")]
        raise UsageError(
            f"There is no built-in trainer {text!r}."
            f"{suggest(by_ending[0] if by_ending else text, BUILT_IN)} Give file.py:train, "
            f"package.module:train, or one of {listing(BUILT_IN, len(BUILT_IN))}."
        )
    return None


def load_trainer(reference: ObjectRef, kwargs: dict[str, Any]) -> Train:
    """Runs in a worker. The result takes `kwargs` beside the usual arguments."""
    if reference.pickled is None and reference.text in BUILT_IN:
        train = _load_built_in(reference.text, kwargs)
    elif reference.pickled is None and ":" not in reference.text:
        known = definitions(import_source(reference.text))
        raise UsageError(f"Name the function too, as in {reference.text}:train.{known}")
    else:
        train = load_function(reference, "The trainer")
    try:
        signature(train).bind(None, gamma=0, steps=0, seed=0, **kwargs)
    except TypeError as error:
        extra = f" with --kwarg {listing(kwargs)}" if kwargs else ""
        raise UsageError(
            f"{reference.text} cannot be called as {SIGNATURE}{extra}: {error}."
        ) from None
    return train


def _load_built_in(text: str, kwargs: dict[str, Any]) -> Train:
    prefix, _, name = text.partition(":")
    module, packages = _LIBRARIES[prefix]
    if missing := [package for package in packages if find_spec(package) is None]:
        raise UsageError(
            f'{text} needs {listing(missing)}. Install it: pip install "/path/to/rlvet[{prefix}]"'
        )
    return import_module(f"{__name__}.{module}").trainer(name, kwargs)
