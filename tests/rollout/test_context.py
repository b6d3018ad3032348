import gymnasium as gym
import pytest

from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef, Target
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.traits import EnvTraits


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
    context = RuleContext(
        Target(ObjectRef("CartPole-v1")), CrashLog(), lambda scripts, hash_seed: None
    )
    context.begin(EnvTraits(rebuilds=rebuilds, build_seconds=build_seconds), 0, 100, float("inf"))
    first = context.adapter.inner
    assert isinstance(first, gym.Env)
    assert context.renew(insist=insist)
    assert context.adapter.inner is first
    context.play(Script(0, (0,)))
    assert context.renew(insist=insist) is renewed
    assert (context.adapter.inner is not first) is renewed
