"""Environments that only count, so that every sample says where it came from.

They follow the debug counters in RLlib's examples, repaired for today's interfaces.
"""

from importlib import import_module
from typing import Any

from rlvet.envs.debug_counter.single import DebugCounterEnv as DebugCounterEnv

# Each needs an optional framework, so each is imported only when asked for.
_EXTRAS = {"MultiAgentDebugCounterEnv": "rllib", "ParallelDebugCounterEnv": "pettingzoo"}


def __getattr__(name: str) -> Any:
    if name not in _EXTRAS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extra = _EXTRAS[name]
    try:
        return getattr(import_module(f"{__name__}.{extra}_env"), name)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'{name} needs {error.name}. Install it with: pip install "/path/to/rlvet[{extra}]"'
        ) from error
