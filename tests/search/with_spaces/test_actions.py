"""Exploration, the search and the agents agree on which actions are unbounded."""

import numpy as np
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

from rlvet.agents.actions import BoxActions
from rlvet.rollout.sampling import draw
from rlvet.search.with_spaces.actions import ActionView

bounds = st.sampled_from([1.0, 1e3, 1e6, 1e7, 1e9, 1e12, 1e15, 1e30, np.inf])


@given(bounds | st.just(0.0), bounds)
def test_neither_the_search_nor_an_agent_goes_further_than_exploration(below, above):
    space, rng = Box(-below, above, (1,), np.float64), np.random.default_rng(0)
    corners = draw(space, rng, 100, corners=True)
    low, high = np.min(corners), np.max(corners)
    ends = [np.array([end]) for end in (-1.0, 1.0)]
    assert np.allclose([ActionView(space, rng).decode(end)[0] for end in ends], [low, high])
    assert all(low <= BoxActions(space).member(end)[0] <= high for end in ends)
