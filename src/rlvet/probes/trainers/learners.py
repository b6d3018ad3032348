"""rlvet's own reference agents, as trainers."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rlvet import agents


def trainer(name: str, kwargs: dict[str, Any]) -> Callable[..., Any]:
    def train(make_env: Callable[[], Any], *, gamma: float, steps: int, seed: int) -> Any:
        env = make_env()
        agent = agents.make(name, env, seed, gamma=gamma)
        agent.learn(env, steps)
        actor = agent.actor("evaluation")
        return SimpleNamespace(
            act=actor.act,
            value=None if type(agent).value is agents.Agent.value else agent.value,
            reset=actor.reset if name.endswith("gru") else None,
        )

    return train
