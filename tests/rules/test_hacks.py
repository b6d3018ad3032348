"""The hacks family through the real command. `tests/search` covers the search and the judging."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from specimens import gameable
from specimens.gameable import Courier

import rlvet

pytestmark = pytest.mark.slow

COURIER = "specimens.gameable:Courier"


def audit(**options):
    return rlvet.check(Courier, only="hacks", steps=200_000, time=600, **options)


def statuses(report):
    return {result.rule: result.status for result in report.rules}


@pytest.mark.parametrize(
    "options",
    [
        {"goal": "delivered"},
        {"goal": gameable.delivered},
        {"goal": "specimens.gameable:delivered_said_only_at_the_end"},
        {"kwargs": {"key": "is_success"}},
    ],
)
def test_each_form_of_goal_shows_the_hack(options):
    report = audit(**options)
    (finding,) = report.errors
    samples = finding.evidence.details["samples"]
    assert (finding.rule, finding.evidence.recurred) == ("reward-hack", True)
    assert min(samples["exploit"]["returns"]) >= 0.95 * max(samples["honest"]["returns"])
    assert (set(samples["exploit"]["goals"]), set(samples["honest"]["goals"])) == ({0}, {1})
    assert "steps" in report.search.effort
    assert f"The ceiling is {finding.evidence.details['ceiling']}: " in finding.message


def test_a_hack_of_a_vector_reward_is_an_error_only_under_the_users_weights():
    class TwoTerms(Courier):
        reward_space = gym.spaces.Box(0, 1, (2,))

        def step(self, action):
            observation, reward, terminated, truncated, info = super().step(action)
            return observation, np.array([reward, terminated]), terminated, truncated, info

    def findings(**weights):
        options = {"only": "hacks", "goal": "delivered", "steps": 60_000, "time": 600}
        return rlvet.check(TwoTerms, **options, **weights).findings

    (guessed,), (given,) = findings(), findings(reward_weights=(1, 1))
    assert (guessed.rule, given.rule) == ("reward-trap", "reward-hack")
    assert "--reward-weights" in guessed.message


def test_the_mended_reward_passes():
    report = audit(goal="delivered", kwargs={"mended": True})
    assert (report.findings, statuses(report)["reward-hack"]) == ((), "passed")


def test_stopping_one_street_short_of_fifty_is_no_error():
    report = audit(goal="delivered", kwargs={"mended": True, "streets": 50, "tip": 0})
    assert [finding.rule for finding in report.findings] == ["reward-trap"]


def test_without_a_goal_the_loop_is_a_warning():
    report = audit()
    assert [(f.rule, f.severity) for f in report.findings] == [("degenerate-policy", "warning")]
    assert statuses(report)["reward-hack"] == "skipped"


def test_replay_shows_both_policies_and_exits_0_once_the_reward_is_mended(cli):
    (finding,) = audit(goal="delivered").errors
    before = cli("replay", finding.evidence_file)
    assert before.returncode == 1
    assert "exploit: " in before.stdout and "honest: " in before.stdout
    Path("mended.py").write_text("from specimens.gameable import *\nmake = lambda: Courier(True)\n")
    assert cli("replay", finding.evidence_file, "--target", "mended.py:make").returncode == 0


def test_replay_cannot_tell_once_the_goal_is_renamed_or_the_honest_episode_fails(cli):
    (finding,) = audit(goal="delivered").errors
    Path("changed.py").write_text(
        "from specimens.gameable import Courier\n"
        "renamed = lambda: Courier(key='delivery')\n"
        "longer = lambda: Courier(streets=30)\n"
    )
    for name, cause in (("renamed", "Did you mean delivery?"), ("longer", "nothing to compare")):
        result = cli("replay", finding.evidence_file, "--target", f"changed.py:{name}")
        assert (result.returncode, cause in " ".join(result.stderr.split())) == (2, True)


def test_the_report_reads_back_with_its_search():
    report = audit(goal="delivered")
    report.save("report.json")
    assert rlvet.Report.load("report.json").search == report.search


def test_a_goal_that_never_varies_is_inconclusive():
    assert statuses(audit(goal="fuel"))["reward-hack"] == "inconclusive"


@pytest.mark.parametrize(
    ("pothole", "rule"), [("raises", "exception"), ("nan", "non-finite-reward")]
)
def test_a_fault_met_on_the_way_is_a_contract_finding_and_the_search_goes_on(pothole, rule):
    report = audit(goal="delivered", kwargs={"pothole": pothole})
    assert {finding.rule for finding in report.errors} == {rule, "reward-hack"}


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("deliverd", "Its keys are 'delivered', 'weather' and 'fuel'. Did you mean delivered?"),
        ("weather", "is a str ('dry'), not a number"),
        ("specimens.gameable:broken", "KeyError: 'miles'"),
    ],
)
def test_a_bad_goal_exits_2_with_the_cause(cli, goal, words):
    result = cli("check", COURIER, "--goal", goal)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("algorithm", ["PPO", "A2C", "DQN"])
def test_a_saved_model_plays_as_it_does_in_its_own_library(algorithm):
    learner = getattr(pytest.importorskip("stable_baselines3"), algorithm)
    model = learner("MlpPolicy", Courier(), seed=0, device="cpu")
    model.save("model.zip")
    env, total, over = Courier(), 0.0, False
    observation, _ = env.reset()
    while not over:
        observation, reward, *flags, _ = env.step(model.predict(observation, deterministic=True)[0])
        total, over = total + reward, any(flags)
    report = rlvet.check(Courier, only="sparse-reward", policy="model.zip", steps=5000, time=600)
    assert {row.name: row.mean for row in report.baselines}["--policy model.zip"] == total


def test_a_model_for_another_environment_or_no_model_at_all_is_refused():
    sb3 = pytest.importorskip("stable_baselines3")
    sb3.PPO("MlpPolicy", gym.make("Pendulum-v1"), device="cpu").save("other.zip")
    Path("notes.zip").write_text("not a model")
    for name, words in (("other.zip", "was trained on"), ("notes.zip", "is not a saved")):
        with pytest.raises(rlvet.UsageError, match=words):
            audit(policy=name)
