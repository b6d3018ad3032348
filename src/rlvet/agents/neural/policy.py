"""Reads a network's outputs as a distribution over actions.

Each softmax group is one choice, and its entry in an action is the chosen option's index. A
network without groups gives the means of independent normals, with learned deviations.
"""

import math

import numpy as np

from rlvet.agents.compiled import draws
from rlvet.agents.compiled.jit import helper
from rlvet.agents.neural.layout import Layout

_TINY = np.float32(1e-30)


@helper
def _softmax(outputs: np.ndarray, allowed: np.ndarray, start: int, stop: int) -> None:
    largest = np.float32(-math.inf)
    for option in range(start, stop):
        if allowed[option] > 0 and outputs[option] > largest:
            largest = outputs[option]
    summed = np.float32(0)
    for option in range(start, stop):
        weight = math.exp(outputs[option] - largest) if allowed[option] > 0 else np.float32(0)
        outputs[option] = weight
        summed += weight
    for option in range(start, stop):
        outputs[option] /= summed


@helper
def sample(
    network: np.ndarray,
    at: Layout,
    outputs: np.ndarray,
    allowed: np.ndarray,
    action: np.ndarray,
    stream: np.ndarray,
) -> None:
    if at.groups == 0:
        for entry in range(at.outputs):
            deviation = math.exp(network[at.log_deviations + entry])
            action[entry] = outputs[entry] + deviation * draws.normal(stream)
    stop = 0
    for group in range(at.groups):
        start, stop = stop, stop + int(network[at.group_sizes + group])
        _softmax(outputs, allowed, start, stop)
        remaining = draws.uniform(stream)
        chosen = start
        for option in range(start, stop):
            # Rounding may leave a remainder, which must not fall to a masked option.
            if remaining > 0 and outputs[option] > 0:
                chosen = option
            remaining -= outputs[option]
        action[group] = chosen - start


@helper
def log_probability(
    network: np.ndarray, at: Layout, outputs: np.ndarray, allowed: np.ndarray, action: np.ndarray
) -> float:
    """Return it, up to a constant. `outputs` become probabilities, or the action's z-scores."""
    result = 0.0
    if at.groups == 0:
        for entry in range(at.outputs):
            log_deviation = network[at.log_deviations + entry]
            outputs[entry] = (action[entry] - outputs[entry]) * math.exp(-log_deviation)
            result -= 0.5 * outputs[entry] * outputs[entry] + log_deviation
    stop = 0
    for group in range(at.groups):
        start, stop = stop, stop + int(network[at.group_sizes + group])
        _softmax(outputs, allowed, start, stop)
        result += math.log(outputs[start + int(action[group])] + _TINY)
    return result


@helper
def differentiate(
    network: np.ndarray,
    gradient: np.ndarray,
    at: Layout,
    outputs: np.ndarray,
    action: np.ndarray,
    weight: float,
    entropy_weight: float,
) -> None:
    """Turn what `log_probability` left in `outputs` into the slopes of a loss.

    The loss is -(weight * log probability + entropy_weight * entropy).
    """
    if at.groups == 0:
        for entry in range(at.outputs):
            score, place = outputs[entry], at.log_deviations + entry
            gradient[place] -= weight * (score * score - 1) + entropy_weight
            outputs[entry] = -weight * score * math.exp(-network[place])
    stop = 0
    for group in range(at.groups):
        start, stop = stop, stop + int(network[at.group_sizes + group])
        entropy = 0.0
        for option in range(start, stop):
            entropy -= outputs[option] * math.log(outputs[option] + _TINY)
        for option in range(start, stop):
            chance = outputs[option]
            surprise = -math.log(chance + _TINY)
            outputs[option] = chance * (weight - entropy_weight * (surprise - entropy))
        outputs[start + int(action[group])] -= weight
