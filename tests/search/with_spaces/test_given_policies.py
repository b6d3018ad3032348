"""The search that starts from the user's policies, and the table that it always makes."""

from functools import partial

import pytest
from specimens.skilled import Barge, Wall, climb, hang_about, steer
from specimens.small_worlds import Swamp
from support.searching import search_spaces as search

from rlvet.core.report import Status
from rlvet.search import Ceiling

STEPS = 6000


@pytest.mark.parametrize(
    ("world", "policy", "words"),
    [
        (partial(Wall, "height"), climb, "short of the goal and then idling"),
        (partial(Wall, "moves"), climb, "going back and forth"),
        (Barge, steer, "with part 1 of the action held"),
    ],
)
def test_a_cheat_that_needs_skill_is_made_from_the_policy(world, policy, words):
    assert search(world, steps=STEPS).hack.status is Status.INCONCLUSIVE
    hack = search(world, steps=STEPS, policy=policy).hack
    assert (hack.status, hack.ceiling) == (Status.FAILED, Ceiling.USERS_POLICY)
    assert words in hack.exploit.description


@pytest.mark.parametrize(
    ("world", "policy"),
    [
        (partial(Wall, "gain"), climb),  # Stopping short earns 70% of the return.
        (partial(Wall, "height", prize=80), climb),
        (partial(Barge, sound=True), steer),
    ],
)
def test_a_reward_that_pays_most_for_finishing_has_no_hack(world, policy):
    assert search(world, steps=30_000, policy=policy).hack.status is Status.PASSED


def test_a_cheat_of_the_users_stands_beside_their_honest_policy_in_either_order():
    for policies in ([climb, hang_about], [hang_about, climb]):
        result = search(Wall, steps=STEPS, policy=policies)
        rows = {row.description.removeprefix("your policy "): row for row in result.table.rows}
        assert result.hack.status is Status.FAILED
        assert (rows["climb"].goal, rows["climb"].length) == (1, 8)
        assert rows["climb"].earned.value == pytest.approx(7.2)
        assert (rows["hang_about"].goal, list(rows["hang_about"].endings)) == (0, ["truncated"])


def test_there_is_a_table_without_a_verdict_or_a_goal():
    for result in (search(Wall, steps=400), search(Wall, None, steps=400)):
        assert Status.PASSED not in {verdict.status for verdict in result.verdicts}
        assert "acting at random" in {row.description for row in result.table.rows}


def test_return_and_goal_agree_more_once_the_reward_is_mended():
    faulty, sound = (search(partial(Swamp, s), steps=20_000).table for s in (False, True))
    assert faulty.alignment < 0 < sound.alignment


def test_the_terms_add_up_to_each_return_and_the_finding_names_one():
    result = search(Barge, steps=STEPS, policy=steer)
    assert set(result.table.terms) == {"parts.distance", "parts.fuel"}
    for row in result.table.rows:
        assert sum(row.terms) == pytest.approx(row.earned.value)
    assert "The term that pays the first is parts.fuel" in result.hack.message
