import pytest

from rlvet.commands.deaths import explain_death
from rlvet.core.episode import FaultKind
from rlvet.core.reproducer import Script
from rlvet.rollout.crash_log import UserCall
from rlvet.runtime.death import WorkerDied, fault_of


def hang_in(call):
    history = [Script(0, (1, 1))]
    stack = '  File "shop.py", line 3 in pay\n'
    what = "did not return within 5 s"
    fault = fault_of(FaultKind.HUNG, what, call, history, stack)
    return WorkerDied(fault, call, what, tuple(history), "opening\npaying", 2)


def test_a_death_is_given_with_advice_frames_and_output():
    assert str(explain_death(hang_in(UserCall.STEP), "Could not run Shop:")).splitlines() == [
        "Could not run Shop: At step 2, step() did not return within 5 s. "
        "If it needs longer, raise --time.",
        "  at shop.py:3 in pay",
        "  printed: opening",
        "  printed: paying",
    ]


@pytest.mark.parametrize("call", UserCall)
def test_a_culprit_takes_the_place_of_any_call(call):
    error = explain_death(hang_in(call), "Stopped:", culprit="a tool", advice={})
    assert str(error).splitlines()[0] == "Stopped: a tool did not return within 5 s."
