from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.paths import SAMPLES

from rlvet import Report, RuleResult, Severity, Status
from rlvet.core.outcome import Outcome
from rlvet.report.junit import render_junit

SAMPLE = Report.load(SAMPLES / "report-format-1.json")


def parsed(*outcomes):
    return ElementTree.fromstring(render_junit(outcomes).encode())


def mixed(text="Why."):
    error = replace(SAMPLE.findings[0], message=text, fix=text)
    warning = replace(error, rule="doubt", severity=Severity.WARNING)
    statuses = {
        "exception": Status.FAILED,
        "doubt": Status.FAILED,
        "fine": Status.PASSED,
        "unsure": Status.INCONCLUSIVE,
        "left-out": Status.SKIPPED,
    }
    rules = tuple(RuleResult(name, "contract", status, text) for name, status in statuses.items())
    return replace(SAMPLE, target=text, findings=(error, warning), rules=rules, cut_short=text)


@pytest.mark.parametrize(
    ("strict", "tags"),
    [
        (False, ["failure", "system-out", "system-out", "skipped", "skipped"]),
        (True, ["failure", "failure", "system-out", "failure", "skipped"]),
    ],
)
def test_a_suite_for_each_target_and_a_case_for_each_rule(strict, tags):
    root = parsed(Outcome("one", mixed(), strict=strict), Outcome("two", problem="No file.\nMore."))
    one, two = root
    assert [case[0].tag for case in one.iter("testcase")] == tags
    assert int(one.get("failures")) == int(root.get("failures")) == tags.count("failure")
    assert (int(one.get("skipped")), root.get("tests")) == (tags.count("skipped"), "6")
    assert "replay: rlvet replay .rlvet/" in one.find(".//failure").text
    assert (two.get("errors"), two.find(".//error").get("message")) == ("1", "No file.")


def test_an_interrupted_audit_does_not_look_green():
    report = replace(SAMPLE, findings=(), rules=(), interrupted=True)
    assert parsed(Outcome("one", report)).get("errors") == "1"


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=())))
@example("\x00\x1b[31m\ud800\ufffe\uffff\r\x85")
@example('"/><testcase name="forged"/>]]><!-- &amp;')
def test_any_text_parses_and_adds_no_element(text):
    def tags(words):
        root = parsed(Outcome(words, mixed(words), problem=f"Failed: {words}"))
        return [element.tag for element in root.iter()]

    assert tags(f"A{text}") == tags("plain")


def test_markup_and_control_characters_can_still_be_read():
    failure = parsed(Outcome("one", mixed("<b>&\x1b[0m é\r!"))).find(".//failure")
    assert failure.get("message") == "<b>&\\x1b[0m é\\r!"
