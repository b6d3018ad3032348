"""A hidden layer of rectified units: h = max(0, x W + b)."""

import numpy as np

from rlvet.agents.compiled.jit import helper
from rlvet.agents.compiled.lanes import LANES, add_to, if_greater, load, store
from rlvet.agents.neural.layout import MLP_UNITS, Layout


@helper
def forward(network: np.ndarray, at: Layout, inputs: np.ndarray, trace: np.ndarray) -> None:
    biases = at.input_weights + at.features * MLP_UNITS
    for block in range(0, MLP_UNITS, LANES):
        store(trace, block, load(network, biases + block))
    for feature in range(at.features):
        row, value = at.input_weights + feature * MLP_UNITS, inputs[feature]
        if value != 0:  # One-hot inputs are nearly all zero.
            for block in range(0, MLP_UNITS, LANES):
                add_to(trace, block, value * load(network, row + block))
    for block in range(0, MLP_UNITS, LANES):
        store(trace, block, if_greater(load(trace, block), 0, load(trace, block), 0))


@helper
def backward(
    gradient: np.ndarray, at: Layout, inputs: np.ndarray, trace: np.ndarray, slopes: np.ndarray
) -> None:
    """Add to `gradient`, given the loss's slope for each hidden unit."""
    biases = at.input_weights + at.features * MLP_UNITS
    for block in range(0, MLP_UNITS, LANES):
        slope = if_greater(load(trace, block), 0, load(slopes, block), 0)
        store(slopes, block, slope)
        add_to(gradient, biases + block, slope)
    for feature in range(at.features):
        row, value = at.input_weights + feature * MLP_UNITS, inputs[feature]
        if value != 0:
            for block in range(0, MLP_UNITS, LANES):
                add_to(gradient, row + block, value * load(slopes, block))
