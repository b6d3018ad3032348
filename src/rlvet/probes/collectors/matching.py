"""Works out which step each stored row is meant to be, and which of its values are wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlvet.probes.collectors.batches import FLAGS, OBSERVATIONS, StoredRow
from rlvet.probes.collectors.log import LoggedStep, Stamp, StepLog

NAMING = (*OBSERVATIONS, "rewards")  # Keys whose values each belong to one step.
_ROUNDING = 1e-5


@dataclass(frozen=True, slots=True)
class MatchedRow:
    row: StoredRow
    taken: LoggedStep
    wrong: tuple[str, ...]


def expected(key: str, taken: LoggedStep) -> Any:
    match key:
        case "observations":
            return taken.stamp
        case "next_observations":
            return taken.stamp.next
        case "actions":
            return taken.action
        case "rewards":
            return taken.reward + (taken.bootstrap or 0.0)
        case "episode_starts":
            return taken.stamp.step == 0
        case "episode_ends":
            return taken.ends
    return getattr(taken, key)


def agrees(row: StoredRow, key: str, taken: LoggedStep) -> bool:
    """Whether the row's value is the step's, or differs in a way that does no harm."""
    stored, wanted = row.values[key], expected(key, taken)
    if (bool(stored) if key in FLAGS else stored) == wanted:
        return True
    match key:
        case "actions" if isinstance(wanted, float):
            # It is usual to store a continuous action as sampled, and send it clipped.
            return bool(abs(np.clip(stored, -1, 1) - np.clip(wanted, -1, 1)) < _ROUNDING)
        case "rewards":
            is_plain = taken.cut and stored == taken.reward
            return is_plain or (taken.bootstrap is not None and _is_near(stored, wanted))
        case "next_observations":
            # Nothing reads it where the flag that stops bootstrapping is set.
            stops = row.values.get("terminated", row.values.get("episode_ends"))
            return taken.terminated or (taken.at_limit and bool(stops))
        case "truncated" | "episode_ends":
            # The collector may cut an episode itself, or mark where a fragment stops.
            return bool(stored) and (taken.cut or (row.batch.ordered and _is_edge(row, row.after)))
        case "episode_starts":
            # With no row before it, the flag parts nothing. Loops begin with it unset.
            return _is_edge(row, row.before)
    return False


def _is_near(stored: Any, wanted: float) -> Any:
    return abs(stored - wanted) <= _ROUNDING * max(1.0, abs(wanted))


def _is_edge(row: StoredRow, neighbour: StoredRow | None) -> bool:
    if neighbour is None:
        return True
    (agent, _, env, _), theirs = row.values["observations"], neighbour.values["observations"]
    return (agent, env) != (theirs[0], theirs[2])


class RowMatcher:
    def __init__(self, log: StepLog) -> None:
        self.log = log
        self._by_reward = {one.reward: one for one in log.taken.values()}
        self._bootstrapped = [one for one in log.taken.values() if one.bootstrap is not None]
        self._totals = np.array([expected("rewards", one) for one in self._bootstrapped])

    def source(self, key: str, value: Any) -> Stamp | None:
        """Return the observation that a value is, or that earned it."""
        if key in OBSERVATIONS:
            return self.log.stamp(value)
        if value in self._by_reward:
            return self._by_reward[value].stamp
        near = np.flatnonzero(_is_near(self._totals, value) & np.isfinite(value))
        return self._bootstrapped[near[0]].stamp if near.size else None

    def match(self, rows: list[StoredRow]) -> tuple[list[MatchedRow], list[StoredRow]]:
        """Return the rows that name a step, and the rest.

        Any key may be the faulty one. Trusting that key would make one fault look like many, so
        each is trusted in turn, and the reading with the fewest faults wins.
        """
        readings = []
        for trusted in (key for key in NAMING if key in rows[0].values):
            keys = sorted(NAMING, key=lambda key: key != trusted)
            found = [(row, self._sample(row, keys)) for row in rows]
            samples = [sample for _, sample in found if sample]
            once = [sample.taken for sample in samples if not sample.row.batch.sampled]
            faults = sum(len(sample.wrong) for sample in samples) + len(once) - len(set(once))
            readings.append((faults, samples, [row for row, sample in found if not sample]))
            if not faults:
                break
        return min(readings, key=lambda reading: reading[0])[1:]

    def _sample(self, row: StoredRow, keys: list[str]) -> MatchedRow | None:
        for key in keys:
            if key in row.values and (stamp := self.source(key, row.values[key])):
                stamp = stamp._replace(step=stamp.step - (key == "next_observations"))
                if taken := self.log.taken.get(stamp):
                    wrong = tuple(key for key in row.values if not agrees(row, key, taken))
                    return MatchedRow(row, taken, wrong)
        return None
