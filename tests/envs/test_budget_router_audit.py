"""The example's invariants, each against the sound class and a copy broken for it."""

import contextlib
import runpy
from statistics import mean

import pytest
from support.paths import EXAMPLES, SPECIMENS

import rlvet
from rlvet.envs.budget_router import BudgetRouterGRPOEnv

EXAMPLE = EXAMPLES / "budget_router_audit.py"
COPIES = SPECIMENS / "broken_routers.py"
BROKEN_FOR = {
    "reset_names_budget_and_provider": "TerseReset",
    "replies_show_status": "HidesStatusLater",
    "history_has_jittered_onset": "RecordsConfiguredOnset",
    "reward_is_the_grade": "PaysSummedStepRewards",
}


def audit(target):
    invariants = [f"{EXAMPLE}:{name}" for name in BROKEN_FOR]
    return rlvet.check(target, invariants=invariants, only="invariant", steps=1000, jobs=1)


def test_the_sound_router_keeps_every_invariant():
    report = audit("rlvet.envs.budget_router:BudgetRouterGRPOEnv")
    assert (report.verdict, report.findings) == ("passed", ())


@pytest.mark.parametrize(("invariant", "copy"), BROKEN_FOR.items())
def test_a_broken_copy_fails_its_invariant_and_no_other(invariant, copy):
    (finding,) = audit(f"{COPIES}:{copy}").errors
    assert [name for name in BROKEN_FOR if name in finding.message] == [invariant]


def test_the_text_shows_enough_for_the_heuristic_to_get_its_published_grade():
    example = runpy.run_path(str(EXAMPLE))

    def grade(seed):
        env = BudgetRouterGRPOEnv()
        text = env.reset(seed=seed)
        with contextlib.suppress(ValueError):
            while choice := example["heuristic"](text):
                text = getattr(env, choice[0])(**choice[1])
        return example["published"](env)

    assert mean(map(grade, range(500))) == pytest.approx(0.605, abs=0.001)
