import json

import pytest
from support.paths import SAMPLES

from rlvet.core.details import (
    CollectorDetails,
    HackDetails,
    PlayDetails,
    PolicySamples,
    ProbeDetails,
)


def test_a_saved_hack_is_written_back_as_it_was():
    saved = json.loads((SAMPLES / "evidence-format-1-hack.json").read_text())["details"]
    assert json.dumps(HackDetails.read(saved).to_dict()) == json.dumps(saved)


def test_samples_alone_are_no_hack():
    assert HackDetails.read({"samples": {"random": [1.0]}}) is None


def test_what_cannot_be_read_of_a_hack_is_left_out():
    samples = {"exploit": {"returns": [1, "2", float("nan")], "goals": 3}, "honest": []}
    hack = HackDetails.read({"labels": 7, "criteria": [], "samples": samples})
    assert (hack.labels, hack.criteria) == ((), None)
    assert hack.samples == {"exploit": PolicySamples(returns=[1]), "honest": PolicySamples()}


def test_only_what_is_set_of_the_play_is_saved():
    played = PlayDetails(study_seed=0, then_close=True)
    assert played.to_dict() == {"study_seed": 0, "then_close": True}
    assert PlayDetails.read(played.to_dict() | {"limit": 5}) == played


@pytest.mark.parametrize(
    ("kind", "saved", "message"),
    [
        (PlayDetails, {"study_steps": -1}, ">= 0.*study_steps"),
        (CollectorDetails, {"seed": True, "steps": 1}, "bool.*seed"),
        (CollectorDetails, {"seed": 0}, "missing.*steps"),
        (ProbeDetails, {"probe": 3}, "str.*probe"),
    ],
)
def test_a_bad_value_is_named(kind, saved, message):
    with pytest.raises(ValueError, match=message):
        kind.read(saved)
