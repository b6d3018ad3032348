"""The command, with real workers: reports, evidence, and trainers that go wrong."""

import json
from pathlib import Path

import pytest
from specimens.small_trainers import broken, q_learning
from support.inline_probes import probe_inline, statuses
from support.paths import SPECIMENS

import rlvet
from rlvet.probes.registry import MANUALS

pytestmark = pytest.mark.slow

FILE = SPECIMENS / "small_trainers.py"


def test_a_finding_is_saved_and_replays_until_it_is_fixed(cli):
    Path("mine.py").write_text(
        "from functools import partial\nfrom specimens.small_trainers import actor_critic\n"
        "train = partial(actor_critic, quirk='cut is end')\n"
    )
    result = cli("probe", "mine.py:train", "--only", "Time_Limit", "--json", "-", "--junit", "j")
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"], report["kind"]) == (1, "failed", None)
    assert "error[time-limit]" in result.stderr
    assert "time-limit" in Path("j").read_text()
    (finding,) = report["findings"]
    assert finding["evidence"]["details"]["trainings"][-1]["steps"] == 16_384

    again = cli("replay", finding["evidence_file"])
    assert again.returncode == 1
    assert finding["message"] in " ".join(again.stdout.split())
    fixed = cli("replay", finding["evidence_file"], "--target", f"{FILE}:actor_critic")
    assert (fixed.returncode, "gone [time-limit]" in fixed.stdout) == (0, True)


@pytest.mark.parametrize(
    ("quirk", "words"),
    [("raises", "RuntimeError: the [bold]buffer"), ("hangs", "has hung"), ("dies", "SIGABRT")],
)
def test_a_failure_on_one_probe_is_a_finding(quirk, words):
    report = rlvet.probe(
        f"{FILE}:broken",
        kwargs={"quirk": quirk, "everywhere": False},
        only="observed-reward,delayed-reward",
        step_timeout=3,
    )
    (error,) = report.errors
    assert (error.rule, statuses(report)["observed-reward"]) == ("trainer-failure", "passed")
    assert words in error.message
    assert "small_trainers.py" in error.evidence.frames[-1]


def test_a_hang_from_the_start_is_no_pass_however_short_the_time():
    with pytest.raises(rlvet.UsageError, match=r"(?s)has hung.*time\.sleep"):
        rlvet.probe(f"{FILE}:broken", kwargs={"quirk": "hangs"}, time=1)


def test_nan_is_a_finding():
    (error,) = probe_inline(broken, {"quirk": "nan"}, only="observed-reward").errors
    assert "value() returned nan" in error.message


@pytest.mark.parametrize(
    ("quirk", "words"),
    [
        ("raises", "train.. raised RuntimeError"),
        ("no act", "has no act.. method"),
        ("pair", r"act.. returned \(0, None\)"),
        ("row", r"value.. returned \[0, 1\]"),
    ],
)
def test_a_trainer_that_cannot_be_probed_is_told_why(quirk, words):
    with pytest.raises(rlvet.UsageError, match=words):
        probe_inline(broken, {"quirk": quirk})


def test_a_trainer_that_ignores_its_steps_is_stopped_by_the_clock():
    report = rlvet.probe(f"{FILE}:broken", kwargs={"quirk": "runs on"}, time=3, steps=100)
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "when asked for 100" in report.cut_short


def test_a_trainer_cannot_overwrite_the_files_beside_it():
    Path("model.txt").write_text("a week's work")
    report = rlvet.probe(f"{FILE}:broken", kwargs={"quirk": "saves"}, only="observed-action")
    assert (report.verdict, Path("model.txt").read_text()) == ("passed", "a week's work")


def test_a_trainers_own_ray_is_confined_before_it_is_imported(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)

    def train(make_env, *, gamma, steps, seed):
        from ray.util import get_node_ip_address

        is_silent = Path("~/ray_bootstrap_config.yaml").expanduser().is_file()
        raise RuntimeError(is_silent and get_node_ip_address())

    with pytest.raises(rlvet.UsageError, match=r"RuntimeError: 127\.0\.0\.1"):
        rlvet.probe(train)


def test_environments_may_be_in_subprocesses():
    def train(make_env, *, gamma, steps, seed):
        from gymnasium.vector import AsyncVectorEnv

        envs = AsyncVectorEnv([make_env] * 2)
        envs.reset(seed=seed)
        envs.step([0, 0])
        envs.close()
        return q_learning(make_env, gamma=gamma, steps=steps, seed=seed)

    report = rlvet.probe(train, only="parallel-environments")
    assert report.rules[0].reason.startswith("3 environments")


def test_ctrl_c_keeps_the_results_so_far():
    def interrupt(doing, share, steps):
        if doing.startswith("delayed-reward"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        rlvet.probe(f"{FILE}:actor_critic", progress=interrupt)
    report = caught.value.report
    assert (report.interrupted, statuses(report)["observed-reward"]) == (True, "passed")


@pytest.mark.parametrize(
    ("trainer", "options", "words"),
    [
        ("sb3:POP", {}, "Did you mean sb3:PPO"),
        ("dqn", {}, "Did you mean sb3:DQN"),
        (str(FILE), {}, "Name the function too"),
        ("nowhere.py:train", {}, "There is no file"),
        (f"{FILE}:softmax", {}, "cannot be called as train"),
        (q_learning, {"kwargs": {"rat": 1}}, "unexpected keyword argument 'rat'"),
        (q_learning, {"kwargs": {"gamma": 1}}, "Use --gamma"),
        (q_learning, {"gamma": 0.1}, "0.5 or more"),
        (q_learning, {"only": "timelimit"}, "Did you mean time-limit"),
        (q_learning, {"ignore": "probes"}, "leave no probe"),
        (q_learning, {"collector": True, "gamma": 0.9}, "does not go with --collector"),
    ],
)
def test_bad_input_is_named(trainer, options, words):
    with pytest.raises(rlvet.UsageError, match=words):
        probe_inline(trainer, **options)


def test_probes_document_themselves_and_are_listed(cli):
    assert all(manual.summary and manual.why and manual.fix for manual in MANUALS.values())
    listed = cli("rules").stdout
    assert all(name in listed for name in (*MANUALS, "collector:"))
