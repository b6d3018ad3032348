"""Plays an episode and keeps a bounded account of it for a person to read."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import UsageError
from rlvet.core.illustrations import Curve, Row, Trace
from rlvet.core.kinds import Kind
from rlvet.core.multi_agent import MultiAgentEpisode
from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef
from rlvet.core.tools import Refusal, written
from rlvet.core.wording import count, show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal

_FIRST_ROWS, _LAST_ROWS, _POINTS = 8, 4, 60
_LONGEST_TEXT, _LARGEST_ARRAY, _MOST_AGENTS = 400, 64, 4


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
    rows, totals, goals = list[Row](), list[float](), dict[int, float]()

    def write(value: Any) -> str:
        return _text(_rounded(value) if label else value)

    # Of what an environment with several agents gives as a dict by agent.
    describe = partial(_by_agent, write) if context.profile.kind is Kind.MULTI_AGENT else write

    def read_goal() -> None:
        episode, info = context.session.episode, context.session.returned[1]
        with suppress(UsageError):
            if measure and isinstance(info, Mapping):
                goals[episode.length] = measure.of(episode, info)

    def look() -> None:
        episode = context.session.episode
        step = episode.length
        # Written now, as the record keeps no large observation and the next step may overwrite it.
        observation = describe(context.session.originals[0])
        if measure and measure.is_cheap:
            read_goal()
        frame = render() or ""
        if step:
            paid = (
                episode.turns[-1].rewards
                if isinstance(episode, MultiAgentEpisode)
                else episode.rewards[-1]
            )
            rows.append(Row(step, _action(context, describe), observation, describe(paid), frame))
            totals.append(totals[-1] + _number(episode.rewards[-1]))
        else:
            rows.append(Row(0, "", observation, "", frame))
            totals.append(0.0)
        del rows[_FIRST_ROWS + 1 : -_LAST_ROWS]

    episode = context.play(script, between=look, whole=bool(measure and not measure.is_cheap))
    if fault := episode.fault:
        action = _action(context, describe) if fault.step else ""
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
    return "stopped" if episode.ending is Ending.CONTINUES else episode.ending.name.lower()


def _action(context: RuleContext, describe: Callable[[Any], str]) -> str:
    episode = context.session.episode
    action = episode.actions[-1]
    if context.profile.kind is Kind.TOOLS:
        return _text(written(action))
    if episode.agents:  # The record covers the whole roster, but only these were asked to act.
        action = {agent: action[agent] for agent in episode.agents[-1] if agent in action}
    return describe(action)


def _by_agent(write: Callable[[Any], str], values: Mapping[Any, Any]) -> str:
    lines = [f"{agent}: {write(value)}" for agent, value in islice(values.items(), _MOST_AGENTS)]
    others = len(values) - len(lines)
    return "\n".join(lines + [f"and {count(others, 'more agent')}"] * bool(others))


def _text(value: Any) -> str:
    text = str(value) if isinstance(value, str) else show(value)
    if isinstance(value, Refusal):
        text = f"raised {value.kind}: {text}"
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


def _number(reward: Any) -> float:
    try:
        return np.asarray(reward, float).item()
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _thinned(name: str, by_step: dict[int, float]) -> Curve:
    """Keep evenly spaced points, always with the last."""
    steps = [step for step, value in by_step.items() if math.isfinite(value)]
    places = np.linspace(0, len(steps) - 1, min(len(steps), _POINTS)).round().astype(int)
    kept = tuple(steps[place] for place in places)
    return Curve(name, kept, tuple(by_step[step] for step in kept))
