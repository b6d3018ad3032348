"""Brings inputs and values to unit scale, so that one learning rate suits every environment."""

import numpy as np

from rlvet.agents.compiled.jit import helper
from rlvet.agents.neural.layout import Layout, parts

INPUT_LIMIT = 8.0
# One wild observation would otherwise inflate the deviation and blind a feature for good.
OUTLIER_DEVIATIONS = 100.0
SETTLED_AFTER = 4000
SCALE_DECAY = 0.9


@helper
def scale_inputs(network: np.ndarray, at: Layout, features: np.ndarray, out: np.ndarray) -> None:
    """Standardise and clip. A NaN becomes 0, which stands for the feature's mean."""
    for index in range(at.features):
        centred = features[index] - network[at.input_shift + index]
        value = centred * network[at.input_scale + index]
        if -INPUT_LIMIT <= value <= INPUT_LIMIT:
            out[index] = value
        else:
            out[index] = INPUT_LIMIT if value > 0 else -INPUT_LIMIT if value < 0 else 0.0


class InputStatistics:
    """The running mean and variance of each numeric feature, over its finite values."""

    def __init__(self, numeric: np.ndarray) -> None:
        self._numeric = np.flatnonzero(numeric)
        self._count, self._mean, self._variance = np.zeros((3, self._numeric.size))

    def update(self, features: np.ndarray) -> None:
        values = features[:, self._numeric].astype(np.float64)
        # The largest float32 is what a larger double, or an infinite one, was clipped to.
        usable = np.abs(values) < np.finfo(np.float32).max
        reach = np.where(self._variance > 0, OUTLIER_DEVIATIONS * np.sqrt(self._variance), np.inf)
        offsets = np.clip(np.where(usable, values - self._mean, 0), -reach, reach)
        seen = usable.sum(axis=0)
        batch_offset = offsets.sum(axis=0) / np.maximum(seen, 1)
        squares = (usable * (offsets - batch_offset) ** 2).sum(axis=0)
        self._count += seen
        count = np.maximum(self._count, 1)
        share = seen / count
        self._mean += share * batch_offset
        self._variance = (1 - share) * (self._variance + share * batch_offset**2) + squares / count

    def apply_to(self, network: np.ndarray) -> None:
        deviation = np.sqrt(self._variance)
        # Variation that float32 can barely hold is rounding, and must not be magnified.
        varies = deviation > 1e-7 * np.abs(self._mean) + 1e-30
        part = parts(network)
        shift, scale = part["input_shift"], part["input_scale"]
        old_shift, old_scale = shift.astype(np.float64), scale.astype(np.float64)
        shift[self._numeric] = self._mean
        scale[self._numeric] = 1 / np.where(varies, deviation, 1)
        if self._count.max(initial=0) > SETTLED_AFTER:
            # The statistics drift as a policy improves, and must not drag the policy with them.
            # A large jump means that the old ones were wrong, so it is left uncorrected.
            ratio, offset = old_scale / scale, (shift - old_shift) * old_scale
            small = (np.abs(ratio - 1) < 0.5) & (np.abs(offset) < 1)
            weights = part["input_weights"]
            weights[-1] += np.einsum("i,ij", np.where(small, offset, 0), weights[:-1])
            weights[:-1] *= np.where(small, ratio, 1).astype(np.float32)[:, None]


class ValueScale:
    """Maps a critic's output to a return: value = centre + scale * output."""

    def __init__(self) -> None:
        self.centre = self.scale = 0.0

    def restore(self, outputs: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * outputs.astype(np.float64)

    def standardise(
        self, returns: np.ndarray, values: np.ndarray, critic: np.ndarray
    ) -> np.ndarray:
        """Move to the scale of `returns`, and return them on it.

        The critic's output layer is adjusted to keep the differences between its `values`, as in
        PopArt. Their mean moves straight to that of `returns`, which descent would do slowly.
        """
        centre = float(returns.mean())
        # The floors keep the critic's weights bounded when the returns stop varying.
        scale = max(float(returns.std()), SCALE_DECAY * self.scale, 0.01 * abs(centre), 1e-150)
        part = parts(critic)
        if self.scale > 0:
            shrink = self.scale / scale
            part["output_weights"] *= shrink
            part["output_biases"] *= shrink
            part["output_biases"] += (self.centre - float(values.mean())) / scale
        self.centre, self.scale = centre, scale
        return (returns - centre) / scale
