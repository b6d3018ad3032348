"""CMA-ES, after Hansen's tutorial (arXiv:1604.00772).

The `cmaes` package takes 1.7 s to import, which is a quarter of a short search.
"""

import math

import numpy as np

# Beyond this size a short search cannot learn correlations, so only variances are adapted.
MOST_CORRELATED = 40


class CmaEs:
    """Call `ask` for a generation, and `tell` with its indices from best to worst."""

    def __init__(self, mean: np.ndarray, step_size: float, rng: np.random.Generator) -> None:
        n = mean.size
        self.mean, self.step_size, self._rng = mean.astype(float), step_size, rng
        self.population = 4 + int(3 * math.log(n))
        weights = math.log((self.population + 1) / 2) - np.log(np.arange(self.population // 2) + 1)
        self._weights = weights / weights.sum()
        mass = self._mass = 1 / float((self._weights**2).sum())

        self._full = n <= MOST_CORRELATED
        haste = 1.0 if self._full else (n + 2) / 3
        self._step_rate = (mass + 2) / (n + mass + 5)
        self._damping = 1 + self._step_rate + 2 * max(0.0, math.sqrt((mass - 1) / (n + 1)) - 1)
        self._path_rate = (4 + mass / n) / (n + 4 + 2 * mass / n)
        self._rank_one = haste * 2 / ((n + 1.3) ** 2 + mass)
        rank_many = haste * 2 * (mass - 2 + 1 / mass) / ((n + 2) ** 2 + mass)
        self._rank_many = min(1 - self._rank_one, rank_many)
        self._usual_norm = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))

        self._covariance = np.eye(n) if self._full else np.ones(n)
        self._step_path, self._path = np.zeros((2, n))
        self._noise, self._moves = np.zeros((2, self.population, n))

    def ask(self) -> np.ndarray:
        self._noise = self._rng.standard_normal(self._noise.shape)
        if self._full:
            values, axes = np.linalg.eigh(self._covariance)
            self._moves = self._noise @ (axes * np.sqrt(np.maximum(values, 1e-20))) @ axes.T
        else:
            self._moves = self._noise * np.sqrt(self._covariance)
        return self.mean + self.step_size * self._moves

    def tell(self, ranking: list[int]) -> None:
        parents = ranking[: self._weights.size]
        moves = self._moves[parents]
        move, noise = self._weights @ moves, self._weights @ self._noise[parents]
        self.mean = self.mean + self.step_size * move
        self._step_path = self._extended(self._step_path, noise, self._step_rate)
        self._path = self._extended(self._path, move, self._path_rate)

        if self._full:
            one, many = np.outer(self._path, self._path), (moves.T * self._weights) @ moves
        else:
            one, many = self._path**2, self._weights @ moves**2
        kept = 1 - self._rank_one - self._rank_many
        self._covariance = kept * self._covariance + self._rank_one * one + self._rank_many * many
        stretch = float(np.linalg.norm(self._step_path)) / self._usual_norm - 1
        self.step_size *= math.exp(min(1.0, self._step_rate / self._damping * stretch))

    def _extended(self, path: np.ndarray, move: np.ndarray, rate: float) -> np.ndarray:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._mass) * move
