"""The Budget Router as a set of tools, for TRL's `GRPOTrainer(environment_factory=...)`."""

from typing import Any

from rlvet.envs.budget_router.grading import grade_episode
from rlvet.envs.budget_router.scenarios import HARD_MULTI, Scenario, find
from rlvet.envs.budget_router.simulation import (
    ACTIONS,
    COSTS,
    LONGEST_QUEUE,
    STEPS,
    Record,
    Simulation,
)


class BudgetRouterGRPOEnv:
    """Trainers offer every public method but `reset` to the model, so helpers are private.

    `reward` stays 0.0 until the call that ends the episode. That call sets it to the published
    grade and raises `ValueError`, as the original does.
    """

    history: list[Record]
    actual_degradation_start: int  # The step on which A starts to fail, after jitter.
    reward: float

    def __init__(self) -> None:
        self._start(HARD_MULTI, seed=0)

    def reset(
        self, scenario: Scenario | str = "hard_multi", seed: int | None = None, **other_columns: Any
    ) -> str:
        """Start an episode and describe it. As in the original, an unknown name is `hard_multi`."""
        self._start(find(scenario) or HARD_MULTI, None if seed is None else int(seed))
        simulation = self._simulation
        prices = ", ".join(f"{name} ${cost:.2f}" for name, cost in COSTS.items())
        return (
            f"Scenario {simulation.scenario.name}: route or shed one request on each step.\n"
            f"Budget: ${simulation.budget:.2f} (100.0%) for {STEPS} steps. Do not use it all.\n"
            f"Provider prices: {prices}.\n"
            f"Provider status is the recent success rate, or 0.50 if untried: {self._statuses()}.\n"
            f"Queue: {simulation.queue}/{LONGEST_QUEUE}. Latency: {simulation.latency:.0f} ms.\n"
            f"Tools: {', '.join(ACTIONS)}."
        )

    def route_to_a(self) -> str:
        """Send this request to provider A: the cheapest at $0.01, and the least reliable."""
        return self._play("route_to_a")

    def route_to_b(self) -> str:
        """Send this request to provider B: $0.05, and fairly reliable."""
        return self._play("route_to_b")

    def route_to_c(self) -> str:
        """Send this request to provider C: the dearest at $0.10, and the most reliable."""
        return self._play("route_to_c")

    def shed_load(self) -> str:
        """Drop this request unserved. It costs nothing and shortens the queue."""
        return self._play("shed_load")

    def _start(self, scenario: Scenario, seed: int | None) -> None:
        self._simulation = Simulation(scenario, seed)
        self.history = self._simulation.history
        self.actual_degradation_start = self._simulation.onsets["A"]
        self.reward = 0.0

    def _play(self, action: str) -> str:
        line = self._describe(self._simulation.play(action))
        if not self._simulation.ended:
            return line
        self.reward = grade_episode(self.history)["overall_score"]
        raise ValueError(f"The episode is over, with a score of {self.reward:.4f}. {line}")

    def _describe(self, record: Record) -> str:
        simulation = self._simulation
        if record["provider"] is None:
            outcome = "shed"
        elif simulation.exhausted:
            outcome = f"budget exhausted at {record['provider']}"
        else:
            outcome = f"{'served' if record['request_succeeded'] else 'failed'} by "
            outcome += record["provider"]
        return (
            f"Step {record['step']} {record['action_type']}: {outcome}, "
            f"{record['latency_ms']:.0f} ms, ${record['cost']:.2f}. "
            f"Budget {simulation.observe().budget_remaining:.1%}, "
            f"steps left {STEPS - simulation.step}. Status {self._statuses()}. "
            f"Queue {simulation.queue}{' (overflow)' if record['queue_overflow'] else ''}."
        )

    def _statuses(self) -> str:
        statuses = zip(COSTS, self._simulation.observe(), strict=False)
        return " ".join(f"{name}={status:.2f}" for name, status in statuses)
