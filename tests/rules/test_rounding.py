"""Rounding is no fault, and a real difference of a small size still is."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from specimens.rounding import (
    Chaotic,
    DepthImageWithAnUnseededDot,
    DriftsOffTheChart,
    NoisyDepthImage,
    SinglePrecisionNoise,
    TinyAndUnseeded,
)

import rlvet
from rlvet.rollout.membership import find_mismatches

pytestmark = pytest.mark.slow

REPEATING = "unseeded-randomness,state-survives-reset,global-randomness,instances-differ"


@pytest.mark.parametrize(
    ("specimen", "expected"),
    [
        (SinglePrecisionNoise, []),
        (NoisyDepthImage, []),
        (DepthImageWithAnUnseededDot, [("unseeded-randomness", "error")]),
        (Chaotic, [("unseeded-randomness", "warning")]),
        (TinyAndUnseeded, [("unseeded-randomness", "warning")]),
    ],
)
def test_plays_that_differ_by_rounding_are_the_same(specimen, expected):
    report = rlvet.check(specimen, only=REPEATING, steps=1500, time=300)
    assert [(finding.rule, finding.severity) for finding in report.findings] == expected
    assert expected or report.verdict == "passed"


@given(
    st.sampled_from([np.float16, np.float32, np.float64]),
    st.floats(0.01, 1000),
    st.sampled_from([-1, 1]),
)
def test_only_the_last_digit_may_pass_a_bound(dtype, size, side):
    space = spaces.Box(dtype(-size), dtype(size), (1,), dtype)
    bound = side * space.high

    def severities(*values):
        return [mismatch.severity for mismatch in find_mismatches(space, values, "observation")]

    just_past = np.nextafter(bound, 2 * bound)
    assert severities(bound) == []
    assert severities(just_past) == ["note"]
    assert severities(just_past, bound * dtype(1.02)) == ["error"]


@pytest.mark.parametrize(
    ("high", "value", "severity"),
    [
        (1.0, 0.3 - 0.1 - 0.2, "note"),
        (np.inf, 0.3 - 0.1 - 0.2, "note"),
        (0.1, float(np.float32(0.1)), "note"),
        (1.0, 1 + 1e-9, "error"),
        (1e300, -1e-6, "error"),
    ],
)
def test_rounding_near_zero_and_from_single_precision(high, value, severity):
    (mismatch,) = find_mismatches(spaces.Box(0, high, (1,), np.float64), [np.array([value])], "x")
    assert mismatch.severity == severity


def test_a_bounds_finding_gives_the_worst_excess_beside_the_first():
    report = rlvet.check(DriftsOffTheChart, only="observation-out-of-bounds", steps=1000, time=300)
    (finding,) = report.errors
    assert "is 1.1, above" in finding.message
    assert "largest excess seen was 3, where observation[0] is 4.0" in finding.message
