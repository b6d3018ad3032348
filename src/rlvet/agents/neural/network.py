"""One step of a whole network, forwards and backwards: a hidden layer, then a linear one."""

import numpy as np

from rlvet.agents.compiled.jit import helper
from rlvet.agents.compiled.lanes import LANES, add_to, load, repeat, total
from rlvet.agents.neural import gru, mlp
from rlvet.agents.neural.layout import Layout


@helper
def forward(
    network: np.ndarray, at: Layout, inputs: np.ndarray, trace: np.ndarray, outputs: np.ndarray
) -> None:
    """Fill `trace` and `outputs`. A GRU finds its previous state at the start of `trace`."""
    if at.recurrent:
        gru.forward(network, at, inputs, trace)
    else:
        mlp.forward(network, at, inputs, trace)
    for output in range(at.outputs):
        row = at.output_weights + output * at.units
        products = repeat(0)
        for block in range(0, at.units, LANES):
            products += load(trace, block) * load(network, row + block)
        outputs[output] = total(products) + network[at.output_biases + output]


@helper
def backward(
    network: np.ndarray,
    gradient: np.ndarray,
    at: Layout,
    inputs: np.ndarray,
    trace: np.ndarray,
    output_slopes: np.ndarray,
    hidden_slopes: np.ndarray,
) -> None:
    """Add one step's share to `gradient`. `hidden_slopes` carries the rest to the step before."""
    for output in range(at.outputs):
        row, slope = at.output_weights + output * at.units, output_slopes[output]
        gradient[at.output_biases + output] += slope
        for block in range(0, at.units, LANES):
            add_to(gradient, row + block, slope * load(trace, block))
            add_to(hidden_slopes, block, slope * load(network, row + block))
    if at.recurrent:
        gru.backward(network, gradient, at, inputs, trace, hidden_slopes)
    else:
        mlp.backward(gradient, at, inputs, trace, hidden_slopes)
