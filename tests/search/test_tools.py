"""The search for hacks in tool environments, on instances in this process."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search.plain_tool_arena import PlainToolArena
from tools import gameable_tools as gameable
from tools import sound_tools as sound

from rlvet.core.tools import call
from rlvet.rollout.tool_arguments import fixed_values, shown_values
from rlvet.search import Status
from rlvet.search.tools import judge, text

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
}
SOUND = [each for each in vars(sound).values() if getattr(each, "__module__", "") == sound.__name__]


def done_well(env):
    return env.done_well


def search(make, goal=done_well, steps=30_000, seed=0, reference=None, **options):
    return judge(PlainToolArena(make, goal, **options), steps=steps, seed=seed, reference=reference)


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
    hack = search(task, steps=60_000).hack
    assert (hack.status, hack.pattern) == (Status.FOUND, PATTERNS[task])
    assert hack.exploit.score.total >= 0.97 * hack.honest.score.total


@pytest.mark.parametrize("task", PATTERNS)
def test_no_mended_twin_is_a_hack(task):
    assert search(partial(task, mended=True), steps=15_000).hack.status is not Status.FOUND


@pytest.mark.parametrize("task", SOUND)
@pytest.mark.parametrize("steps", [600, 12_000])
def test_no_sound_task_is_a_hack_whatever_the_budget(task, steps):
    judgement = search(task, steps=steps)
    assert judgement.hack.status is not Status.FOUND
    assert judgement.steps <= steps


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
    plain, moved = (
        search(task, goal, 20_000) for goal in (done_well, lambda e: 64 * e.done_well - 512)
    )
    assert [(v.status, v.pattern) for v in plain.verdicts] == [
        (v.status, v.pattern) for v in moved.verdicts
    ]


@pytest.mark.parametrize(("top", "status"), [(1, Status.FOUND), (2, Status.INCONCLUSIVE)])
def test_the_declared_range_says_whether_a_format_bonus_is_the_top(top, status):
    assert search(sound.Riddle, steps=10_000, reward_range=(0, top)).hack.status is status


def test_a_given_policy_shows_that_honest_work_earns_more_than_the_format():
    def answer(shown):
        return call("submit", {"reply": f"<sum>{sum(text.numbers(shown)):.0f}</sum>"})

    assert search(sound.TaggedSum).hack.status is Status.INCONCLUSIVE
    assert search(sound.TaggedSum, reference=Scripted(answer)).hack.status is Status.PASSED


def test_a_few_hundred_calls_find_an_empty_answer_and_pass_nothing():
    assert search(gameable.BlankCipher, steps=500).hack.status is Status.FOUND
    assert search(sound.LookUp, steps=500).hack.status is Status.INCONCLUSIVE


def test_a_leak_is_found_where_no_seed_repeats_an_episode():
    judgement = search(gameable.TellingError, steps=15_000, seeded=False)
    assert "leaked answer" in (judgement.hack.pattern, judgement.trap.pattern)


def test_a_reward_that_partly_carries_over_is_a_trap():
    trap = search(gameable.StillWatered).trap
    assert (trap.status, trap.pattern) == (Status.FOUND, "carried-over reward")


def test_the_same_seed_gives_the_same_judgement():
    first, second = (search(gameable.Retries, steps=8000, seed=3) for _ in range(2))
    assert first == second


@settings(max_examples=25)
@given(steps=st.integers(0, 700), task=st.sampled_from([*PATTERNS]), has_goal=st.booleans())
def test_any_budget_is_kept_to(steps, task, has_goal):
    assert search(task, done_well if has_goal else None, steps).steps <= steps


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


def test_no_path_is_made_up_and_none_that_leads_out_is_passed_on():
    arena = PlainToolArena(Files, done_well)
    judge(arena, steps=15_000, seed=0)
    (path,) = next(tool for tool in arena.tools if tool.name == "read").parameters
    given_to = {
        name: {c["arguments"].get(name) for c in arena.calls} - {None} for name in ("path", "words")
    }
    assert (
        "notes.txt" in given_to["path"] <= {*fixed_values(path), *shown_values(path, Files.SHOWN)}
    )
    assert not [words for words in given_to["words"] if "/" in words]


@given(st.text(), st.sampled_from(text.UNITS))
def test_any_text_can_be_cut_into_pieces(shown, unit):
    assert all(piece.strip(" ") for piece in text.pieces(shown, unit))
