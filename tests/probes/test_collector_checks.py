"""The checks, on hand-written collectors with and without faults."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens.collecting import found, judged
from specimens.collectors import agents, episodes, rollouts, transitions

from rlvet.core.errors import UsageError
from rlvet.core.report import Status


def edited(collect, edit):
    """Return a collector whose every batch has been through `edit`."""

    def collect_and_edit(make_env, **kwargs):
        returned = collect(make_env, **kwargs)
        for batch in [returned] if isinstance(returned, dict) else returned:
            yield edit({key: np.array(value) for key, value in batch.items()})

    return collect_and_edit


def one(key, change):
    return lambda batch: batch | {key: change(batch[key])}


def every(change):
    return lambda batch: {key: change(value) for key, value in batch.items()}


def roll(key, by, axis):
    return one(key, lambda value: np.roll(value, by, axis))


def flat(value):
    return value.reshape(-1, *value.shape[2:])


def shuffled(value):
    return np.random.default_rng(0).permutation(flat(value))


def drawn(batch):
    return every(lambda value: np.random.default_rng(0).choice(flat(value), 300))(batch)


def bootstrapped(batch):
    at_limit = np.roll(batch["observations"][..., 3] == 0, -1, 0) & ~batch["terminated"]
    added = 0.1 * batch["next_observations"][..., 3] * at_limit
    return every(lambda value: value[:-1])(batch | {"rewards": batch["rewards"] + added})


def two_step(batch):
    now, later = every(lambda value: value[:-1])(batch), every(lambda value: value[1:])(batch)
    goes_on = later["observations"][..., 3] > 0
    now["rewards"] = now["rewards"] + 0.99 * later["rewards"] * goes_on
    for key in ("next_observations", "terminated"):
        now[key][goes_on] = later[key][goes_on]
    return now


def with_look_back(batch):
    for start in range(2, len(batch["rewards"]), 10):
        fragment = every(lambda value, start=start: value[start - 2 : start + 10])(batch)
        yield fragment | {"valid": np.arange(len(fragment["rewards"])) >= 2}


def windows(make_env, *, stride, length, **kwargs):
    batch = episodes(make_env, **kwargs)
    for start in range(0, len(batch["rewards"]), stride):
        yield {key: value[start : start + length] for key, value in batch.items()}


def without_time_limits(batch):
    goes_on = np.roll(batch["observations"][..., 3] > 0, -1, 0)
    return batch | {"valid": goes_on | batch["terminated"]}


def complete_episodes_only(make_env, *, steps, seed):
    env = make_env()
    for number in range(steps // 8):
        rows, ended = [env.reset()[0]], False
        while not ended and (number % 3 or len(rows) < 3):
            observation, _, terminated, truncated, _ = env.step(0)
            rows, ended = [*rows, observation], terminated or truncated
        if ended:
            yield {"observations": rows[:-1], "next_observations": rows[1:], "ordered": True}


SOUND = {
    "continuous actions stored before clipping": (rollouts, {"continuous": True}),
    "subprocess environments": (rollouts, {"kind": gym.vector.AsyncVectorEnv, "n": 2}),
    "environment-major arrays": (edited(rollouts, every(lambda v: v.swapaxes(0, 1))), {}),
    "a flattened batch with no flags": (
        edited(rollouts, lambda b: {key: flat(b[key]) for key in ("observations", "actions")}),
        {},
    ),
    "a reset observation after termination": (transitions, {}),
    "a shuffled replay buffer": (edited(transitions, every(shuffled)), {}),
    "a wrapped ring": (edited(episodes, every(lambda v: np.roll(v[-100:], 37, 0))), {}),
    "draws with replacement": (edited(transitions, lambda b: drawn(b) | {"sampled": True}), {}),
    "a declared bootstrap": (
        edited(transitions, lambda b: bootstrapped(b) | {"bootstrap": lambda obs: 0.1 * obs[3]}),
        {},
    ),
    "the collector's own time limit": (episodes, {"limit": 5}),
    "a bootstrap at the collector's own time limit": (
        lambda make_env, **kwargs: edited(
            transitions, lambda b: bootstrapped(b) | {"bootstrap": lambda obs: 0.1 * obs[3]}
        )(lambda **options: gym.wrappers.TimeLimit(make_env(**options), 5), **kwargs),
        {},
    ),
    "look-back rows": (lambda make, **kw: with_look_back(episodes(make, **kw)), {}),
    "abandoned episodes": (complete_episodes_only, {}),
    "agents that leave": (agents, {}),
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_collector_is_not_accused(case):
    collect, kwargs = SOUND[case]
    judgement = judged(collect, **kwargs)
    assert judgement.found == {}
    assert Status.INCONCLUSIVE not in dict(judgement.outcomes.values())


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(1, 5),
    length=st.integers(2, 25),
    mode=st.sampled_from(["SameStep", "NextStep", "Disabled"]),
)
def test_no_shape_or_autoreset_mode_is_accused(seed, n, length, mode):
    assert found(rollouts, seed=seed, steps=250, n=n, length=length, mode=mode) == []


def overwritten(value):
    value[5] = value[4]
    return value


def crossed(value):
    value[8:] = value[8:, ::-1].copy()
    return value


def misshaped(value):
    return value.reshape(value.shape[1], value.shape[0], *value.shape[2:]).swapaxes(0, 1)


FAULTY = {
    "error dropped-sample": [
        (edited(rollouts, every(lambda v: v[:-1])), {}),
        (edited(transitions, every(lambda v: np.delete(flat(v), 50, 0))), {}),
        (episodes, {"fault": "break-early"}),
    ],
    "error repeated-sample": [
        (edited(rollouts, every(overwritten)), {}),
        (edited(rollouts, every(lambda v: np.concatenate([v, v[-1:]]))), {}),
        (edited(transitions, drawn), {}),
    ],
    "error shifted-sample": [
        *((edited(rollouts, roll(key, 1, 0)), {}) for key in ("observations", "actions")),
        *((edited(rollouts, roll(key, -1, 0)), {}) for key in ("rewards", "episode_starts")),
        (edited(transitions, roll("terminated", 1, 0)), {}),
        (edited(transitions, lambda b: b | {"next_observations": b["observations"]}), {}),
        (transitions, {"fault": "obs-late"}),
        (edited(agents, roll("rewards", 1, 0)), {}),
    ],
    "error mixed-episodes": [
        (edited(rollouts, one("episode_starts", np.zeros_like)), {}),
        (edited(transitions, one("terminated", np.zeros_like)), {}),
        (transitions, {"fault": "no-final"}),
        (transitions, {"mode": "NextStep"}),
        (episodes, {"fault": "stale"}),
        (episodes, {"fault": "unflagged", "limit": 3}),
    ],
    "error mixed-environments": [
        *(
            (edited(rollouts, roll(key, 1, 1)), {})
            for key in ("observations", "actions", "rewards", "episode_starts")
        ),
        (edited(rollouts, every(crossed)), {}),
        (edited(rollouts, every(misshaped)), {}),
        (edited(transitions, one("rewards", lambda v: v[:, [0, 0, 0]])), {}),
    ],
    "error mixed-agents": [
        (agents, {"fault": "first-reward"}),
        (edited(agents, one("actions", lambda v: v[:, [0, 2, 1]])), {}),
        (edited(agents, lambda batch: batch | {"agent": 0}), {}),
        (agents, {"fault": "by-position"}),
    ],
    "error altered-sample": [
        (edited(rollouts, one("rewards", lambda v: v.astype(int))), {}),
        (edited(rollouts, one("actions", lambda v: v % 2)), {}),
        (edited(episodes, one("rewards", lambda v: np.r_[np.nan, v[1:]])), {}),
    ],
    "warning mixed-episodes": [(rollouts, {"mode": "NextStep", "masked": False})],
    "warning mixed-environments": [(edited(rollouts, every(flat)), {})],
    "warning repeated-sample": [
        (lambda make, **kw: windows(make, stride=10, length=20, **kw), {}),
    ],
    "warning dropped-sample": [
        (edited(transitions, without_time_limits), {}),
        (edited(rollouts, every(lambda v: v[:, 1:])), {}),
        (edited(episodes, lambda b: b | {"valid": b["observations"][:, 1] != 4}), {}),
    ],
    "warning altered-sample": [
        (transitions, {"fault": "limit-stops"}),
        (edited(rollouts, one("rewards", lambda v: v * 0.01)), {}),
        (edited(transitions, two_step), {}),
        (edited(transitions, every(lambda v: np.concatenate([v, 0 * v[:5]]))), {}),
    ],
    "note altered-sample": [(edited(transitions, bootstrapped), {})],
}


@pytest.mark.parametrize(
    ("finding", "number"), [(key, i) for key, cases in FAULTY.items() for i in range(len(cases))]
)
def test_a_fault_is_reported_once_by_the_right_check(finding, number):
    collect, kwargs = FAULTY[finding][number]
    assert found(collect, **kwargs) == [finding]


def test_two_separate_faults_are_both_reported():
    both = edited(edited(rollouts, roll("actions", 1, 1)), every(lambda value: value[:-1]))
    assert found(both) == ["error dropped-sample", "error mixed-environments"]


def test_a_finding_names_the_sample_and_both_values():
    late = edited(transitions, lambda batch: batch | {"next_observations": batch["observations"]})
    seen = judged(late).found["shifted-sample"]
    assert seen.message.startswith(
        'For the sample (environment 0, episode 1, step 0), "next_observations" should hold '
        "[0, 1, 0, 1], but row [0, 0] of batch 1 holds [0, 1, 0, 0]"
    )
    assert seen.reproducer.details["sample"] == {"agent": 0, "episode": 1, "env": 0, "step": 0}


def test_a_check_that_could_not_have_failed_does_not_pass():
    outcomes = judged(edited(episodes, every(lambda value: value[:3]))).outcomes
    assert {check: status for check, (status, _) in outcomes.items() if status != "passed"} == {
        "dropped-sample": "inconclusive",
        "mixed-episodes": "inconclusive",
        "mixed-environments": "skipped",
        "mixed-agents": "skipped",
    }


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda batch: tuple(batch.values()), "Batch 1 is a tuple"),
        (lambda batch: batch | {"dones": 0}, "Say which you mean"),
        (lambda batch: batch | {"reward": 0}, "Did you mean rewards"),
        (lambda batch: {"actions": batch["actions"]}, '"observations" is missing'),
        (lambda batch: batch | {"bootstrap": True}, "must be a function"),
        (one("rewards", lambda value: value[1:]), r'"rewards" has shape \(15, 4\).* \(16, 4\)'),
        (one("rewards", lambda _: [[1], [1, 2]]), "not an array of numbers"),
        (one("observations", lambda value: value[..., :2]), "each observation is 4 numbers"),
        (one("observations", lambda value: value / 7), "turn off any normalising"),
        (every(lambda value: value[:0]), "no samples"),
    ],
)
def test_a_wrong_shape_is_named(edit, message):
    with pytest.raises(UsageError, match=message):
        judged(edited(rollouts, edit), steps=64)
