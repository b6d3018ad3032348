"""The original project's heuristic."""

from collections.abc import Sequence

from rlvet.envs.budget_router.simulation import ACTIONS, UNTRIED


def heuristic_baseline(observation: Sequence[float]) -> int:
    """Choose the cheapest provider that is untried or mostly succeeds, or else shed.

    It reads the first four entries of an observation, and returns an index into `ACTIONS`.
    """
    *statuses, budget_remaining = observation[:4]
    affordable = statuses[:2] if budget_remaining < 0.10 else statuses
    for action, status in enumerate(affordable):
        if status > 0.52 or status == UNTRIED:
            return action
    return ACTIONS.index("shed_load")
