"""Finds actions that make no difference.

It replays an episode with one entry of the action changed throughout, or one Discrete action put
in place of another, and reports those that never changed an observation, a reward or an ending.
The same goes for an entry that only adds a cost, or only acts at its very limits. An action that
matters only in states that blind play does not reach looks ineffective too. Three or more
Discrete actions that do the same are only a note: those are usually spare ones, in a set that
several tasks share.

Why it hurts training: the policy cannot do what that action was meant for, and spends its
exploration on choices that do not matter.

How to fix: check the index, comparison or rounding that reads this action, or remove it from the
action space.
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing
from rlvet.rollout.columns import named_leaves, reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference, episode_difference
from rlvet.rollout.membership import entry_name
from rlvet.rollout.sampling import working_range
from rlvet.rules.rule import NotApplicable, Passed, Undecided, experiment

_MOST_ENTRIES = 64
_STEPS_TO_ACCUSE = 200  # For each action or entry.


@dataclass(frozen=True)
class _Entry:
    name: str
    path: tuple[Any, ...]  # Into the action's JSON form.


@experiment(
    "ineffective-action",
    Severity.WARNING,
    explained_by="ended-at-reset",
    steps=6000,
    enough=100,
    compares=True,
    each_agent=True,
    sees_all_agents=True,
)
def check(context: RuleContext) -> Violation | Passed | None:
    choices = context.sampler.choices
    is_masked = any(mask is not None for mask in context.play_new_episode(1).masks)
    if 1 < len(choices) <= _MOST_ENTRIES and not is_masked:
        return _alike_choices(context, [int(choice) for choice in choices])
    return _idle_entries(context)


def _lengths(context: RuleContext) -> Iterator[int]:
    """Short episodes first, which clear most actions cheaply."""
    for round_number in range(context.budget.steps):
        if context.steps_left > 0:
            yield min(4 * 2 ** min(round_number, 6), 120)


def _alike_choices(context: RuleContext, choices: list[int]) -> Violation | Passed:
    groups, tried, script = [choices], 0, Script(0)
    for length in _lengths(context):
        members = sum(map(len, groups))
        script = context.new_script(
            min(length, context.steps_left // members), context.sampler.held()
        )
        share = context.sampler.random.choice((0.1, 0.3, 0.6))
        marks = [context.sampler.random.random() < share for _ in script.actions]
        plays = {
            choice: context.play(Script(script.seed, _put(script.actions, marks, choice)))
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
    are_spare = groups != [choices] and all(len(group) > 2 for group in groups)
    return Violation(
        f"{what}, in {tried:,} steps of episodes that swapped them.",
        Reproducer((script,)),
        severity=Severity.NOTE if are_spare else None,
    )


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


def _idle_entries(context: RuleContext) -> Violation | Passed:
    entries, sampler = list(_entries(context.action_space)), context.sampler
    if not entries:
        raise NotApplicable("The action has no numeric entry with more than one value.")
    idle = sampler.random.sample(entries, _MOST_ENTRIES) if entries[_MOST_ENTRIES:] else entries[:]
    tried, script, charged = 0, Script(0), set[_Entry]()
    for length in _lengths(context):
        script = context.new_script(
            min(length, context.steps_left // (2 * len(idle) + 1)), sampler.held()
        )
        donor = context.new_script(len(script.actions), sampler.held()).actions
        original = context.play(script)
        tried += original.length
        for entry in list(idle):
            changed = _play_with(context, script, entry, donor)
            if episode_difference(original, changed) is None:
                continue
            if _only_costs(context, script, entry, original, changed):
                charged.add(entry)
            else:
                idle.remove(entry)
        if not idle:
            return Passed(
                f"Each of {min(len(entries), _MOST_ENTRIES)} entries tried had an effect."
            )
    _require_effort(tried)
    message = (
        f"Changing {listing(entry.name for entry in idle)} made no difference in {tried:,} steps"
    )
    if charged.intersection(idle):
        message += ", except to lower the reward"
    elif _matters_at_its_limits(context, idle[0]):
        message += ", except when set exactly to a limit"
    return Violation(f"{message}.", Reproducer((script,)))


def _play_with(
    context: RuleContext, script: Script, entry: _Entry, donor: Iterable[Any]
) -> Episode:
    actions = tuple(map(_graft, script.actions, donor, repeat(entry.path)))
    return context.play(Script(script.seed, actions))


def _only_costs(
    context: RuleContext, script: Script, entry: _Entry, original: Episode, changed: Episode
) -> bool:
    """Whether the entry moves nothing, and is best left at rest: the mark of a control cost."""
    if difference(original.observations, changed.observations):
        return False
    at_rest = _play_with(context, script, entry, repeat(context.traits.no_op_action))
    best, *others = (reward_column(play.rewards) for play in (at_rest, original, changed))
    return all(
        best is not None and other is not None and other.size == best.size and (other <= best).all()
        for other in others
    )


def _matters_at_its_limits(context: RuleContext, entry: _Entry) -> bool:
    script = context.new_script(50, context.sampler.uniform())
    donor = context.new_script(50, context.sampler.corners()).actions
    return (
        episode_difference(context.play(script), _play_with(context, script, entry, donor))
        is not None
    )


def _entries(space: spaces.Space) -> Iterator[_Entry]:
    for name, path, leaf in named_leaves(space, "action"):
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
