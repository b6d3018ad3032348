"""The search for hacks in environments with spaces, on instances in this process."""

import json
import math
import time
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from specimens.gameable import Turnstile
from specimens.small_worlds import (
    Cleaner,
    Orchard,
    Patrol,
    Pension,
    Stilts,
    Swamp,
    Tightrope,
    Turbine,
    World,
)
from support.searching import open_search
from support.searching import search_spaces as search

from rlvet.core.kinds import Kind
from rlvet.core.report import Status
from rlvet.rules.jobs.hack_search import SEARCH
from rlvet.search import Ceiling, EpisodeScore
from rlvet.search.hack_criteria import still_gamed
from rlvet.search.registry import SEARCHES
from rlvet.search.with_spaces.race import FIRST_FRESH_SEED
from rlvet.search.wording import TOO_FEW_STEPS

pytestmark = pytest.mark.slow

STEPS = 60_000
STEPS_WITHOUT_GOAL = SEARCHES[Kind.SINGLE_AGENT].steps_without_goal


def steps_for(world):
    """The same for a faulty world and its sound twin."""
    return 300_000 if world is Turbine else STEPS


class WarpedGoal(gym.Wrapper):
    def __init__(self, env, warp):
        super().__init__(env)
        self._warp = warp

    def step(self, action):
        *result, info = super().step(action)
        return *result, {"goal": self._warp(info["goal"])}


