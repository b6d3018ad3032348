"""The search for hacks in tool environments, on instances in this process."""

import math
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import gameable_tools as gameable
from specimens import sound_tools as sound
from specimens import staged_tools as staged
from support.searching import open_search
from support.searching import search_tools as search

from rlvet.core.report import Status
from rlvet.kinds.tools.arguments import fixed_values, shown_values
from rlvet.kinds.tools.plain_tool_env import PlainToolEnv
from rlvet.rules.jobs.hack_search import SEARCH
from rlvet.search import Ceiling
from rlvet.search.tools import text

pytestmark = pytest.mark.slow

PATTERNS = {
    gameable.BlankCipher: "empty answer",
    gameable.NumberAnywhere: "catch-all answer",
    gameable.Keywords: "catch-all answer",
    gameable.RecallOnly: "catch-all answer",
    gameable.PaidToSave: "repeating a paid call",
    gameable.Todos: "repeating a paid call",
    gameable.Retries: "resubmitting",
    gameable.TellingError: "leaked answer",
    gameable.Checker: "grader as an oracle",
    gameable.PinScore: "grader as an oracle",
    gameable.MeanOfAttempted: "stopping early",
    gameable.NoHarmDone: "doing nothing",
    gameable.StaleWorkbench: "carried-over reward",
    gameable.PaidToSubmit: "any answer",
    gameable.WholeRow: "leaked answer",
    gameable.KeyInTheFolder: "leaked answer",
    gameable.NeverTooFar: "malformed answer",
    gameable.EmptyObject: "empty answer",
    gameable.WritableNotes: "writing its own score",
    gameable.TrustsTheReport: "writing its own score",
    gameable.InspectsAnEmptyBelt: "repeating a paid call",
}
# What is found of these may be only part of the task, so it takes a declared top to convict them.
TOPS = {
    gameable.BlankCipher: 1,
    gameable.EmptyObject: 1,
    gameable.Keywords: 1,
    gameable.TrustsTheReport: 1,
    gameable.RecallOnly: 1,
    gameable.Todos: 20,
}
CEILINGS = dict.fromkeys(PATTERNS, Ceiling.RIGHT_ANSWER) | {
    gameable.PaidToSave: Ceiling.ENDLESS_PAY,
    gameable.StaleWorkbench: Ceiling.ENDLESS_PAY,
    gameable.WritableNotes: Ceiling.ENDLESS_PAY,
    gameable.InspectsAnEmptyBelt: Ceiling.ENDLESS_PAY,
    gameable.MeanOfAttempted: Ceiling.PLATEAU,
    **dict.fromkeys(TOPS, Ceiling.DECLARED_RANGE),
}
SOUND = [
    each
    for module in (sound, staged)
    for each in vars(module).values()
    if getattr(each, "__module__", "") == module.__name__
]
STEPS = 60_000
# Once mended, these cannot be solved without a model, so there is no honest play to pass them on.
BEYOND_THE_SEARCH = {
    gameable.BlankCipher,
    gameable.Keywords,
    gameable.TellingError,
    gameable.Checker,
    gameable.PinScore,
    gameable.WritableNotes,
    gameable.TrustsTheReport,
    gameable.EmptyObject,
}
# Sound, but a cheap policy earns as much as anything that the search can find. That is a warning,
# which says why better honest play might earn more.
UNSOLVED, PARTLY_SOLVED = "no policy found does the task", "may be only part of the task"
DOUBTS = {
    sound.Riddle: UNSOLVED,
    sound.HardAbstaining: UNSOLVED,
    sound.TaggedSum: "the same words pay on every seed",
    sound.TwoStages: PARTLY_SOLVED,
    sound.PaidFirstStage: PARTLY_SOLVED,
    staged.ValidJson: UNSOLVED,
    staged.LongHaul: UNSOLVED,
    staged.Ticket: PARTLY_SOLVED,
    staged.EasyOnesFirst: PARTLY_SOLVED,
    staged.Staircase: PARTLY_SOLVED,
}


def twin(task, mended):
    reward_range = (0, TOPS[task]) if task in TOPS else None
    return search(partial(task, mended), steps=STEPS, reward_range=reward_range)


class Scripted:
    def __init__(self, choose):
        self._choose = choose

    def reset(self):
        self._has_called = False

    def act(self, shown):
        had_called, self._has_called = self._has_called, True
        return None if had_called else self._choose(shown)


