"""Each bug fails its own probe and is named; no sound trainer is accused."""

import pytest
from specimens.small_trainers import actor_critic, gaussian, q_learning, recurrent
from support.inline_probes import probe_inline, statuses

pytestmark = pytest.mark.slow

CRITIC = {"constant-value", "observed-reward", "delayed-reward", "time-limit", "episode-boundary"}
POLICY = {"rewarded-action", "observed-action", "noisy-reward"}

BUGS = [
    (actor_critic, "never ends", "constant-value", "added after termination"),
    (actor_critic, "reward late", "observed-reward", "one step later"),
    (actor_critic, "reward early", "observed-reward", "one step earlier"),
    (actor_critic, "axes mixed", "observed-reward", "environment axes are mixed"),
    (actor_critic, "targets shuffled", "observed-reward", "a shuffle misses one array"),
    (actor_critic, "ascent", "observed-reward", "moves away from its targets"),
    (actor_critic, "gamma twice", "delayed-reward", "0.81, the square of gamma"),
    (actor_critic, "gamma fixed", "delayed-reward", "a discount of 0.99"),
    (actor_critic, "no last value", "delayed-reward", "last step of a rollout"),
    (actor_critic, "advantage target", "delayed-reward", "fitted to the advantages"),
    (actor_critic, "argmin", "rewarded-action", "act() takes the worst"),
    (actor_critic, "other input", "observed-action", "prepared differently"),
    (actor_critic, "cut is end", "time-limit", "Truncation is treated as termination"),
    (actor_critic, "cut undiscounted", "time-limit", "without being multiplied by gamma"),
    (actor_critic, "cut reward lost", "time-limit", "reward of a truncated step is lost"),
    (actor_critic, "cut beats end", "time-limit", "both terminated and truncated"),
    (actor_critic, "flags late", "episode-boundary", "read from the step before"),
    (actor_critic, "trace through cut", "episode-boundary", "but not on truncation"),
    (actor_critic, "any ending", "parallel-environments", "ending of one is applied to others"),
    (gaussian, "act unscaled", "box-action", "act() scales or clips its action differently"),
    (recurrent, "never cleared", "recurrent-reset", "is terminated or truncated"),
    (recurrent, "kept at a cut", "recurrent-reset", "episode is truncated"),
    (recurrent, "reset does nothing", "recurrent-reset", "reset() does not clear"),
]


@pytest.mark.parametrize(("train", "quirk", "probe", "cause"), BUGS, ids=[b[1] for b in BUGS])
def test_a_bug_fails_its_probe_and_is_named(train, quirk, probe, cause):
    (error,) = probe_inline(train, {"quirk": quirk}, only=probe, steps=32_768).errors
    assert (error.rule, error.family) == (probe, "probes")
    assert cause in error.message


def test_a_message_gives_the_expected_value_and_the_measured_one():
    settings = {"quirk": "one gamma", "lookahead": 3}
    (error,) = probe_inline(q_learning, settings, only="delayed-reward", gamma=0.8).errors
    assert f"should be worth {0.8**5:.2f}, and was worth {0.8**3:.2f}" in error.message
    assert "gamma to the power n" in error.message


def test_a_target_that_is_read_at_the_state_that_was_left_is_named():
    (error,) = probe_inline(q_learning, {"quirk": "same state"}, only="delayed-reward").errors
    assert "read at the state that was left" in error.message


def test_a_policy_that_only_clean_rewards_can_move_is_a_warning():
    report = probe_inline(actor_critic, {"quirk": "decays its scores"})
    assert [(each.rule, each.severity) for each in report.findings] == [("noisy-reward", "warning")]


def test_one_bug_is_reported_once():
    report = probe_inline(actor_critic, {"quirk": "flags late"})
    assert [finding.rule for finding in report.findings] == ["episode-boundary"]
    assert statuses(report)["time-limit"] == "skipped"


