from gymnasium.utils.env_checker import check_env

from rlvet.envs.ring import RingEnv


def test_ring_passes_gymnasiums_checker():
    env = RingEnv()
    check_env(env, skip_render_check=True)
    assert (env.reward_range, env.discount_factor) == ((0, 0), 0.99)


def test_ring_wraps_both_ways_without_paying_or_ending():
    env = RingEnv()
    assert env.reset(seed=0) == (0, {})
    steps = [env.step(action) for action in [0, 0, 1, 1, 1, 1, 1, 1, 1]]
    assert [step[0] for step in steps] == [4, 3, 4, 0, 1, 2, 3, 4, 0]
    assert all(step[1:] == (0.0, False, False, {}) for step in steps)


def test_reset_returns_to_state_zero():
    env = RingEnv()
    env.step(1)
    env.reset()
    assert env.step(1)[0] == 1
