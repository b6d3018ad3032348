"""The four scenarios: the budget, and when and how fast the providers fail."""

from dataclasses import dataclass

NEVER = 999


@dataclass(frozen=True, slots=True)
class Decline:
    """From step `onset`, give or take `jitter`, a provider loses about `rate` of health a step."""

    onset: int
    rate: float
    jitter: int = 0


@dataclass(frozen=True, slots=True)
class Scenario:
    name: str
    budget: float
    health_of_a: float
    latency_noise: float  # A standard deviation, in milliseconds.
    decline_of_a: Decline
    decline_of_b: Decline | None = None


EASY = Scenario("easy", 1.00, 0.76, 30.0, Decline(NEVER, 0.0))
MEDIUM = Scenario("medium", 0.95, 0.85, 30.0, Decline(5, 0.15))
HARD = Scenario("hard", 0.85, 0.85, 50.0, Decline(0, 0.15, jitter=3))
HARD_MULTI = Scenario(
    "hard_multi", 1.10, 0.85, 50.0, Decline(0, 0.12, jitter=3), Decline(10, 0.10, jitter=3)
)

SCENARIOS = {scenario.name: scenario for scenario in (EASY, MEDIUM, HARD, HARD_MULTI)}


def find(scenario: Scenario | str) -> Scenario | None:
    if isinstance(scenario, Scenario):
        return scenario
    return SCENARIOS.get(str(scenario).strip().lower().replace("-", "_"))
