"""A gated recurrent layer, as PyTorch defines it. With x W + b and h U + c each split in three:

reset = sigmoid(x_reset + h_reset)
update = sigmoid(x_update + h_update)
candidate = tanh(x_candidate + reset * h_candidate)
new h = candidate + update * (h - candidate)
"""

import numpy as np

from rlvet.agents.compiled.jit import helper
from rlvet.agents.compiled.lanes import LANES, Lanes, add_to, if_greater, load, store, total
from rlvet.agents.neural.layout import GRU_GATES, GRU_UNITS, Layout

# Places in a trace.
STATE, PREVIOUS, RESET, UPDATE, CANDIDATE, RECALLED = range(0, 6 * LANES, LANES)


@helper
def _tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction, cut after nine terms. It is within 1e-5 everywhere."""
    x = if_greater(x, 6.2, 6.2, if_greater(-6.2, x, -6.2, x))
    square = x * x
    above = (((square + 990) * square + 135135) * square + 4729725) * square + 34459425
    below = (((45 * square + 13860) * square + 945945) * square + 16216200) * square + 34459425
    return x * above / below


@helper
def forward(network: np.ndarray, at: Layout, inputs: np.ndarray, trace: np.ndarray) -> None:
    """Advance the state at the start of `trace` by one step."""
    row = at.state_weights + GRU_UNITS * GRU_GATES
    reset, update = load(network, row), load(network, row + LANES)
    recalled = load(network, row + 2 * LANES)
    for unit in range(GRU_UNITS):
        row, state = at.state_weights + unit * GRU_GATES, trace[unit]
        reset += state * load(network, row)
        update += state * load(network, row + LANES)
        recalled += state * load(network, row + 2 * LANES)
    store(trace, RECALLED, recalled)

    row = at.input_weights + at.features * GRU_GATES
    reset += load(network, row)
    update += load(network, row + LANES)
    candidate = load(network, row + 2 * LANES)
    for feature in range(at.features):
        row, value = at.input_weights + feature * GRU_GATES, inputs[feature]
        if value != 0:  # One-hot inputs are nearly all zero.
            reset += value * load(network, row)
            update += value * load(network, row + LANES)
            candidate += value * load(network, row + 2 * LANES)

    reset = 0.5 + 0.5 * _tanh(0.5 * reset)
    update = 0.5 + 0.5 * _tanh(0.5 * update)
    candidate = _tanh(candidate + reset * load(trace, RECALLED))
    previous = load(trace, STATE)
    store(trace, STATE, candidate + update * (previous - candidate))
    store(trace, PREVIOUS, previous)
    store(trace, RESET, reset)
    store(trace, UPDATE, update)
    store(trace, CANDIDATE, candidate)


@helper
def backward(
    network: np.ndarray,
    gradient: np.ndarray,
    at: Layout,
    inputs: np.ndarray,
    trace: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Add to `gradient`, and turn `slopes` for the new state into those for the previous one."""
    reset, update, candidate = load(trace, RESET), load(trace, UPDATE), load(trace, CANDIDATE)
    slope = load(slopes, 0)
    store(slopes, 0, slope * update)
    to_candidate = slope * (1 - update) * (1 - candidate * candidate)
    to_update = slope * (load(trace, PREVIOUS) - candidate) * update * (1 - update)
    to_recalled = to_candidate * reset
    to_reset = to_recalled * load(trace, RECALLED) * (1 - reset)

    for feature in range(at.features + 1):
        value = inputs[feature] if feature < at.features else np.float32(1)
        if value != 0:
            row = at.input_weights + feature * GRU_GATES
            add_to(gradient, row, value * to_reset)
            add_to(gradient, row + LANES, value * to_update)
            add_to(gradient, row + 2 * LANES, value * to_candidate)
    for unit in range(GRU_UNITS + 1):
        row = at.state_weights + unit * GRU_GATES
        value = trace[PREVIOUS + unit] if unit < GRU_UNITS else np.float32(1)
        add_to(gradient, row, value * to_reset)
        add_to(gradient, row + LANES, value * to_update)
        add_to(gradient, row + 2 * LANES, value * to_recalled)
    for unit in range(GRU_UNITS):
        row = at.state_weights + unit * GRU_GATES
        slopes[unit] += total(
            to_reset * load(network, row)
            + to_update * load(network, row + LANES)
            + to_recalled * load(network, row + 2 * LANES)
        )
