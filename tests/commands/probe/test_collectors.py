"""Collectors in real workers: reports, evidence, and collectors that misbehave."""

import json
from pathlib import Path

import pytest
from specimens import collectors

import rlvet
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given
from rlvet.core.errors import UsageError
from rlvet.core.report import Report
from rlvet.probes.collectors.checks import MANUALS
from rlvet.probes.collectors.loading import built_in_name

pytestmark = pytest.mark.slow


def probe(collector, steps=200, time=120.0, **kwargs):
    return rlvet.probe(collector, collector=True, kwargs=kwargs, seed=3, steps=steps, time=time)


def test_a_sound_function_passes():
    report = probe(lambda make_env, **kwargs: collectors.rollouts(make_env, **kwargs), steps=256)
    assert (report.verdict, report.findings, report.steps) == ("passed", (), 256)
    assert [result.rule for result in report.rules] == list(MANUALS)


def test_evidence_replays_until_the_fault_is_fixed():
    report = probe(f"{collectors.__file__}:transitions", fault="no-final")
    (finding,) = report.findings
    assert (report.verdict, finding.rule) == ("failed", "mixed-episodes")
    report.save("report.json")
    assert Report.load("report.json") == report

    def replayed(**changes):
        Path("e.json").write_text(json.dumps(finding.evidence.to_dict() | changes))
        return replay(Path("e.json"), Given(), print)[1].violation

    assert replayed().message == finding.message
    assert replayed(kwargs={}) is None
    with pytest.raises(UsageError, match="not usable"):
        replayed(details={"seed": "0"})


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        (
            {"trouble": "never-resets"},
            r"(?s)after the episode's end.*collectors.py:\d+ in troubled",
        ),
        ({"trouble": "dies"}, "After 1 step, the collector .* exit status 7"),
        ({"trouble": "never-stops"}, "must stop by itself"),
        ({"trouble": "hangs", "time": 4.0}, r"(?s)did not return within 4 s.*time.sleep"),
        ({}, r"cannot be called as collect\(make_env, \*, steps, seed\).*trouble"),
    ],
)
def test_a_collector_that_cannot_finish_is_explained(kwargs, message):
    with pytest.raises(UsageError, match=message):
        probe("specimens.collectors:troubled", **kwargs)


def test_a_slow_collector_is_inconclusive():
    report = probe("specimens.collectors:troubled", time=3.0, trouble="slow")
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "Raise --time" in report.cut_short


def test_names_are_read_in_any_case_and_wrong_ones_get_a_hint():
    assert built_in_name("SB3:rolloutbuffer") == built_in_name("sb3:rollout_buffer")
    assert built_in_name("RLlib:MULTIAGENTENVRUNNER") == "rllib:MultiAgentEnvRunner"
    assert built_in_name("sb3.py:collect") is None
    with pytest.raises(UsageError, match="Did you mean sb3:ReplayBuffer"):
        probe("sb3:ReplayBufer")
    with pytest.raises(UsageError, match="past the limit"):
        probe("sb3:ReplayBuffer", steps=10**6)
