"""Plays an episode and keeps a bounded account of it for a person to read."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.errors import UsageError
from rlvet.core.illustrations import Curve, Row, Trace
from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef
from rlvet.core.wording import show
from rlvet.rollout.columns import reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal

_FIRST_ROWS, _LAST_ROWS, _POINTS = 8, 4, 60
_LONGEST_TEXT, _LARGEST_ARRAY = 400, 64


def transcribe(
    context: RuleContext,
    script: Script,
    label: str,
    goal: ObjectRef | None = None,
    render: Callable[[], str | None] = lambda: None,
) -> Trace:
    """`render` is called after each call to the environment, and may return a frame of text.

    A labelled episode's numbers are rounded. A fault's are not, as it may lie in a last digit.
    """
    measure = goal and Goal(context, goal)
    cells = context.handler.step_format
    rows, totals, goals = list[Row](), list[float](), dict[int, float]()

    def write(value: Any) -> str:
        return _text(_rounded(value) if label else value)

    def read_goal() -> None:
        episode, info = context.session.episode, context.session.returned[1]
        with suppress(UsageError):
            if measure and isinstance(info, Mapping):
                goals[episode.length] = measure.of(episode, info)

    def look() -> None:
        episode = context.session.episode
        step = episode.length
        # Written now, as the record keeps no large observation and the next step may overwrite it.
        observation = cells.observation(context.session.raw_result[0], write)
        if measure and measure.is_cheap:
            read_goal()
        frame = render() or ""
        if step:
            action, reward = cells.last_action(episode, write), cells.last_reward(episode, write)
            rows.append(Row(step, action, observation, reward, frame))
            paid = reward_column(episode.rewards[-1:])
            totals.append(math.nan if paid is None else totals[-1] + paid.item())
        else:
            rows.append(Row(0, "", observation, "", frame))
            totals.append(0.0)
        del rows[_FIRST_ROWS + 1 : -_LAST_ROWS]

    episode = context.play(script, between=look, whole=bool(measure and not measure.is_cheap))
    if fault := episode.fault:
        action = cells.last_action(episode, write) if fault.step else ""
        rows.append(Row(fault.step, action, _text(fault.message), ""))
    else:
        read_goal()
    return Trace(
        label,
        script.seed,
        episode.length,
        _ending(episode),
        tuple(rows),
        _thinned("reward", dict(enumerate(totals))),
        _thinned(measure.name, goals) if measure else None,
    )


def _ending(episode: Episode) -> str:
    if episode.fault:
        return "failed"
    return episode.ending.word


def _text(value: Any) -> str:
    text = str(value) if isinstance(value, str) else show(value)
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + " [...]"


def _rounded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.size <= _LARGEST_ARRAY:
        value = value.tolist()
    if isinstance(value, float):
        digits = 3 if abs(value) >= 0.1 else 2
        return round(value, 1) if abs(value) >= 100 else float(f"{value:.{digits}g}")
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    if type(value) in (list, tuple) and len(value) <= _LARGEST_ARRAY:
        return type(value)(map(_rounded, value))
    return value


def _thinned(name: str, by_step: dict[int, float]) -> Curve:
    """Keep evenly spaced points, always with the last."""
    steps = [step for step, value in by_step.items() if math.isfinite(value)]
    places = np.linspace(0, len(steps) - 1, min(len(steps), _POINTS)).round().astype(int)
    kept = tuple(steps[place] for place in places)
    return Curve(name, kept, tuple(by_step[step] for step in kept))
