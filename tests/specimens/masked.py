"""Masks for any space, what it means to obey them, and environments that insist on it."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import iterate


def flags(counts, rng):
    if np.ndim(counts):
        return tuple(flags(each, rng) for each in counts)
    mask = rng.integers(0, 2, counts, np.int8)
    mask[rng.integers(counts)] = 1
    return mask


def mask_for(space, rng):
    def perhaps(mask):
        return mask if rng.random() < 0.8 else None

    match space:
        case spaces.Discrete():
            return flags(space.n, rng)
        case spaces.MultiDiscrete():
            return flags(space.nvec, rng)
        case spaces.MultiBinary():
            return rng.integers(0, 3, space.shape, np.int8)
        case spaces.Text():
            length = int(rng.integers(max(1, space.min_length), space.max_length + 1))
            return perhaps(length), perhaps(flags(len(space.character_set), rng))
        case spaces.Sequence():
            lengths = [int(rng.integers(1, 4)), rng.integers(1, 5, 2)][rng.integers(2)]
            return perhaps(lengths), perhaps(mask_for(space.feature_space, rng))
        case spaces.Graph():
            return flags([space.node_space.n] * 10, rng), perhaps(flags(space.edge_space.n, rng))
        case spaces.Dict():
            return {key: perhaps(mask_for(part, rng)) for key, part in space.items()}
        case spaces.Tuple() | spaces.OneOf():
            return tuple(perhaps(mask_for(part, rng)) for part in space.spaces)
    return None


def obeys(space, action, mask):
    if mask is None:
        return True
    match space:
        case spaces.Discrete():
            return bool(mask[action - space.start])
        case spaces.MultiDiscrete():
            for place in np.ndindex(space.shape):
                own = mask
                for axis in place:
                    own = own[axis]
                if not own[action[place] - space.start[place]]:
                    return False
            return True
        case spaces.MultiBinary():
            return ((mask == 2) | (mask == action)).all()
        case spaces.Text():
            used = [space.character_index(each) for each in action]
            return mask[0] in (None, len(action)) and (mask[1] is None or mask[1][used].all())
        case spaces.Sequence():
            items = list(iterate(space.stacked_feature_space, action) if space.stack else action)
            fits = mask[0] is None or np.isin(len(items), mask[0])
            return fits and all(obeys(space.feature_space, item, mask[1]) for item in items)
        case spaces.Graph():
            edges = () if action.edges is None else action.edges
            nodes = zip(action.nodes, mask[0], strict=True)
            return all(own[node] for node, own in nodes) and all(
                obeys(space.edge_space, edge, mask[1]) for edge in edges
            )
        case spaces.OneOf():
            return obeys(space[action[0]], action[1], mask[action[0]])
    keys = space.keys() if isinstance(space, spaces.Dict) else range(len(space))
    return all(obeys(space[key], action[key], mask[key]) for key in keys)


class Switchboard(gym.Env):
    """Raises on any action that its mask forbids."""

    observation_space = spaces.Discrete(11)
    action_space = spaces.Tuple(
        [
            spaces.Dict(grid=spaces.MultiDiscrete([[2, 3], [3, 2]]), lamps=spaces.MultiBinary(3)),
            spaces.OneOf([spaces.Discrete(3), spaces.Text(4, charset="abc")]),
        ]
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return 0, self.info()

    def info(self):
        self.mask = mask_for(self.action_space, self.np_random)
        return {"action_mask": self.mask}

    def step(self, action):
        if not obeys(self.action_space, action, self.mask):
            raise ValueError("That is masked.")
        self.time += 1
        return self.time, float(action[1][0]), self.time == 10, False, self.info()


class HidesALamp(Switchboard):
    """Its mask leaves free a lamp that must stay off."""

    def step(self, action):
        if action[0]["lamps"][0]:
            raise ValueError("That lamp is broken.")
        return super().step(action)


class OwnMask(Switchboard):
    """Its mask is in a form of its own, so a raise may be the fault of rlvet's choice."""

    def info(self):
        return {"action_mask": {"rules": super().info()["action_mask"]}}
