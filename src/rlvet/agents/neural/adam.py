"""The Adam optimiser, with a limit on the gradient's norm."""

import math

import numpy as np

from rlvet.agents.compiled.jit import kernel
from rlvet.agents.compiled.lanes import (
    LANES,
    add_to,
    aligned_zeros,
    if_greater,
    load,
    repeat,
    square_root,
    store,
    total,
)
from rlvet.agents.neural.layout import layout

MEAN_DECAY = 0.9
SQUARE_DECAY = 0.999
EPSILON = 1e-5
MAX_NORM = 1.0
# The moments of an idle weight would decay into subnormals, which many processors handle slowly.
_NEGLIGIBLE = 1e-30


class Adam:
    def __init__(self, network: np.ndarray) -> None:
        self._network, self._start = network, layout(network).input_weights
        self.gradient, self._means, self._squares = (aligned_zeros(network.size) for _ in range(3))
        self._steps = 0

    def step(self, rate: float, samples: float) -> None:
        """Descend along `gradient / samples`, unless it is not finite, and clear `gradient`."""
        self._steps += 1
        rate *= math.sqrt(1 - SQUARE_DECAY**self._steps) / (1 - MEAN_DECAY**self._steps)
        _step(self._network, self.gradient, self._means, self._squares, self._start, rate, samples)


@kernel("void(f4[::1], f4[::1], f4[::1], f4[::1], i8, f8, f8)")
def _step(
    network: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    start: int,
    rate: float,
    samples: float,
) -> None:
    summed = repeat(0)
    for block in range(start, len(network), LANES):
        summed += load(gradient, block) * load(gradient, block)
    norm = math.sqrt(total(summed)) / samples
    factor = (MAX_NORM / norm if norm > MAX_NORM else 1.0) / samples
    for block in range(start, len(network), LANES):
        slope = factor * load(gradient, block)
        store(gradient, block, repeat(0))
        if norm < math.inf:
            mean = MEAN_DECAY * load(means, block) + (1 - MEAN_DECAY) * slope + _NEGLIGIBLE
            square = SQUARE_DECAY * load(squares, block) + (1 - SQUARE_DECAY) * slope * slope
            square = if_greater(square, _NEGLIGIBLE, square, 0)
            store(means, block, mean)
            store(squares, block, square)
            add_to(network, block, -rate * mean / (square_root(square) + EPSILON))
