"""Reads what a collector returns into rows, and says what is wrong with its shape."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlvet.core.errors import UsageError, describe_error, suggest
from rlvet.core.wording import listing, show, type_name

OBSERVATIONS = ("observations", "next_observations")
END_FLAGS = ("terminated", "truncated", "episode_ends")
FLAGS = (*END_FLAGS, "episode_starts")
_COLUMNS = (*OBSERVATIONS, "actions", "rewards", *FLAGS, "valid")
_LABELS = ("ordered", "sampled", "name", "agent", "episode_id", "bootstrap")
_MOST_ROWS = 10**6
_WANTED = 'A batch is a dict such as {"observations": ..., "actions": ..., "rewards": ...}.'
_DONES = (
    ' Say which you mean: "episode_ends" if it is the flag that the row\'s step returned, '
    '"terminated" if that leaves out time limits, or "episode_starts" if it marks an episode\'s '
    "first row, as in CleanRL's PPO."
)


@dataclass(frozen=True, eq=False)
class StoredBatch:
    number: int
    name: str  # Batches of one name hold each step once between them.
    ordered: bool
    order_guessed: bool  # It may have been flattened, and nobody said that its order matters.
    sampled: bool
    agent: Any
    episode_id: Any
    bootstrap: Callable[[np.ndarray], Any] | None


@dataclass(slots=True, eq=False)
class StoredRow:
    batch: StoredBatch
    position: tuple[int, ...]
    values: dict[str, Any]
    # Its neighbours in time, in an ordered batch.
    before: "StoredRow | None" = None
    after: "StoredRow | None" = None

    @property
    def place(self) -> str:
        batch = f"batch {self.batch.number}"
        if self.batch.name:
            batch += f" of {self.batch.name}"
        return f"row {list(self.position)} of {batch}" if self.position else batch

    def unlink(self) -> None:
        if self.before:
            self.before.after = None
        if self.after:
            self.after.before = None


def read(returned: Any) -> list[StoredRow]:
    """Each batch is copied as it comes, so a generator may reuse its buffers."""
    if isinstance(returned, str | np.ndarray) or not isinstance(returned, Iterable):
        raise UsageError(f"It returned {type_name(returned)}. Return or yield batches. {_WANTED}")
    rows: list[StoredRow] = []
    for number, batch in enumerate([returned] if isinstance(returned, Mapping) else returned, 1):
        if not isinstance(batch, Mapping):
            raise UsageError(f"Batch {number} is {type_name(batch)}. {_WANTED}")
        try:
            rows += _rows(number, batch, _MOST_ROWS - len(rows))
        except UsageError as error:
            raise UsageError(f"In batch {number}, {error}") from None
    if not rows:
        raise UsageError("It returned no samples.")
    return rows


def _rows(number: int, given: Mapping[Any, Any], room: int) -> list[StoredRow]:
    columns = _columns(given, room)
    shape = columns["observations"].shape[:-1]
    valid = columns.pop("valid", np.ones(shape))
    needs_order = "next_observations" not in columns and any(flag in columns for flag in FLAGS)
    if not (given.get("bootstrap") is None or callable(given["bootstrap"])):
        raise UsageError('"bootstrap" must be a function of an episode\'s final observation.')
    batch = StoredBatch(
        number,
        name=str(given.get("name", "")),
        ordered=bool(given.get("ordered", needs_order and not given.get("sampled"))),
        order_guessed="ordered" not in given and len(shape) == 1,
        sampled=bool(given.get("sampled")),
        agent=given.get("agent"),
        episode_id=given.get("episode_id"),
        bootstrap=given.get("bootstrap"),
    )
    rows = {
        at: StoredRow(batch, at, {key: _plain(column[at]) for key, column in columns.items()})
        for at in np.ndindex(shape)
        if valid[at]
    }
    if batch.ordered and shape:
        time = _time_axis(columns["observations"])
        for at, row in rows.items():
            if after := rows.get((*at[:time], at[time] + 1, *at[time + 1 :])):
                row.after, after.before = after, row
    return list(rows.values())


def _columns(given: Mapping[Any, Any], room: int) -> dict[str, np.ndarray]:
    for key in given:
        if key not in _COLUMNS + _LABELS:
            hint = _DONES if key in ("done", "dones") else suggest(str(key), _COLUMNS + _LABELS)
            hint = hint or f" The keys are {listing(_COLUMNS + _LABELS, 20)}."
            raise UsageError(f"the key {show(key)} is unknown.{hint}")
    if "observations" not in given:
        raise UsageError(f'"observations" is missing. {_WANTED}')
    columns = {key: _array(key, given[key]) for key in _COLUMNS if key in given}
    whole = columns["observations"]
    if not whole.size:
        return {"observations": np.empty((0, 4))}
    if whole.shape[-1:] != (4,):
        raise UsageError(
            f'"observations" has shape {whole.shape}, but each observation is 4 numbers. '
            "Store them as they came, with no stacking or encoding."
        )
    if whole.size // 4 > room:
        raise UsageError(f"the samples pass the limit of {_MOST_ROWS:,}.")
    for key, column in columns.items():
        wanted = whole.shape if key in OBSERVATIONS else whole.shape[:-1]
        if column.shape not in (wanted, (*wanted, 1)):
            raise UsageError(
                f'"{key}" has shape {column.shape}, where "observations" of shape {whole.shape} '
                f"calls for {wanted}. Give every key the same rows."
            )
        columns[key] = column.reshape(wanted)
    return columns


def _array(key: str, value: Any) -> np.ndarray:
    if value is None:
        raise UsageError(f'"{key}" is None. Leave out what is not stored.')
    try:
        return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value).astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f'"{key}" is not an array of numbers ({describe_error(error)}).') from None


def _plain(value: np.ndarray) -> Any:
    return tuple(value.tolist()) if value.ndim else float(value)


def _time_axis(observations: np.ndarray) -> int:
    """Buffers put time first or second. It is the axis along which the step counts go up."""
    steps = observations[..., -1]
    scores = [
        np.sum((np.diff(observations, axis=axis) == (0, 0, 0, 1)).all(axis=-1))
        for axis in range(steps.ndim)
    ]
    return int(np.argmax(scores))