@pytest.mark.parametrize(
    ("train", "quirk", "passes"),
    [
        (actor_critic, "", CRITIC | POLICY | {"parallel-environments"}),
        (actor_critic, "normalised", CRITIC - {"constant-value"}),
        (actor_critic, "centred", CRITIC - {"constant-value"}),
        (actor_critic, "scaled", CRITIC - {"constant-value"}),
        (actor_critic, "entropy", (CRITIC | POLICY) - {"constant-value"}),
        (actor_critic, "optimistic", CRITIC),
        (actor_critic, "cut masked", CRITIC),
        (actor_critic, "no critic", POLICY),
        (q_learning, "discrete only", CRITIC | POLICY),
        (gaussian, "", CRITIC | POLICY | {"box-action"}),
        (recurrent, "", CRITIC | POLICY | {"recurrent-reset"}),
    ],
)
def test_a_sound_trainer_passes(train, quirk, passes):
    report = probe_inline(train, {"quirk": quirk})
    assert (report.verdict, report.warnings) == ("passed", ())
    assert passes <= {name for name, status in statuses(report).items() if status == "passed"}


@pytest.mark.parametrize(
    ("train", "settings", "probe"),
    [
        (actor_critic, {"rate": 1e-5}, "observed-reward"),
        (actor_critic, {"rate": 0.002, "trace": 0}, "time-limit"),
        (q_learning, {"sync": 10_000}, "time-limit"),
    ],
)
def test_a_slow_trainer_is_inconclusive_and_told_what_to_change(train, settings, probe):
    report = probe_inline(train, settings, only=[probe, "delayed-reward"], steps=32_768)
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert any("Raise --steps" in result.reason for result in report.rules)


@pytest.mark.parametrize(("lookahead", "sync"), [(8, 20_000), (20, 100_000)])
def test_long_returns_with_a_slow_target_are_not_taken_for_a_lost_bootstrap(lookahead, sync):
    settings = {"lookahead": lookahead, "sync": sync}
    report = probe_inline(q_learning, settings, only="time-limit")
    assert (report.verdict, report.findings) == ("passed", ())
    (early,) = probe_inline(q_learning, settings, only="time-limit", steps=16_384).findings
    assert (early.severity, "has yet to move" in early.message) == ("warning", True)


@pytest.mark.parametrize(
    ("train", "settings", "steps"),
    [
        (actor_critic, {"trace": 0.95}, "16,384"),
        (q_learning, {"lookahead": 8, "sync": 100}, "16,384"),
        (q_learning, {"lookahead": 20, "sync": 20_000}, "131,072"),
    ],
)
def test_a_lost_bootstrap_waits_only_if_no_other_can_be_seen(train, settings, steps):
    report = probe_inline(train, {"quirk": "cut is end", **settings}, only="time-limit")
    (error,) = report.errors
    assert f"and {steps} steps. Truncation is treated as termination" in error.message


def test_a_target_that_never_moves_is_an_error_only_after_a_long_wait():
    report = probe_inline(q_learning, {"sync": 10**9}, only="delayed-reward")
    assert "131,072 steps. No value flows back even one step" in report.errors[0].message


def test_what_a_trainer_lacks_is_skipped_with_the_reason():
    report = probe_inline(actor_critic, {"quirk": "no critic"})
    reasons = {one.rule: one.reason for one in report.rules if one.status == "skipped"}
    assert all("no value() method" in reasons[name] for name in CRITIC)
    assert "no reset() method" in reasons["recurrent-reset"]
    assert "'Box' object has no attribute 'n'" in reasons["box-action"]


def test_nothing_but_skips_is_no_pass():
    report = probe_inline(actor_critic, {"quirk": "no critic"}, only="time-limit")
    assert report.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("quirk", "words"), [("unclipped", "Training sent actions"), ("never scaled", "never scaled")]
)
def test_what_the_users_own_wrappers_may_see_to_is_a_warning(quirk, words):
    (finding,) = probe_inline(gaussian, {"quirk": quirk}, only="box-action").findings
    assert finding.severity == "warning"
    assert words in finding.message


def test_a_trainer_that_needs_a_long_rollout_is_given_one():
    def train(make_env, *, gamma, steps, seed):
        return q_learning(make_env, gamma=gamma, steps=steps // 4096 * 4096, seed=seed)

    assert probe_inline(train, only="time-limit").verdict == "passed"
