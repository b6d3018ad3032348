"""Random numbers for kernels: SplitMix64, whose whole state is one `uint64` in an array."""

import math

import numpy as np

from rlvet.agents.compiled.jit import helper

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def new_stream(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@helper
def uniform(stream: np.ndarray) -> float:
    """Draw from the open interval (0, 1), so that a logarithm is always finite."""
    bits = stream[0] + _INCREMENT
    stream[0] = bits
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return (((bits ^ (bits >> 31)) >> 12) + 0.5) * 2.0**-52


@helper
def normal(stream: np.ndarray) -> float:
    """Draw a standard normal by Marsaglia's polar method."""
    while True:
        x = 2 * uniform(stream) - 1
        y = 2 * uniform(stream) - 1
        square = x * x + y * y
        if square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@helper
def gamma(stream: np.ndarray, shape: float) -> float:
    """Draw from Gamma(shape, 1), for a shape of 1 or more, by Marsaglia and Tsang's method."""
    offset = shape - 1 / 3
    spread = 1 / math.sqrt(9 * offset)
    while True:
        x = normal(stream)
        root = 1 + spread * x
        if root > 0:
            cube = root * root * root
            u = uniform(stream)
            if u < 1 - 0.0331 * (x * x) * (x * x):
                return offset * cube
            if math.log(u) < x * x / 2 + offset * (1 - cube + math.log(cube)):
                return offset * cube
