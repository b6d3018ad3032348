"""Builds an agent from its name."""

from difflib import get_close_matches
from importlib import import_module
from typing import Any

from rlvet.agents.base import Agent
from rlvet.core.errors import UsageError

# Named rather than imported, because importing a learner starts Numba.
_CLASSES = {
    "random": ("uniform", "RandomAgent"),
    "beta_thompson_sampling": ("tabular.thompson", "ThompsonAgent"),
    "ucb1": ("tabular.ucb1", "Ucb1Agent"),
    "tabular_q_learning": ("tabular.q_learning", "QLearningAgent"),
    "actor_critic_mlp": ("neural.agent", "MlpAgent"),
    "actor_critic_gru": ("neural.agent", "GruAgent"),
}
NAMES: tuple[str, ...] = tuple(_CLASSES)


def make(name: str, env: Any, seed: int = 0, *, gamma: float | None = None) -> Agent:
    """Return an untrained agent for the spaces of `env`, which is neither stepped nor kept.

    `gamma` defaults to the environment's `discount_factor`, or else 0.99. Raises
    `UnsupportedSpace` if the agent cannot work with one of the spaces.
    """
    if name not in NAMES:
        raise UsageError(
            f"There is no agent called {name!r}. Did you mean {_nearest(str(name))!r}? "
            f"The agents are {', '.join(NAMES)}."
        )
    module, class_name = _CLASSES[name]
    return getattr(import_module(f"rlvet.agents.{module}"), class_name)(env, seed, gamma)


def _nearest(name: str) -> str:
    # A fragment such as "gru" is far from every full name by edit distance.
    containing = [known for known in NAMES if name.lower() in known]
    return get_close_matches(name.lower(), containing or NAMES, n=1, cutoff=0.0)[0]
