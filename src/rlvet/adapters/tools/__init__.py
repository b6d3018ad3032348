"""Adapts environments that a language model drives through tools."""

import inspect
from typing import Any

from rlvet.adapters.tools.base import ToolAdapter
from rlvet.adapters.tools.signatures import methods_of
from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.core.errors import UsageError
from rlvet.core.target import Target
from rlvet.protection.worker import expect_tools


def adapter_for(env: Any, target: Target) -> ToolAdapter | None:
    """Return None unless it is a tool environment."""
    if _descends_from(env, "openenv.core.env_server"):
        from rlvet.adapters.tools.openenv_class import OpenEnvClassAdapter

        expect_tools(target)  # Asking for its tools takes a step.
        return OpenEnvClassAdapter(env, target)
    if _descends_from(env, "openenv.core"):
        raise UsageError(
            f"{target.source.text} is an OpenEnv client. Name the server's URL, or its "
            "Environment class."
        )
    if not _is_for_trl(env, target):
        return None
    if target.tools.action_class:
        raise UsageError(f"{target.source.text} is no OpenEnv class, so it has no --action-class.")
    return TrlAdapter(env, target)


def _descends_from(env: Any, package: str) -> bool:
    return any(base.__module__.startswith(f"{package}.") for base in type(env).__mro__)


def _is_for_trl(env: Any, target: Target) -> bool:
    is_gym = _descends_from(env, "gym") or _descends_from(env, "gymnasium")
    marks = ("observation_space", "observation_spaces", "possible_agents", "num_envs")
    if (
        is_gym
        or any(hasattr(env, mark) for mark in marks)
        or not callable(getattr(env, "reset", None))
    ):
        return False
    methods = methods_of(env)
    if "step" not in methods:
        return bool(methods)
    # A Gymnasium environment that forgot its spaces has a step() too.
    is_scored = target.tools.reward or hasattr(env, "get_reward") or hasattr(env, "reward")
    is_described = "Args:" in (inspect.getdoc(methods["step"]) or "")
    return not hasattr(env, "action_space") and bool(is_scored or is_described)
