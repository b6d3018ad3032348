import gymnasium as gym
import pytest

from rlvet.core.settings import Reference, Subject
from rlvet.core.trial import Script
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab
from rlvet.rollout.traits import Traits


@pytest.mark.parametrize(
    ("rebuilds", "build_seconds", "insist", "renewed"),
    [
        (True, 0.0, False, True),
        (True, 5.0, False, False),
        (True, 5.0, True, True),
        (False, 0.0, True, False),
    ],
)
def test_renew_says_whether_the_next_instance_is_unused(rebuilds, build_seconds, insist, renewed):
    lab = Lab(Subject(Reference("CartPole-v1")), Journal(), lambda scripts, hash_seed: None)
    lab.begin(Traits(rebuilds=rebuilds, build_seconds=build_seconds), 0, 100, float("inf"))
    first = lab.adapter.inner
    assert isinstance(first, gym.Env)
    assert lab.renew(insist=insist)
    assert lab.adapter.inner is first
    lab.play(Script(0, (0,)))
    assert lab.renew(insist=insist) is renewed
    assert (lab.adapter.inner is not first) is renewed
