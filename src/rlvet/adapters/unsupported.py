"""Recognises targets that rlvet cannot audit as they are, and says what to name instead."""

import inspect
from contextlib import suppress
from typing import Any

from rlvet.core.errors import UsageError
from rlvet.core.signatures import signature_or_any
from rlvet.core.target import Target
from rlvet.protection.worker import expect_tools

_AS_TOOL = (
    "To audit it, wrap it in a class for TRL's environment_factory, whose reset() returns the "
    "first text, whose one tool passes a move to step(), and whose get_reward() gives the total."
)
_TEXT_GAMES = {"gem": "a GEM environment", "textarena": "a TextArena game"}


def refuse_text_game_id(text: str) -> None:
    package, _, name = text.partition(":")
    if package in _TEXT_GAMES and not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"{text} is {_TEXT_GAMES[package]}, which takes plain text. {_AS_TOOL}")


def refuse_other_interfaces(env: Any, target: Target) -> None:
    has_spaces = _declares(env, "action_space") or _declares(env, "action_spaces")
    if has_spaces or not (_has(env, "reset") and _has(env, "step")):
        return
    name = target.source.text
    if _has(env, "observation_spec") and _has(env, "action_spec"):
        raise UsageError(
            f"{name} has the dm_env interface. Name a factory that gives it Gymnasium's. For "
            "dm_control, Shimmy's DmControlCompatibilityV0 is that wrapper."
        )
    if _declares(env, "get_reward"):
        return
    packages = [base.__module__.partition(".")[0] for base in type(env).__mro__]
    what = next((_TEXT_GAMES[package] for package in packages if package in _TEXT_GAMES), None)
    is_known = what or target.tools.reward or "openenv" in packages
    if not is_known and _starts_like_a_text_game(env, target):
        what = "a text game, written as in GEM"
    if what:
        raise UsageError(f"{name} is {what}, whose step() takes plain text. {_AS_TOOL}")


def _starts_like_a_text_game(env: Any, target: Target) -> bool:
    """A TRL class may have a tool called `step` too, but its reset() gives text alone."""
    step = signature_or_any(env.step)
    if inspect.iscoroutinefunction(env.reset) or len(step.parameters) != 1:
        return False
    if _declares(env, "reward") or step.return_annotation in (str, "str"):
        return False  # Without a reset that its trainer would not make.
    expect_tools(target)  # It may yet be a tool environment.
    with suppress(Exception):  # It may need columns, which makes it no such game.
        match env.reset():
            case (str(), dict()):
                return not _declares(env, "reward")
    return False


def _has(env: Any, method: str) -> bool:
    return _declares(env, method) and callable(getattr(env, method))


def _declares(env: Any, name: str) -> bool:
    """A property is not run, as it may fail before a reset."""
    return hasattr(type(env), name) or hasattr(env, name)
