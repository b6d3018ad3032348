"""Lays a Dict of actions out as one list of choices or one vector, as a team's needs."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.agents.actions import BoxActions, DiscreteActions
from rlvet.rollout.masks import CHOICE_SPACES


def read_actions(space: Any) -> DiscreteActions | BoxActions | None:
    """Return None unless the space, or each part of a Dict alike, is choices or a Box."""
    if isinstance(space, CHOICE_SPACES):
        return DiscreteActions(space)
    if isinstance(space, spaces.Box):
        return BoxActions(space)
    parts = list(space.values()) if isinstance(space, spaces.Dict) else []
    if parts and all(isinstance(part, CHOICE_SPACES) for part in parts):
        return JointDiscreteActions(space)
    if parts and all(isinstance(part, spaces.Box) for part in parts):
        return JointBoxActions(space)
    return None


class JointDiscreteActions(DiscreteActions):
    def __init__(self, space: spaces.Dict) -> None:
        self._parts = {key: DiscreteActions(part) for key, part in space.items()}
        sizes = [part.sizes for part in self._parts.values()]
        super().__init__(spaces.MultiDiscrete(np.concatenate(sizes)))
        self._slices = _slices([own.size for own in sizes])

    def member(self, choices: np.ndarray) -> dict[Any, Any]:
        pieces = zip(self._parts.items(), self._slices, strict=True)
        return {key: part.member(choices[at]) for (key, part), at in pieces}

    def allowed(self, mask: Any) -> np.ndarray | None:
        """`mask` holds one for each key that has any."""
        if not isinstance(mask, Mapping) or all(own is None for own in mask.values()):
            return None
        flags = []
        for key, part in self._parts.items():
            own = None if mask.get(key) is None else part.allowed(mask[key])
            flags.append(np.ones(part.options, bool) if own is None else own)
        return np.concatenate(flags)


class JointBoxActions(BoxActions):
    def __init__(self, space: Any) -> None:
        self._parts = {key: BoxActions(part) for key, part in space.items()}
        self.bounded = np.concatenate([part.bounded for part in self._parts.values()])
        self.size = self.bounded.size
        self._slices = _slices([part.size for part in self._parts.values()])

    def member(self, coordinates: np.ndarray) -> Any:
        pieces = zip(self._parts.items(), self._slices, strict=True)
        return {key: part.member(coordinates[at]) for (key, part), at in pieces}


def _slices(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
