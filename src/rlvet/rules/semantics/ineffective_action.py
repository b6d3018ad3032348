"""Finds actions that make no difference.

It replays an episode with one entry of the action changed throughout, or one Discrete action put
in place of another, and reports those that never changed an observation, a reward or an ending.
An action that matters only in states that blind play does not reach looks the same.

Why it hurts training: the policy cannot do what that action was meant for, and spends its
exploration on choices that do not matter.

How to fix: check the index, comparison or rounding that reads this action, or remove it from the
action space.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.core.episode import Episode
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import listing
from rlvet.rollout.difference import episode_difference
from rlvet.rollout.features import leaves
from rlvet.rollout.lab import Lab
from rlvet.rollout.membership import entry_name
from rlvet.rollout.sampling import working_range
from rlvet.rules.rule import NotApplicable, Passed, Undecided, experiment

_MOST_ENTRIES = 64
_STEPS_TO_ACCUSE = 200  # For each action or entry.


@dataclass(frozen=True)
class _Entry:
    name: str
    path: tuple[Any, ...]  # Into the action's JSON form.


@experiment("ineffective-action", Severity.WARNING, steps=6000, enough=100, compares=True)
def check(lab: Lab) -> Sighting | Passed | None:
    choices = lab.behaviours.choices
    is_masked = any(mask is not None for mask in lab.improvise(1).masks)
    if 1 < len(choices) <= _MOST_ENTRIES and not is_masked:
        return _alike_choices(lab, [int(choice) for choice in choices])
    return _idle_entries(lab)


def _lengths(lab: Lab) -> Iterator[int]:
    """Short episodes first, which clear most actions cheaply."""
    for round_number in range(lab.budget):
        if lab.steps_left > 0:
            yield min(4 * 2 ** min(round_number, 6), 120)


def _alike_choices(lab: Lab, choices: list[int]) -> Sighting | Passed:
    groups, tried, script = [choices], 0, Script(0)
    for length in _lengths(lab):
        members = sum(map(len, groups))
        script = lab.draft(min(length, lab.steps_left // members), lab.behaviours.held())
        share = lab.behaviours.random.choice((0.1, 0.3, 0.6))
        marks = [lab.behaviours.random.random() < share for _ in script.actions]
        plays = {
            choice: lab.play(Script(script.seed, _put(script.actions, marks, choice)))
            for group in groups
            for choice in group
        }
        tried += min(play.length for play in plays.values())
        groups = [part for group in groups for part in _split(group, plays) if len(part) > 1]
        if not groups:
            return Passed("Every action differed from every other.")
    _require_effort(tried)
    if groups == [choices]:
        what = "No action made any difference"
    else:
        what = f"Actions {listing(groups[0])} always did the same as each other"
        what += "".join(f", as did {listing(group)}" for group in groups[1:4])
    return Sighting(f"{what}, in {tried:,} steps of episodes that swapped them.", Trial((script,)))


def _put(actions: tuple[Any, ...], marks: list[bool], choice: int) -> tuple[Any, ...]:
    return tuple(choice if mark else action for action, mark in zip(actions, marks, strict=True))


def _split(group: list[int], plays: dict[int, Episode]) -> list[list[int]]:
    parts: list[list[int]] = []
    for choice in group:
        same = (part for part in parts if not episode_difference(plays[part[0]], plays[choice]))
        if part := next(same, None):
            part.append(choice)
        else:
            parts.append([choice])
    return parts


def _idle_entries(lab: Lab) -> Sighting | Passed:
    idle, tried, script = list(_entries(lab.action_space)), 0, Script(0)
    if not idle:
        raise NotApplicable("The action has no numeric entry with more than one value.")
    total = len(idle)
    idle = lab.behaviours.random.sample(idle, _MOST_ENTRIES) if total > _MOST_ENTRIES else idle
    for length in _lengths(lab):
        script = lab.draft(min(length, lab.steps_left // (len(idle) + 1)))
        donor = lab.draft(len(script.actions)).actions
        original = lab.play(script)
        tried += original.length
        for entry in list(idle):
            changed = tuple(map(_graft, script.actions, donor, repeat(entry.path)))
            if episode_difference(original, lab.play(Script(script.seed, changed))):
                idle.remove(entry)
        if not idle:
            return Passed(f"Each of {min(total, _MOST_ENTRIES)} entries tried had an effect.")
    _require_effort(tried)
    names = listing(entry.name for entry in idle)
    return Sighting(f"Changing {names} made no difference in {tried:,} steps.", Trial((script,)))


def _entries(space: spaces.Space) -> Iterator[_Entry]:
    for name, path, leaf in leaves(space, "action"):
        if limits := working_range(leaf):
            keys = tuple(_plain_keys(space, path))
            for position in map(tuple, np.argwhere(limits[0] < limits[1]).tolist()):
                yield _Entry(entry_name(name, position), (*keys, *position))


def _plain_keys(space: Any, path: tuple[Any, ...]) -> Iterator[Any]:
    for key in path:
        yield str(key) if isinstance(space, spaces.Dict) else key
        space = space[key]


def _graft(action: Any, donor: Any, path: tuple[Any, ...]) -> Any:
    if not path:
        return donor
    grafted = copy.copy(action)
    grafted[path[0]] = _graft(action[path[0]], donor[path[0]], path[1:])
    return grafted


def _require_effort(tried: int) -> None:
    if tried < _STEPS_TO_ACCUSE:
        raise Undecided(f"Some actions showed no effect, but in only {tried} steps each.")
