"""The Budget Router as a Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np

from rlvet.envs.budget_router.scenarios import HARD_MULTI, SCENARIOS, Scenario, find
from rlvet.envs.budget_router.simulation import ACTIONS, Observation, Record, Simulation


class BudgetRouterEnv(gym.Env):
    """Action: route to A, B or C, or shed the request.

    Observation: the three providers' recent success rates, and the budget left, the queue, the
    last latency and the step, each as a share of its limit. The policy can see the end coming,
    so step 20 terminates the episode. `info["requests_served"]` counts the successes so far.
    """

    metadata = {"render_modes": []}

    def __init__(self, scenario: Scenario | str = HARD_MULTI) -> None:
        self._scenario = _known(scenario)
        self._simulation = Simulation(self._scenario, seed=0)
        self.action_space = gym.spaces.Discrete(len(ACTIONS))
        # Single precision would move budgets across the heuristic's threshold of 0.10.
        self.observation_space = gym.spaces.Box(0.0, 1.0, (len(Observation._fields),), np.float64)

    @property
    def history(self) -> list[Record]:
        """A record of each step of this episode, for the graders."""
        return self._simulation.history

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options={"scenario": name}` chooses the scenario for this episode only."""
        super().reset(seed=seed)
        scenario = _known((options or {}).get("scenario", self._scenario))
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        self._simulation = Simulation(scenario, seed)
        return np.array(self._simulation.observe()), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not 0 <= int(action) < len(ACTIONS):
            raise ValueError(f"The action must be from 0 to {len(ACTIONS) - 1}, not {action}.")
        simulation = self._simulation
        reward = simulation.play(ACTIONS[int(action)])["reward"]
        return np.array(simulation.observe()), reward, simulation.ended, False, self._info()

    def _info(self) -> dict[str, Any]:
        return {"requests_served": sum(record["request_succeeded"] for record in self.history)}


def _known(name: Scenario | str) -> Scenario:
    if scenario := find(name):
        return scenario
    raise ValueError(f"scenario must be one of {', '.join(SCENARIOS)}, not {name!r}.")
