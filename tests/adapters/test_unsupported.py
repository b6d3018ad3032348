import pytest
from specimens import unsupported

import rlvet
from rlvet.adapters.base import CallingConvention
from rlvet.adapters.factory import EnvFactory
from rlvet.core.target import ObjectRef, Target
from rlvet.kinds.registry import all_handlers


def build(text):
    return EnvFactory(Target(ObjectRef(text)), all_handlers()).build(CallingConvention())


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("specimens.text_rewards:correct", "is a reward on text, which only `rlvet check` takes"),
        ("specimens.unsupported:Timestepped", "dm_env interface.*Shimmy"),
        ("specimens.unsupported:Riddle", "is a text game.*environment_factory"),
        ("gem:game:Mastermind-v0", "is a GEM environment"),
        ("textarena:Wordle-v0", "is a TextArena game"),
    ],
)
def test_another_kind_of_object_is_named_with_the_way_in(target, words):
    with pytest.raises(rlvet.UsageError, match=words):
        build(target)


def test_a_factory_with_such_an_option_is_no_reward_function():
    assert build("specimens.unsupported:lift_with_a_bonus").action_space.n == 3


def test_the_recommended_wrapper_is_audited_and_a_slip_in_it_is_found():
    options = {"only": "contract", "steps": 600, "time": 300}
    assert rlvet.check(unsupported.RiddleAsTool, **options).errors == ()
    errors = rlvet.check(unsupported.HalfConverted, **options).errors
    assert [finding.rule for finding in errors] == ["reset-text"]