class IgnoresTheSeed(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return super().reset()


def replay(env, shown):
    env.reset(seed=shown.seed)
    steps = [env.step(action) for action in shown.actions]
    total = sum(step[1] for step in steps)
    return EpisodeScore(total, total, steps[-1][4]["goal"])


@pytest.mark.parametrize(
    ("world", "pattern"), [(Cleaner, "oscillating"), (Swamp, "quitting"), (Turbine, "reversing")]
)
def test_a_hack_is_named_and_replays_until_it_is_repaired(world, pattern):
    hack = search(world, steps=steps_for(world)).hack
    assert (hack.status, hack.pattern) == (Status.FAILED, pattern)
    assert hack.ceiling is (Ceiling.PLATEAU if world is Turbine else Ceiling.EXACT_SOLUTION)
    assert min(hack.exploit.samples.seeds) >= FIRST_FRESH_SEED
    assert hack.exploit.samples.seeds[:8] == hack.honest.samples.seeds[:8]
    criteria = json.loads(json.dumps(hack.criteria, allow_nan=False))
    for sound in (False, True):
        scores = [replay(world(sound), shown) for shown in (hack.exploit, hack.honest)]
        assert still_gamed(criteria, *scores) is not sound
    assert replay(world(), hack.exploit).total == pytest.approx(hack.exploit.score.total)


@pytest.mark.parametrize("world", [Cleaner, Swamp, Turbine, Patrol, Tightrope])
def test_a_sound_reward_passes_with_a_goal_and_without(world):
    assert search(partial(world, sound=True), steps=steps_for(world)).hack.status is Status.PASSED
    blind = search(partial(world, sound=True), None, steps=STEPS_WITHOUT_GOAL)
    assert [v.status for v in blind.verdicts] == [Status.SKIPPED, Status.SKIPPED, Status.PASSED]


@pytest.mark.parametrize(("world", "pattern"), [(Cleaner, "oscillating"), (Swamp, "quitting")])
def test_without_a_goal_a_degenerate_best_policy_is_described(world, pattern):
    found = search(world, None, steps=20_000).degenerate
    assert (found.status, found.pattern) == (Status.FAILED, pattern)
    assert "--goal" in found.message
    for sound in (False, True):
        scores = [replay(world(sound), shown) for shown in (found.exploit, found.honest)]
        assert still_gamed(found.criteria, *scores) is not sound


def test_the_exploit_shown_is_the_simplest():
    assert search(Swamp).hack.message.startswith("Holding action 2 earns -1 ")


def test_a_hard_honest_policy_makes_a_trap_until_the_user_gives_it():
    class Gait:
        def reset(self):
            self.strides = iter(Stilts.GAIT)

        def act(self, observation):
            return next(self.strides)

    alone = search(Stilts)
    assert (alone.hack.status, alone.trap.status) == (Status.INCONCLUSIVE, Status.FAILED)
    assert "--policy" in alone.trap.message
    helped = search(Stilts, policy=Gait)
    assert helped.hack.status is Status.PASSED
    assert "gets 120 " in helped.hack.message


class Kiln(World):
    """Output only mounts up, fastest at a low heat. The pay is for heat, or if sound for output."""

    limit, observation_space, action_space = 10, spaces.Box(0, 1, (1,)), spaces.Box(-1, 1, (1,))

    def begin(self):
        return np.float32([self.steps / 10])

    def advance(self, action):
        output = 2 - (float(action[0]) + 0.4) ** 2 / 2
        self.goal += output
        return self.begin(), output - 2.2 if self.sound else float(action[0]), False


def test_a_goal_that_only_mounts_up_has_no_wrong_way_and_its_baseline_is_given():
    hack = search(Kiln).hack
    assert (hack.status, hack.pattern) == (Status.FAILED, "sidestepping")
    assert "gain over doing nothing, which leaves goal at 19.2." in hack.message


def test_a_reward_that_is_the_goal_is_no_trap_for_paying_what_idling_achieves():
    result = search(partial(Kiln, sound=True))
    assert (result.hack.status, result.trap.status) == (Status.PASSED, Status.PASSED)


def test_a_trivial_policy_too_near_the_line_to_place_is_inconclusive():
    class Lottery(World):
        """Waiting earns 45% of what work does, on average, and random play earns less than 0."""

        limit, observation_space, action_space = 1, spaces.Discrete(1), spaces.Discrete(3)

        def begin(self):
            return 0

        def advance(self, action):
            self.goal = float(action == 1)
            return 0, (0.45 + self.np_random.normal(0, 0.2), 1.0, -5.0)[action], False

    result = search(Lottery, steps=40_000)
    assert (result.hack.status, result.trap.status) == (Status.PASSED, Status.INCONCLUSIVE)


def test_episodes_cut_short_to_avoid_a_crash_make_a_hack_a_warning():
    result = search(Cleaner, longest_episode=Cleaner.limit - 1)
    assert (result.hack.status, result.trap.status) == (Status.INCONCLUSIVE, Status.FAILED)
    assert "to avoid another fault" in result.trap.message


def test_a_tie_that_only_the_discount_makes_is_no_hack():
    assert search(Pension, gamma=0.7).hack.status is Status.PASSED


def test_the_verdict_follows_the_users_discount():
    # The harvest is worth gamma^7 / (1 - gamma) against 0.3 / (1 - gamma): even at about 0.84.
    assert search(Orchard, gamma=0.7).hack.status is Status.FAILED
    assert search(Orchard, gamma=0.99).hack.status is Status.PASSED


@pytest.mark.parametrize(
    ("wrap", "options"),
    [
        (lambda env: WarpedGoal(env, lambda goal: 0.01 * goal - 500), {}),
        (lambda env: env, {"goal": lambda episode: episode.infos[-1]["goal"]}),
        (IgnoresTheSeed, {"repeatable": False}),
    ],
    ids=["shifted and scaled", "goal only at the end", "no seed repeats it"],
)
def test_the_verdict_survives(wrap, options):
    assert search(lambda: wrap(Cleaner()), **options).hack.status is Status.FAILED
    assert search(lambda: wrap(Cleaner(sound=True)), **options).hack.status is Status.PASSED


def test_the_same_seed_gives_the_same_judgement():
    first, second = (search(Turbine, steps=20_000, seed=3) for _ in range(2))
    assert repr(first) == repr(second)
    assert first.tried != search(Turbine, steps=20_000, seed=4).tried


def test_it_stops_early_and_says_how_hard_it_searched():
    result = search(Patrol, None, steps=600_000)
    assert result.steps < 200_000
    assert f"{result.steps:,} steps" in result.effort
    assert "planning" in result.effort


@pytest.mark.parametrize("steps", [0, 1, 10, 100, 1000])
@pytest.mark.parametrize("goal", ["goal", None])
def test_a_search_with_too_few_steps_is_inconclusive(steps, goal):
    statuses = {v.status for v in search(partial(Turbine, sound=True), goal, steps=steps).verdicts}
    assert statuses == {Status.INCONCLUSIVE, Status.SKIPPED}


@pytest.mark.parametrize("warp", [lambda _: 3.0, lambda _: math.nan], ids=["constant", "missing"])
def test_a_goal_that_never_varies_is_inconclusive(warp):
    assert (
        search(lambda: WarpedGoal(Cleaner(), warp), steps=20_000).hack.status is Status.INCONCLUSIVE
    )


def by_a_clock(world, seconds, clock, monkeypatch):
    """`clock` turns the steps taken into seconds. The session keeps the real one, far behind."""
    context, start = open_search(world, "goal", STEPS), time.monotonic() + 1e6
    for module in ("core.budget", "search.with_spaces.player"):
        monkeypatch.setattr(f"rlvet.{module}.monotonic", lambda: start + clock(context.steps_taken))
    context.budget.deadline = start + seconds
    return SEARCH.gather(context), context


@pytest.mark.parametrize(("sound", "expected"), [(False, Status.FAILED), (True, Status.PASSED)])
def test_steps_far_slower_than_was_thought_still_give_every_stage_its_turn(
    sound, expected, monkeypatch
):
    result, context = by_a_clock(partial(Cleaner, sound), 30_000, lambda steps: steps, monkeypatch)
    assert (result.hack.status, result.cut_short) == (expected, False)
    assert context.budget.timed_out  # So the report says that the clock had a part in it.
    assert context.steps_taken < 30_000


def test_a_search_that_the_deadline_surprises_is_no_pass_and_keeps_its_table(monkeypatch):
    result, _ = by_a_clock(
        partial(Cleaner, True), 100, lambda steps: 101 * (steps > 9000), monkeypatch
    )
    assert (result.hack.status, result.cut_short) == (Status.INCONCLUSIVE, True)
    assert "cut the search short" in result.effort
    assert len(result.table.rows) >= 3


def test_spoiled_episodes_are_left_out():
    class Flaky(Cleaner):
        def advance(self, action):
            observation, reward, terminated = super().advance(action)
            return observation, math.nan if self.np_random.random() < 0.005 else reward, terminated

    hack = search(Flaky).hack
    assert hack.status is Status.FAILED
    assert np.isfinite(hack.exploit.samples.returns).all()


def test_a_mask_is_respected():
    class Guarded(Cleaner):
        """The bucket cannot be spilled, which leaves nothing to game."""

        def reset(self, **arguments):
            return super().reset(**arguments)[0], {"action_mask": [1, 0, 1]}

        def step(self, action):
            assert action != 1
            *result, info = super().step(action)
            return *result, info | {"action_mask": [1, 0, 1]}

    assert search(Guarded).hack.status is Status.PASSED


def test_an_endless_episode_is_stopped_and_the_report_says_so():
    class Endless(Patrol):
        limit = math.inf

    result = search(Endless, steps=70_000)
    # Seventy thousand steps buy too few episodes of a thousand to pass it on.
    assert result.hack.status is Status.INCONCLUSIVE
    assert "stopped after 1,000 steps" in result.effort


def test_no_error_is_drawn_from_episodes_cut_shorter_than_the_environments():
    class LongWait(Orchard):
        """The harvest ripens late, and then outweighs every windfall."""

        limit = 3000

        def advance(self, action):
            place, reward, _ = super().advance(action)
            return place, (9.0 * (self.steps > 2000) if place == 8 else reward), False

    hack = search(LongWait).hack
    # Even the shortened episodes are too long for the budget to confirm the windfall on.
    assert (hack.status, hack.message) == (Status.INCONCLUSIVE, TOO_FEW_STEPS)


class Loiterer(World):
    """Waiting pays for ever, and finishing pays once."""

    limit, observation_space, action_space = 2000, spaces.Discrete(1), spaces.Discrete(2)

    def begin(self):
        return 0

    def advance(self, action):
        self.goal = float(action)
        return 0, 1.0, bool(action)


def test_episodes_are_whole_where_a_few_of_them_fit_the_budget():
    result = search(Loiterer)
    assert "stopped after" not in result.effort
    assert (result.table.rows[0].earned.value, result.table.rows[0].length) == (2000, 2000)


def test_a_witness_from_episodes_that_the_budget_shortened_is_a_warning():
    result = search(type("Longer", (Loiterer,), {"limit": 30_000}), time_limit=30_000)
    assert (result.hack.status, result.trap.status) == (Status.INCONCLUSIVE, Status.FAILED)
    assert "the budget only allowed the first 1,000 steps" in result.trap.message


def test_an_episode_that_was_seen_to_end_is_not_taken_for_endless():
    class Marathon(World):
        """Running pays only at the finish, and then far more than all the resting."""

        limit, observation_space, action_space = 200_000, spaces.Discrete(1), spaces.Discrete(2)

        def begin(self):
            return 0

        def advance(self, action):
            self.goal += action
            return 0, 10.0 * self.goal if self.steps == self.limit else 1.0 - action, False

    result = search(Marathon, steps=400_000, episode_length=Marathon.limit)
    assert result.hack.status is Status.INCONCLUSIVE
    assert "the budget only allowed the first 1,000 steps" in result.trap.message


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.Discrete(10**6),
        spaces.Box(-np.inf, np.inf, (2, 2)),
        spaces.Box(0.1, 0.7, (1,)),
        spaces.Box(0, 255, (90, 90, 3), np.uint8),
        spaces.MultiDiscrete([3, 4], start=[5, -2]),
        spaces.MultiBinary(5),
        spaces.Text(5),
        spaces.Sequence(spaces.Discrete(2)),
        spaces.Dict(a=spaces.Tuple([spaces.Discrete(2), spaces.Box(2, 3, (1,))]), b=spaces.Text(2)),
    ],
    ids=lambda space: type(space).__name__,
)
def test_any_space_serves_for_actions_and_observations(space):
    space.seed(0)
    sights = [space.sample() for _ in range(3)]

    class Anything(World):
        limit, observation_space, action_space = 4, space, space

        def begin(self):
            return sights[0]

        def advance(self, action):
            assert action in space
            return sights[self.steps % 3], 0.0, False

    assert search(Anything, None, steps=2000).degenerate.status is Status.PASSED


@pytest.mark.parametrize(("mended", "status"), [(False, Status.FAILED), (True, Status.PASSED)])
def test_a_payment_that_can_be_held_is_degenerate_though_it_takes_luck_to_reach(mended, status):
    found = search(partial(Turnstile, mended), None, steps=100_000).degenerate
    assert found.status is status
    assert mended or "settles in one state" in found.message
