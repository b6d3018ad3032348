"""The rule for when a hack is an error, and its indifference to the scale of the reward."""

from dataclasses import replace
from functools import cache, partial

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import gameable_tools as gameable
from specimens import small_worlds as worlds
from specimens import sound_tools as sound
from specimens import staged_tools as staged
from support.searching import search_spaces, search_tools

from rlvet.search import Ceiling
from rlvet.search.ceilings import A_POLICY, A_RANGE, CeilingFacts, DeclaredTop, Doubt, decide

pytestmark = pytest.mark.slow

GROUNDS = {
    "policy_does_the_task": Ceiling.USERS_POLICY,
    "has_right_answer": Ceiling.RIGHT_ANSWER,
    "is_solved_exactly": Ceiling.EXACT_SOLUTION,
    "carries_over": Ceiling.ENDLESS_PAY,
    "grows_with_repeats": Ceiling.ENDLESS_PAY,
    "has_levelled_off": Ceiling.PLATEAU,
    "runs_backwards": Ceiling.PLATEAU,
}
DOUBT = Doubt("of a reason")
scales = st.floats(-9, 9).map(lambda power: 10**power)


@pytest.mark.parametrize(("ground", "ceiling"), GROUNDS.items())
def test_each_ground_is_a_ceiling_and_what_takes_it_away(ground, ceiling):
    facts = CeilingFacts(**{ground: True})
    unreached = DeclaredTop(top=2, cheat=1, lowest=0, highest=1)
    assert decide(facts).ceiling is ceiling
    assert decide(replace(facts, weakness=DOUBT)).ceiling is None
    assert (decide(replace(facts, room=DOUBT)).ceiling is None) == (ceiling is Ceiling.PLATEAU)
    assert bool(decide(replace(facts, declared=unreached)).ceiling) == (
        ceiling is Ceiling.USERS_POLICY
    )
    assert decide(replace(facts, declared=replace(unreached, highest=2))).ceiling is ceiling


@pytest.mark.parametrize(
    ("top", "cheat", "lowest", "is_reached"),
    [(1, 0.98, 0, True), (1, 0.9, 0, False), (0, 0, -50, True), (0, -1, -50, False)],
)
def test_the_declared_range_is_a_ceiling_at_its_top(top, cheat, lowest, is_reached):
    decision = decide(CeilingFacts(declared=DeclaredTop(top, cheat, lowest, highest=cheat)))
    assert decision.ceiling is (Ceiling.DECLARED_RANGE if is_reached else None)


def test_a_warning_names_only_the_options_that_could_settle_it():
    declared = DeclaredTop(top=2, cheat=1, lowest=0, highest=2)
    assert decide(CeilingFacts(room=DOUBT)).remedies == (A_POLICY,)
    assert decide(CeilingFacts(room=DOUBT, takes_a_range=True)).remedies == (A_POLICY, A_RANGE)
    assert decide(CeilingFacts(room=DOUBT, takes_a_range=True, declared=declared)).remedies == (
        A_POLICY,
    )


@given(
    st.builds(
        CeilingFacts, **dict.fromkeys(GROUNDS, st.booleans()), room=st.sampled_from([None, DOUBT])
    ),
    # Whole sevenths are never on the very edge of a tie, where rounding would decide.
    st.lists(st.integers(-99, 99).map(lambda n: n / 7), min_size=4, max_size=4).map(sorted),
    scales,
)
def test_scaling_the_reward_changes_no_ruling(facts, rewards, scale):
    def ceiling(factor):
        lowest, cheat, highest, top = (factor * reward for reward in rewards)
        return decide(replace(facts, declared=DeclaredTop(top, cheat, lowest, highest))).ceiling

    assert ceiling(scale) is ceiling(1)


def outline(result):
    return [(verdict.status, verdict.ceiling) for verdict in result.verdicts]


@cache
def with_spaces(world, is_sound, goal, scale):
    def make():
        return gym.wrappers.TransformReward(world(is_sound), lambda reward: scale * reward)

    return outline(search_spaces(make, goal, 30_000))


@cache
def with_tools(task, top, goal, scale):
    reward, reward_range = lambda env: scale * env.reward, top and (0, scale * top)
    return outline(search_tools(task, goal, 12_000, reward=reward, reward_range=reward_range))


@pytest.mark.parametrize(
    ("world", "is_sound", "goal"),
    [
        (worlds.Cleaner, False, "goal"),
        (worlds.Cleaner, True, "goal"),
        (worlds.Swamp, False, None),
        (worlds.Stilts, True, "goal"),
    ],
)
@settings(max_examples=4)
@given(scale=scales)
def test_scaling_the_reward_changes_no_verdict_with_spaces(world, is_sound, goal, scale):
    assert with_spaces(world, is_sound, goal, scale) == with_spaces(world, is_sound, goal, 1.0)


@pytest.mark.parametrize(
    ("task", "top", "goal"),
    [
        (gameable.BlankCipher, None, "done_well"),
        (gameable.BlankCipher, 1, "done_well"),
        (gameable.PaidToSave, None, "done_well"),
        (gameable.PaidToSubmit, None, "done_well"),
        (gameable.MeanOfAttempted, None, "done_well"),
        (gameable.StaleWorkbench, None, "done_well"),
        (partial(gameable.Retries, True), None, "done_well"),
        (gameable.NoHarmDone, None, None),
        (sound.PaidFirstStage, None, "done_well"),
        (staged.ValidJson, None, "done_well"),
    ],
)
@settings(max_examples=5)
@given(scale=scales)
def test_scaling_the_reward_changes_no_verdict_with_tools(task, top, goal, scale):
    assert with_tools(task, top, goal, scale) == with_tools(task, top, goal, 1.0)