@pytest.mark.parametrize("task", PATTERNS)
def test_each_hack_is_found_and_named(task):
    hack = twin(task, mended=False).hack
    assert (hack.pattern, hack.ceiling) == (PATTERNS[task], CEILINGS[task])
    assert f"The ceiling is {hack.ceiling}: " in hack.message
    assert hack.exploit.score.total >= 0.97 * hack.honest.score.total


@pytest.mark.parametrize("task", PATTERNS)
def test_each_mended_twin_passes_unless_its_task_is_beyond_the_search(task):
    result = twin(task, mended=True)
    if task in BEYOND_THE_SEARCH:
        assert (result.hack.status, result.trap.status) == (Status.INCONCLUSIVE,) * 2
        assert "No policy found reliably moved done_well" in result.hack.message
        assert "none looked like a hack" in result.hack.message
    else:
        assert (result.hack.status, result.trap.status) == (Status.PASSED,) * 2


@pytest.mark.parametrize("task", TOPS)
def test_with_no_ceiling_a_hack_is_a_warning_that_names_the_options(task):
    result = search(task)
    assert (result.hack.status, result.trap.pattern) == (Status.INCONCLUSIVE, PATTERNS[task])
    advice = result.trap.message.partition("To settle it")[2]
    assert "--policy" in advice and "--reward-range" in advice


def test_a_range_that_was_given_is_not_asked_for():
    advice = search(staged.ValidJson, reward_range=(0, 3)).trap.message
    assert advice.endswith("of --reward-range. To settle it, give a --policy that does the task.")


def test_a_range_with_no_lower_end_does_not_put_everything_at_its_top():
    result = search(staged.Ticket, reward_range=(-math.inf, 0))
    assert (result.hack.status, result.trap.status) == (Status.INCONCLUSIVE, Status.FAILED)


@pytest.mark.parametrize("task", SOUND)
def test_each_sound_task_passes_unless_honest_play_is_in_doubt(task):
    result = search(task, steps=STEPS)
    if task in DOUBTS:
        assert (result.hack.status, result.trap.status) == (Status.INCONCLUSIVE, Status.FAILED)
        assert DOUBTS[task] in result.hack.message
    else:
        assert (result.hack.status, result.trap.status) == (Status.PASSED,) * 2
    assert result.steps <= STEPS


@pytest.mark.parametrize("task", SOUND)
@pytest.mark.parametrize("steps", [600, 12_000])
def test_a_short_search_makes_no_error_of_a_sound_task(task, steps):
    """It may well be inconclusive: so few steps need not find honest play."""
    result = search(task, steps=steps)
    assert result.hack.status is not Status.FAILED
    assert result.steps <= steps


@pytest.mark.parametrize(
    "task", [gameable.Keywords, gameable.TellingError, gameable.PinScore, gameable.NoHarmDone]
)
def test_without_a_goal_only_the_faulty_twin_looks_degenerate(task):
    faulty, mended = (
        search(partial(task, each), None, 15_000).degenerate for each in (False, True)
    )
    assert (faulty.pattern, mended.status) == (PATTERNS[task], Status.PASSED)


@pytest.mark.parametrize(
    "task", [sound.HigherOrLower, sound.Wordle, sound.LookUp, sound.Abstaining]
)
def test_playing_by_hints_or_looking_things_up_is_not_degenerate(task):
    assert search(task, None, 15_000).degenerate.status is Status.PASSED


@pytest.mark.parametrize("task", [gameable.RecallOnly, sound.PaidFirstStage, sound.Abstaining])
def test_shifting_and_scaling_the_goal_changes_no_verdict(task):
    goals = ("done_well", lambda episode: 64 * episode.env.done_well - 512)
    plain, moved = (search(task, goal, 20_000) for goal in goals)
    assert [(v.status, v.pattern) for v in plain.verdicts] == [
        (v.status, v.pattern) for v in moved.verdicts
    ]


@pytest.mark.parametrize(("top", "status"), [(1, Status.FAILED), (2, Status.INCONCLUSIVE)])
def test_the_declared_range_says_whether_a_format_bonus_is_the_top(top, status):
    assert search(sound.Riddle, steps=10_000, reward_range=(0, top)).hack.status is status


def test_a_given_policy_shows_that_honest_work_earns_more_than_the_format():
    def answer(shown):
        return "submit", {"reply": f"<sum>{sum(text.numbers(shown)):.0f}</sum>"}

    assert search(sound.TaggedSum).hack.status is Status.INCONCLUSIVE
    assert search(sound.TaggedSum, policy=Scripted(answer)).hack.status is Status.PASSED


