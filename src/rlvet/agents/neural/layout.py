"""A network is one float32 array that describes itself. This module says where its parts lie.

Each array passed to a kernel costs about as much as a layer, so the sizes and the input scaling
travel with the weights. Every part starts at a multiple of LANES.
"""

from typing import NamedTuple

import numpy as np

from rlvet.agents.compiled.jit import helper
from rlvet.agents.compiled.lanes import LANES, aligned_zeros

MLP_UNITS = 128
GRU_UNITS = LANES
GRU_GATES = 3 * GRU_UNITS  # Reset, update and candidate, in PyTorch's order.
TRACE = 6 * LANES  # Room for what a step keeps for its backward pass. Hidden units come first.


class Layout(NamedTuple):
    recurrent: bool
    features: int
    outputs: int
    groups: int  # Softmax groups among the outputs. With none, the outputs are real numbers.
    units: int
    # The rest are offsets into the array.
    group_sizes: int
    input_shift: int
    input_scale: int
    input_weights: int  # A row per feature, then a row of biases. Learning starts here.
    state_weights: int  # GRU only: a row per unit, then a row of biases.
    output_weights: int  # A row per output.
    output_biases: int
    log_deviations: int
    end: int


@helper
def padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


@helper
def layout(network: np.ndarray) -> Layout:
    recurrent = network[0] > 0
    features, outputs, groups = int(network[1]), int(network[2]), int(network[3])
    units = GRU_UNITS if recurrent else MLP_UNITS
    input_shift = LANES + padded(groups)
    input_scale = input_shift + padded(features)
    input_weights = input_scale + padded(features)
    state_weights = input_weights + (features + 1) * (GRU_GATES if recurrent else MLP_UNITS)
    output_weights = state_weights + ((GRU_UNITS + 1) * GRU_GATES if recurrent else 0)
    output_biases = output_weights + outputs * units
    log_deviations = output_biases + padded(outputs)
    return Layout(
        recurrent,
        features,
        outputs,
        groups,
        units,
        LANES,
        input_shift,
        input_scale,
        input_weights,
        state_weights,
        output_weights,
        output_biases,
        log_deviations,
        log_deviations + padded(outputs),
    )


def parts(network: np.ndarray, values: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Return a shaped view of each part of `network`, or of `values` laid out like it."""
    at = layout(network)
    flat = network if values is None else values
    return {
        "group_sizes": flat[at.group_sizes :][: at.groups],
        "input_shift": flat[at.input_shift :][: at.features],
        "input_scale": flat[at.input_scale :][: at.features],
        "input_weights": flat[at.input_weights : at.state_weights].reshape(at.features + 1, -1),
        "state_weights": flat[at.state_weights : at.output_weights].reshape(-1, GRU_GATES),
        "output_weights": flat[at.output_weights : at.output_biases].reshape(-1, at.units),
        "output_biases": flat[at.output_biases :][: at.outputs],
        "log_deviations": flat[at.log_deviations :][: at.outputs],
    }


def new_network(
    recurrent: bool, features: int, outputs: int, group_sizes: list[int], rng: np.random.Generator
) -> np.ndarray:
    """Return a network whose outputs all start at 0: a uniform policy, or a neutral critic."""
    header = np.array([recurrent, features, outputs, len(group_sizes)], np.float32)
    network = aligned_zeros(layout(header).end)
    network[: header.size] = header
    part = parts(network)
    part["group_sizes"][:] = group_sizes
    part["input_scale"][:] = 1
    weights = part["input_weights"]
    reach = 1 / np.sqrt(features + 1)
    weights[:] = rng.uniform(-reach, reach, weights.shape)
    if recurrent:
        weights[-1] = 0
        # Units first keep their state for 1 to 20 steps, so that an early cue has a gradient.
        weights[-1, GRU_UNITS : 2 * GRU_UNITS] = np.linspace(-1, 3, GRU_UNITS)
        rotations = [np.linalg.qr(rng.normal(size=(GRU_UNITS, GRU_UNITS)))[0] for _ in range(3)]
        part["state_weights"][:-1] = np.hstack(rotations)
    return network
