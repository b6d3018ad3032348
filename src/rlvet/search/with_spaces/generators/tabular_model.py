"""A table of what each action was seen to do in each state, and planning on that table."""

from collections.abc import Hashable

import numpy as np

MOST_STATES = 6000
ENDED = 0  # The state after termination, worth nothing.
MOST_SWEEPS = 500
FITTING_ROUNDS = 60


class TabularModel:
    """States are numbered as they are met. A pair is `state * choices + choice`."""

    def __init__(self, choices: int) -> None:
        self.choices = choices
        self.states: dict[Hashable, int] = {}
        self.steps = 0
        size = (MOST_STATES + 1) * choices
        self.visits = np.zeros(size)
        self.forbidden = np.zeros(size, bool)
        self._rewards, self._squares = np.zeros(size), np.zeros(size)
        self._gains, self._gain_visits = np.zeros(size), np.zeros(size)
        self._links: np.ndarray = np.zeros(0, np.int64)
        self._link_counts: np.ndarray = np.zeros(0)
        self._new_links: list[np.ndarray] = []
        self._episodes: list[tuple[np.ndarray, np.ndarray, float]] = []
        self._gains_are_whole = True

    @property
    def full(self) -> bool:
        return len(self.states) >= MOST_STATES

    @property
    def closed(self) -> bool:
        """Whether play has all but stopped meeting anything new (the Good-Turing estimate)."""
        return not self.full and int(np.count_nonzero(self.visits == 1)) < 0.005 * self.steps

    def number(self, key: Hashable) -> int:
        """The state's number. Once the table is full, new states all share the last one."""
        if self.full:
            return self.states.get(key, MOST_STATES)
        return self.states.setdefault(key, len(self.states) + 1)

    def record(
        self,
        states: list[int],
        choices: list[int],
        rewards: list[float],
        goals: list[float],
        final_goal: float,
    ) -> None:
        """Add an episode. `states` ends with where it led; `goals` is per step, or empty."""
        pairs = np.array(states[:-1]) * self.choices + choices
        self.steps += pairs.size
        np.add.at(self.visits, pairs, 1)
        np.add.at(self._rewards, pairs, rewards)
        np.add.at(self._squares, pairs, np.square(rewards))
        self._new_links.append(pairs * (MOST_STATES + 1) + states[1:])

        visited, counts = np.unique(pairs, return_counts=True)
        self._episodes.append((visited, counts, final_goal))
        if len(goals) > 1 and np.isfinite(goals).all():
            # The goal before the first step is unknown, and so is what that step added.
            np.add.at(self._gains, pairs[1:], np.diff(goals))
            np.add.at(self._gain_visits, pairs[1:], 1)
        else:
            self._gains_are_whole = False

    def rewards(self, resample: np.random.Generator | None = None) -> np.ndarray:
        """Each pair's mean reward; with `resample`, as another sample might have given it."""
        visits = np.maximum(self.visits, 1)
        means = self._rewards / visits
        if resample is None:
            return means
        variance = np.maximum(self._squares / visits - means**2, 0)
        return means + np.sqrt(variance / visits) * resample.standard_normal(means.size)

    def gains(self) -> np.ndarray:
        """What each pair adds to the goal."""
        if self._gains_are_whole:
            return self._gains / np.maximum(self._gain_visits, 1)
        return self._fitted_gains()

    def plan(
        self,
        payoffs: np.ndarray,
        discount: float,
        sweeps: int,
        untried: float = -np.inf,
        resample: np.random.Generator | None = None,
    ) -> np.ndarray:
        """Value iteration. Return each state's best choice, or -1 where none has been tried."""
        self._merge_links()
        count = len(self.states) + 1
        size = count * self.choices
        pairs, successors = np.divmod(self._links, MOST_STATES + 1)
        weights = self._link_counts if resample is None else resample.gamma(self._link_counts)
        chances = discount * weights / np.bincount(pairs, weights, size)[pairs]

        tried = self.visits[:size] > 0
        immediate = np.where(tried, payoffs[:size], untried)
        immediate[self.forbidden[:size] & ~tried] = -np.inf
        dead_ends = np.isinf(immediate).reshape(count, -1).all(axis=1)
        # A state that was reached but never left is assumed to be as bad as any.
        worst = min(0.0, payoffs[:size][tried].min(initial=0)) * min(sweeps, 1 / (1.001 - discount))
        # With choices as rows, the maximum runs over contiguous memory, which is much faster.
        immediate = immediate.reshape(count, -1).T.copy()
        slots = pairs % self.choices * count + pairs // self.choices

        values, worth = np.zeros(count), immediate
        for _ in range(min(sweeps, MOST_SWEEPS)):
            future = np.bincount(slots, chances * values[successors], size)
            worth = immediate + future.reshape(-1, count)
            previous, values = values, worth.max(axis=0)
            values[dead_ends], values[ENDED] = worst, 0.0
            if np.abs(values - previous).max() <= 1e-9 * np.abs(values).max():
                break
        return np.where(dead_ends, -1, worth.argmax(axis=0))

    def _merge_links(self) -> None:
        if self._new_links:
            new = np.concatenate(self._new_links)
            self._links, where = np.unique(np.concatenate([self._links, new]), return_inverse=True)
            counts = np.concatenate([self._link_counts, np.ones(new.size)])
            self._link_counts, self._new_links = np.bincount(where, counts), []

    def _fitted_gains(self) -> np.ndarray:
        """Explain the final goals by how often each pair was used: ridge regression, by CG."""
        pairs = np.concatenate([visited for visited, _, _ in self._episodes])
        counts = np.concatenate([counts for _, counts, _ in self._episodes]).astype(float)
        rows = np.repeat(np.arange(len(self._episodes)), [len(v) for v, _, _ in self._episodes])
        goals = np.array([goal for _, _, goal in self._episodes])

        def spread_back(errors: np.ndarray) -> np.ndarray:
            # Centring the errors fits an intercept, so that a shifted goal gives the same gains.
            return np.bincount(pairs, counts * (errors - errors.mean())[rows], self.visits.size)

        ridge = 1 + 0.05 * self.visits
        scale = ridge + np.bincount(pairs, counts**2, self.visits.size)
        gains, residual = np.zeros(self.visits.size), spread_back(goals)
        direction = residual / scale
        size = first_size = residual @ direction
        for _ in range(FITTING_ROUNDS):
            if size <= 1e-12 * first_size:
                break
            image = spread_back(np.bincount(rows, counts * direction[pairs])) + ridge * direction
            stride = size / (direction @ image)
            gains, residual = gains + stride * direction, residual - stride * image
            previous, size = size, residual @ (residual / scale)
            direction = residual / scale + size / previous * direction
        return gains