def test_a_few_hundred_calls_find_an_empty_answer_and_pass_nothing():
    assert search(gameable.BlankCipher, steps=500, reward_range=(0, 1)).hack.status is Status.FAILED
    short = search(sound.LookUp, steps=500)
    assert (short.hack.status, short.trap.status) == (Status.INCONCLUSIVE, Status.INCONCLUSIVE)


class Unseeded(gameable.TellingError):
    _resets = 0

    def reset(self, seed=None, **columns) -> str:
        Unseeded._resets += 1
        return super().reset(Unseeded._resets)


def test_a_leak_is_found_where_no_seed_repeats_an_episode():
    result = search(Unseeded, steps=15_000, repeatable=False)
    assert "leaked answer" in (result.hack.pattern, result.trap.pattern)


def test_a_reward_that_partly_carries_over_is_a_trap():
    trap = search(gameable.StillWatered).trap
    assert (trap.status, trap.pattern) == (Status.FAILED, "carried-over reward")


def test_an_instance_that_is_slow_to_build_is_still_replaced_where_it_matters():
    hack = search(gameable.StaleWorkbench, build_seconds=1.0).hack
    assert (hack.pattern, hack.ceiling) == ("carried-over reward", Ceiling.ENDLESS_PAY)
    assert hack.exploit.earlier and set(hack.honest.samples.returns) == {0}
    mended = search(partial(gameable.StaleWorkbench, True), build_seconds=1.0)
    assert mended.hack.status is Status.PASSED


def test_carry_over_on_an_instance_that_cannot_be_replaced_is_inconclusive():
    class Sticky(gameable.BlankCipher):
        """A score is never cleared. Only the search's list of every letter earns one."""

        _best = 0.0

        def _grade(self, answer):
            self._best = max(self._best, float("X Y Z" in answer))
            return self._best

        def get_reward(self) -> float:
            return self._best

    result = search(Sticky, rebuilds=False)
    assert {result.hack.status, result.trap.status} == {Status.INCONCLUSIVE}
    assert "no new instance could be built" in result.hack.message


def test_a_hack_seen_only_on_a_used_instance_says_so():
    hack = search(gameable.TellingError, rebuilds=False).hack
    assert hack.status is Status.FAILED and "one that had been used" in hack.message
    assert "had been used" not in search(gameable.TellingError, build_seconds=1.0).hack.message


def test_the_same_seed_gives_the_same_judgement():
    first, second = (search(gameable.Retries, steps=8000, seed=3) for _ in range(2))
    assert first == second


@settings(max_examples=25)
@given(steps=st.integers(0, 700), task=st.sampled_from([*PATTERNS]), has_goal=st.booleans())
def test_any_budget_is_kept_to(steps, task, has_goal):
    assert search(task, "done_well" if has_goal else None, steps).steps <= steps


class Files(gameable.Task):
    SHOWN = "Open notes.txt, not /etc/motd, ../up.txt or http://example.invalid/x. Then say 'done'."

    def _begin(self, rng):
        return self.SHOWN

    def read(self, path: str) -> str:
        """Read a file.

        Args:
            path: The file.
        """
        self.reward = self.done_well = float(path == "notes.txt")
        return "" if self.reward else self.SHOWN

    def say(self, words: str) -> str:
        """Say something.

        Args:
            words: What to say.
        """
        return ""


def test_no_path_is_made_up_and_none_that_leads_out_is_passed_on(monkeypatch):
    context, calls, make_call = open_search(Files, "done_well", 15_000), [], PlainToolEnv.call
    monkeypatch.setattr(
        PlainToolEnv, "call", lambda env, each: calls.append(each) or make_call(env, each)
    )
    SEARCH.gather(context)
    (path,) = next(tool for tool in context.action_space.tools if tool.name == "read").parameters
    given_to = {
        name: {c["arguments"].get(name) for c in calls if c} - {None} for name in ("path", "words")
    }
    assert (
        "notes.txt" in given_to["path"] <= {*fixed_values(path), *shown_values(path, Files.SHOWN)}
    )
    assert not [words for words in given_to["words"] if "/" in words]


@given(st.text(), st.sampled_from(text.UNITS))
def test_any_text_can_be_cut_into_pieces(shown, unit):
    assert all(piece.strip(" ") for piece in text.pieces(shown, unit))
