"""Runs a network over a batch: once for its scores, and then run by run for its gradient.

A policy's score for a row is the log probability of the action taken. A critic's is its output.
"""

import math

import numpy as np

from rlvet.agents.compiled.jit import kernel
from rlvet.agents.compiled.lanes import LANES, aligned_zeros, load, repeat, store
from rlvet.agents.neural import policy
from rlvet.agents.neural.batch import LAST, RolloutBuffer
from rlvet.agents.neural.layout import GRU_UNITS, MLP_UNITS, TRACE, layout
from rlvet.agents.neural.network import backward, forward
from rlvet.agents.neural.scaling import scale_inputs

LONGEST_RUN = 32  # How far a GRU's gradient reaches back.
CLIP = 0.2


class Pass:
    """One network's view of one batch. `state` is a GRU's state before the first row."""

    def __init__(
        self, network: np.ndarray, batch: RolloutBuffer, is_critic: bool, state: np.ndarray
    ):
        at, rows = layout(network), batch.row + 1
        self._network, self._batch, self._is_critic = network, batch, is_critic
        self._inputs = np.empty((rows, at.features), np.float32)
        self._traces = aligned_zeros((LONGEST_RUN + 1) * TRACE).reshape(-1, TRACE)
        self._outputs = np.empty((LONGEST_RUN, at.outputs), np.float32)
        self.states = np.empty((rows, GRU_UNITS), np.float32)
        self.scores = np.zeros(rows)
        self._traces[0, :GRU_UNITS] = state
        _score(
            network,
            is_critic,
            batch.features,
            batch.kinds,
            batch.allowed,
            batch.actions,
            self._traces[0],
            self._outputs[0],
            self._inputs,
            self.states,
            self.scores,
        )

    def add_gradient(
        self, gradient: np.ndarray, runs: np.ndarray, targets: np.ndarray, entropy_weight: float
    ) -> float:
        """Add the gradient of a loss summed over the rows in `runs`.

        A critic's loss is (output - target)^2 / 2. A policy's targets are advantages A. With r
        the ratio of an action's probability to what it was when this pass was made, its loss is
        -min(r * A, clip(r, 1 - CLIP, 1 + CLIP) * A) - entropy_weight * entropy.
        Returns the sum of r - 1 - log r, which estimates how far a policy has moved (its KL).
        """
        return _add_gradient(
            self._network,
            self._is_critic,
            gradient,
            runs,
            self._inputs,
            self.states,
            self._batch.allowed,
            self._batch.actions,
            self.scores,
            targets,
            entropy_weight,
            self._traces,
            self._outputs,
        )


@kernel(
    "void(f4[::1], b1, f4[:, ::1], i1[::1], f4[:, ::1], f4[:, ::1], f4[::1], f4[::1],"
    " f4[:, ::1], f4[:, ::1], f8[::1])"
)
def _score(
    network: np.ndarray,
    is_critic: bool,
    features: np.ndarray,
    kinds: np.ndarray,
    allowed: np.ndarray,
    actions: np.ndarray,
    trace: np.ndarray,
    outputs: np.ndarray,
    inputs: np.ndarray,
    states: np.ndarray,
    scores: np.ndarray,
) -> None:
    at = layout(network)
    for row in range(len(scores)):
        scale_inputs(network, at, features[row], inputs[row])
        store(states[row], 0, load(trace, 0))
        if kinds[row] == LAST and row + 1 < len(scores):
            # A GRU is never trained on histories longer than the time limit. So the observation
            # at a truncation takes the place of the one before it, instead of following it.
            store(trace, 0, load(states[row - 1], 0))
        forward(network, at, inputs[row], trace, outputs)
        if is_critic:
            scores[row] = outputs[0]
        elif kinds[row] != LAST:
            scores[row] = policy.log_probability(network, at, outputs, allowed[row], actions[row])
        if kinds[row] == LAST:
            store(trace, 0, repeat(0))


@kernel(
    "f8(f4[::1], b1, f4[::1], i8[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1],"
    " f8[::1], f8[::1], f8, f4[:, ::1], f4[:, ::1])"
)
def _add_gradient(
    network: np.ndarray,
    is_critic: bool,
    gradient: np.ndarray,
    runs: np.ndarray,
    inputs: np.ndarray,
    states: np.ndarray,
    allowed: np.ndarray,
    actions: np.ndarray,
    old_scores: np.ndarray,
    targets: np.ndarray,
    entropy_weight: float,
    traces: np.ndarray,
    outputs: np.ndarray,
) -> float:
    at = layout(network)
    hidden_slopes = traces[LONGEST_RUN]
    divergence = 0.0
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        state = load(states[start], 0)
        for row in range(start, stop):
            trace, slopes, target = traces[row - start], outputs[row - start], targets[row]
            store(trace, 0, state)
            forward(network, at, inputs[row], trace, slopes)
            state = load(trace, 0)
            if is_critic:
                slopes[0] -= target
            else:
                action = actions[row]
                score = policy.log_probability(network, at, slopes, allowed[row], action)
                change = score - old_scores[row]
                ratio = math.exp(change if change < 10 else 10.0)
                divergence += ratio - 1 - change
                clipped = ratio > 1 + CLIP if target > 0 else ratio < 1 - CLIP
                weight = 0.0 if clipped else ratio * target
                policy.differentiate(network, gradient, at, slopes, action, weight, entropy_weight)
        for block in range(0, MLP_UNITS, LANES):
            store(hidden_slopes, block, repeat(0))
        for row in range(stop - 1, start - 1, -1):
            trace, slopes = traces[row - start], outputs[row - start]
            backward(network, gradient, at, inputs[row], trace, slopes, hidden_slopes)
    return divergence
