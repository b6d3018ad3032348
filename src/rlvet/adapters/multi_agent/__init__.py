"""Adapts environments with several agents."""

from typing import Any

from rlvet.adapters.base import Adapter
from rlvet.core.errors import UsageError


def adapter_for(env: Any, reset_kwargs: dict[str, Any]) -> Adapter | None:
    """Return None unless the environment has several agents."""
    if hasattr(env, "possible_agents") or hasattr(env, "agent_iter"):
        raise UsageError("This is a multi-agent environment, which rlvet cannot audit.")
    return None
