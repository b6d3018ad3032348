"""Saved files: each released format opens whole, and what is written reads back."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paths import SAMPLES

import rlvet
from rlvet.core.files import to_text
from rlvet.core.reproducer import Script

SINGLE_SAMPLES = sorted([*SAMPLES.glob("report-*.json"), *SAMPLES.glob("evidence-*.json")])
# The one with a dataset needs a project of its own, which the tests of datasets give it.
REPLAYABLE = set(SAMPLES.glob("evidence-*")) - set(SAMPLES.glob("*-dataset.json"))
plain = st.recursive(
    st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
scripts = st.builds(Script, st.none() | st.integers(0), st.lists(plain, max_size=4).map(tuple))
evidence = st.builds(
    rlvet.Evidence,
    rule=st.just("exception"),
    target=st.text(),
    message=st.text(),
    severity=st.sampled_from(rlvet.Severity),
    episodes=st.lists(scripts, max_size=3).map(tuple),
    kwargs=st.dictionaries(st.text(), st.text(), max_size=2),
    recurred=st.none() | st.booleans(),
)


def contains(whole, part):
    if isinstance(part, dict):
        return all(
            key in whole and contains(whole[key], part[key]) for key in part.keys() - {"format"}
        )
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


@pytest.mark.parametrize("path", SINGLE_SAMPLES, ids=lambda path: path.stem)
def test_a_saved_sample_opens_with_nothing_lost(path):
    kind = rlvet.Report if path.stem.startswith("report") else rlvet.Evidence
    assert contains(json.loads(to_text(kind.load(path).to_dict())), json.loads(path.read_text()))


@pytest.mark.parametrize("path", sorted(REPLAYABLE), ids=lambda path: path.stem)
def test_saved_evidence_still_replays(cli, path):
    assert cli("replay", path).returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    sample = SAMPLES / "evidence-format-1.json"
    Path("e.json").write_text(sample.read_text(), encoding=encoding, newline="\r\n")
    assert rlvet.Evidence.load("e.json") == rlvet.Evidence.load(sample)


@given(evidence)
def test_evidence_reads_back_as_written(original):
    assert rlvet.Evidence.from_document(Path(), json.loads(to_text(original.to_dict()))) == original


@given(evidence, evidence)
def test_evidence_is_named_by_its_content_and_stays_in_its_folder(first, second):
    paths = [one.path_under(Path("/saved")) for one in (first, second)]
    assert paths[0].resolve().parent.parent == Path("/saved")
    assert (paths[0] == paths[1]) == (to_text(first.to_dict()) == to_text(second.to_dict()))


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (("baselines", 0, "mean"), float("nan"), r"at `\$.baselines\[0\].mean`"),
        (("baselines", 0, "returns"), [1, "2"], r"Expected `float`, got `str`.*returns\[1\]"),
        (("search", "policies", 0, "mean_goal"), 10**400, "out of range.*mean_goal"),
        (("curves", 0, "steps"), [1], "differ in length"),
        (("findings", 0, "traces", 0, "rows", 0), [], "Expected `object`, got `array`"),
        (
            ("findings", 0, "traces", 0, "animation"),
            'R0lGOD" onerror="',
            "matching regex.*animation",
        ),
        (
            ("findings", 0, "traces", 0, "animation"),
            "R0lGOD" * 10**6,
            "length <= 2000000.*animation",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_page_draws_is_checked_on_loading(path, value, complaint):
    part = saved = json.loads((SAMPLES / "report-format-1-illustrated.json").read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    Path("r.json").write_text(json.dumps(saved))
    with pytest.raises(rlvet.UsageError, match=complaint):
        rlvet.Report.load("r.json")
