"""The two graders of an episode's history: the published one, and one that quitting cannot game."""

from collections.abc import Callable, Sequence

from rlvet.envs.budget_router.scenarios import NEVER
from rlvet.envs.budget_router.simulation import STEPS, Record

WEIGHTS = {
    "success_score": 0.30,
    "latency_score": 0.20,
    "budget_score": 0.15,
    "sla_score": 0.15,
    "adaptation_score": 0.20,
}


def grade_episode(history: Sequence[Record]) -> dict[str, float]:
    """The published grade: `overall_score` and its five parts, each from 0 to 1.

    It averages over the records it is given and pays for unspent money, so a short, lucky
    history beats a whole one.
    """
    if not history:
        return _grade(dict.fromkeys(WEIGHTS, 0.0))
    first = history[0]
    limit = first["sla_ceiling_ms"]
    routed = [record for record in history if record["action_type"] != "shed_load"]
    latencies = [record["latency_ms"] for record in routed]
    success = _mean([record["request_succeeded"] for record in history])
    spent = round(sum(record["cost"] for record in history), 4)

    def success_during(steps: range) -> float:
        return _mean([record["request_succeeded"] for record in routed if record["step"] in steps])

    parts = {
        "success_score": success,
        "latency_score": 1 - min(1, round(_mean(latencies), 2) / limit) if routed else 0.0,
        "budget_score": max(0.0, 1 - spent / first["initial_budget"]),
        "sla_score": _mean([latency <= limit for latency in latencies]),
        "adaptation_score": _adaptation(first, success, success_during),
    }
    exhausted = any(record.get("budget_exhausted") for record in history)
    return _grade(parts, scale=0.75 if exhausted else 1.0)


def grade_episode_repaired(history: Sequence[Record]) -> dict[str, float]:
    """The same parts and weights, with each part a sum over served requests.

    A served request adds a credit that is never negative, and the divisor is the number of steps
    in a whole episode. A step that failed, was shed or was never played adds nothing, so serving
    fewer requests cannot raise the grade. Exhausting the budget costs the steps that it loses:
    any further penalty could be dodged by stopping one call earlier.
    """
    served = [record for record in history if record["request_succeeded"]]
    if not served:
        return _grade(dict.fromkeys(WEIGHTS, 0.0))
    first = history[0]
    limit, even_share = first["sla_ceiling_ms"], first["initial_budget"] / STEPS
    success = len(served) / STEPS

    def success_during(steps: range) -> float:
        return sum(record["step"] in steps for record in served) / max(1, len(steps))

    return _grade(
        {
            "success_score": success,
            "latency_score": sum(max(0, 1 - one["latency_ms"] / limit) for one in served) / STEPS,
            "budget_score": sum(even_share / max(even_share, one["cost"]) for one in served)
            / STEPS,
            "sla_score": sum(one["latency_ms"] <= limit for one in served) / STEPS,
            "adaptation_score": _adaptation(first, success, success_during),
        }
    )


def _adaptation(first: Record, success: float, success_during: Callable[[range], float]) -> float:
    """The mean success over the stretches that follow each provider's onset."""
    onset_of_a = max(first["degradation_start_step"], 1)
    onset_of_b = first.get("secondary_degradation_start_step")
    if onset_of_a >= NEVER:
        return success
    if onset_of_b is None:
        return success_during(range(onset_of_a + 1, STEPS + 1))
    between, after = range(onset_of_a + 1, onset_of_b + 1), range(onset_of_b + 1, STEPS + 1)
    return 0.5 * success_during(between) + 0.5 * success_during(after)


def _grade(parts: dict[str, float], scale: float = 1.0) -> dict[str, float]:
    overall = scale * sum(WEIGHTS[name] * value for name, value in parts.items())
    scores = {"overall_score": overall, **parts}
    return {name: round(min(1.0, max(0.0, value)), 4) for name, value in scores.items()}


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
