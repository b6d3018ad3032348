"""Adapts environments with several agents, without importing their frameworks."""

from typing import Any

from gymnasium import Space

from rlvet.adapters.multi_agent.aec import AecAdapter
from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.adapters.multi_agent.parallel import ParallelAdapter
from rlvet.adapters.multi_agent.rllib import RllibAdapter


def adapter_for(env: Any, reset_kwargs: dict[str, Any]) -> MultiAgentAdapter | None:
    """Return None unless the environment has several agents."""
    if is_rllib_class(type(getattr(env, "unwrapped", env))):
        return RllibAdapter(env, reset_kwargs)
    space = getattr(env, "action_space", None)
    # A single-agent wrapper may pass on a game's attributes.
    if isinstance(space, Space) and not _has_base_in(type(env), "pettingzoo.utils.env"):
        return None
    if hasattr(env, "agent_iter"):
        return AecAdapter(env, reset_kwargs)
    if callable(space) or isinstance(space, Space) or hasattr(env, "possible_agents"):
        return ParallelAdapter(env, reset_kwargs)
    return None


def is_rllib_class(thing: Any) -> bool:
    return _has_base_in(thing, "ray.rllib.env.multi_agent_env")


def _has_base_in(thing: Any, module: str) -> bool:
    return any(base.__module__ == module for base in getattr(thing, "__mro__", ()))
