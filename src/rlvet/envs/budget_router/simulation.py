"""One episode of routing, which both forms of the environment play.

A seed gives the original's draws. The published grades depend on their order, and on the budget
being a double from which costs are taken one at a time.
"""

import random
from collections import deque
from typing import Any, NamedTuple

from rlvet.envs.budget_router.scenarios import Decline, Scenario

Record = dict[str, Any]

PROVIDER_OF = {"route_to_a": "A", "route_to_b": "B", "route_to_c": "C", "shed_load": None}
ACTIONS = tuple(PROVIDER_OF)
COSTS = {"A": 0.01, "B": 0.05, "C": 0.10}
BASE_LATENCIES = {"A": 100.0, "B": 150.0, "C": 200.0}
STEPS, LONGEST_QUEUE, LATENCY_LIMIT = 20, 10, 500.0
STATUS_WINDOW, UNTRIED = 5, 0.5


class Observation(NamedTuple):
    """Every entry is from 0 to 1."""

    provider_a_status: float
    provider_b_status: float
    provider_c_status: float
    budget_remaining: float
    queue_backlog: float
    system_latency: float
    step_count: float


class _Outcome(NamedTuple):
    reward: float
    succeeded: bool = False
    latency: float = 0.0
    overflow: bool = False


class Simulation:
    def __init__(self, scenario: Scenario, seed: int | None) -> None:
        self._random = random.Random(seed)
        self.scenario = scenario
        self.history: list[Record] = []
        self.step = self.queue = 0
        self.budget = scenario.budget
        self.latency = 100.0
        self.exhausted = False
        self._declines = {"A": scenario.decline_of_a}
        if scenario.decline_of_b:
            self._declines["B"] = scenario.decline_of_b
        self.onsets = {name: self._draw_onset(decline) for name, decline in self._declines.items()}
        self._starting_health = {"A": scenario.health_of_a, "B": 0.92, "C": 0.99}
        self._health = dict(self._starting_health)
        self._recent = {name: deque[bool](maxlen=STATUS_WINDOW) for name in COSTS}
        self._statuses = dict.fromkeys(COSTS, UNTRIED)

    @property
    def ended(self) -> bool:
        return self.exhausted or self.step >= STEPS

    def observe(self) -> Observation:
        return Observation(
            provider_a_status=self._statuses["A"],
            provider_b_status=self._statuses["B"],
            provider_c_status=self._statuses["C"],
            budget_remaining=self.budget / self.scenario.budget,
            queue_backlog=self.queue / LONGEST_QUEUE,
            system_latency=min(1.0, self.latency / LATENCY_LIMIT),
            step_count=self.step / STEPS,
        )

    def play(self, action: str) -> Record:
        """Take one of `ACTIONS`, and return the record that this adds to the history."""
        if self.ended:
            raise ValueError("The episode is over. No further request can be routed or shed.")
        provider = PROVIDER_OF[action]
        self.step += 1
        self._decline()
        outcome = self._route(provider) if provider else self._shed()
        self.latency = outcome.latency
        record: Record = {
            "step": self.step,
            "action_type": action,
            "provider": provider,
            "request_succeeded": outcome.succeeded,
            "cost": COSTS[provider] if provider else 0.0,
            "latency_ms": round(outcome.latency, 2),
            "reward": outcome.reward,
            "queue_overflow": outcome.overflow,
            "sla_ceiling_ms": LATENCY_LIMIT,
            "initial_budget": self.scenario.budget,
            "degradation_start_step": self.onsets["A"],
            "secondary_degradation_start_step": self.onsets.get("B"),
        }
        if self.exhausted:
            record["budget_exhausted"] = True
        self.history.append(record)
        return record

    def _draw_onset(self, decline: Decline) -> int:
        if not decline.jitter:
            return decline.onset
        return max(0, decline.onset + self._random.randint(-decline.jitter, decline.jitter))

    def _decline(self) -> None:
        for name, decline in self._declines.items():
            if self.step >= self.onsets[name]:
                loss = decline.rate + self._random.gauss(0, 0.02)
                self._health[name] = max(0.05, self._health[name] - loss)

    def _shed(self) -> _Outcome:
        self.queue = max(0, self.queue - 1)
        return _Outcome(reward=-0.5)

    def _route(self, provider: str) -> _Outcome:
        recent = self._recent[provider]
        self.budget -= COSTS[provider]
        if self.budget <= 0:
            self.budget, self.exhausted = 0.0, True
            if not recent:
                self._statuses[provider] = self._starting_health[provider]
            return _Outcome(reward=-10.0)

        succeeded = self._random.random() < self._health[provider]
        noise = self._random.gauss(0, self.scenario.latency_noise)
        congestion = 1 + 0.5 * self.queue / LONGEST_QUEUE
        if succeeded:
            latency = max(10.0, (BASE_LATENCIES[provider] + noise) * congestion)
            self.queue = max(0, self.queue - 1)
        else:
            latency = (BASE_LATENCIES[provider] + abs(noise) + 200) * congestion
            self.queue = min(LONGEST_QUEUE, self.queue + 2)
        recent.append(succeeded)
        self._statuses[provider] = sum(recent) / len(recent)

        spending = 5 * COSTS[provider] / self.scenario.budget
        lateness = max(0.0, latency - LATENCY_LIMIT) / LATENCY_LIMIT
        reward = (1 if succeeded else -2) - spending - lateness
        return _Outcome(reward, succeeded, latency, overflow=self.queue == LONGEST_QUEUE)
