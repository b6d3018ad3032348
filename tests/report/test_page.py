"""The HTML page, read as text."""

import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reports import HOSTILE, SAMPLE, SHOWN, passing, saying

import rlvet
from rlvet.core.illustrations import Curve
from rlvet.core.report import Group, PolicyTried, Search
from rlvet.report.html import charts, render_page
from rlvet.report.html.geometry import Axis


class Page(HTMLParser):
    def __init__(self, *reports):
        super().__init__()
        self.tags, self.text, self.source = [], "", render_page(reports)
        self.feed(self.source)
        self.headings = re.findall(r"<h2>([^<]*?) ?<", self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def test_the_verdict_and_findings_come_first():
    page = Page(rlvet.Report.load(SAMPLE))
    assert page.source.index('"verdict">failed') < page.source.index("<h2>")
    assert page.headings == [
        "Findings",
        "Reward against goal",
        "The exploit beside the honest policy",
        "Learning",
        "What was skipped, and why",
        "What was tried",
    ]
    assert page.source.count('src="data:image/gif;base64,R0lGOD') == 2


@pytest.mark.parametrize("path", sorted(SAMPLE.parent.glob("report-*")), ids=lambda path: path.stem)
def test_every_saved_report_shows_its_findings_and_reasons(path):
    report = rlvet.Report.load(path)
    text = Page(report).text
    assert all(one.message in text and one.fix in text for one in report.findings)
    assert all(one.reason in text for one in report.rules)


def test_a_pass_has_no_empty_section_and_claims_no_more_than_was_tried():
    page = Page(passing())
    assert page.headings == ["What was tried"]
    assert "covers only what was tried" in page.text
    assert "safe" not in page.text


def test_an_interrupted_audit_is_no_pass():
    assert "inconclusive Quiet-v0\n  Found nothing" in Page(passing(interrupted=True)).text


def test_a_target_that_could_not_run_does_not_read_as_clean():
    page = Page(passing(rules=(), steps=0, cut_short="Not run: no such file."))
    assert page.headings == []
    assert "Found nothing" not in page.text
    assert "Not run: no such file." in page.text


def test_several_reports_are_listed_and_linked():
    source = Page(passing(), rlvet.Report.load(SAMPLE)).source
    assert re.findall(r'href="#(.*?)"', source) == re.findall(r'id="(.*?)"', source) != []


def test_groups_without_spread_are_counted():
    groups = (Group(0, (1, 1)), Group(1, (0, 1), row=7), Group(2, (0.5, 0.5)))
    text = Page(passing(groups=groups)).text
    assert "Groups with none: 2 of 3." in text
    assert "row 7, seed 1 mean 0.5 of 2 rollouts" in text


def test_markup_and_control_characters_stay_text():
    hostile, harmless = Page(saying(HOSTILE), passing()), Page(saying("x" * 30), passing())
    assert hostile.tags == harmless.tags
    assert hostile.text.count(SHOWN) > 40
    assert not re.search("[\x00\x1b\u202e\ud800]", hostile.source)


def test_the_page_stays_small_however_much_the_report_holds():
    many = tuple(range(20_000))
    report = passing(
        output="x" * 10**6,
        curves=(Curve("mlp", many, many),) * 30,
        groups=(Group(0, many),) * 30,
        search=Search("", tuple(PolicyTried("p" * 300, "m", 1, n, -n) for n in many)),
    )
    assert len(render_page([report])) < 600_000


def test_the_exploit_is_plotted_to_the_right_of_the_honest_policy_and_below_it():
    exploit, honest = charts.reward_against_goal(rlvet.Report.load(SAMPLE)).marks
    assert (exploit.colour, honest.colour) == ("exploit", "honest")
    assert exploit.x > honest.x
    assert exploit.y < honest.y


def test_without_a_goal_no_policy_is_called_honest():
    report = saying("text")
    hack = report.findings[-1]
    hack = replace(hack, evidence=replace(hack.evidence, goal=None, details={"labels": []}))
    body = Page(replace(report, findings=(hack,), comparison=None)).text.partition("rlvet report")[
        2
    ]
    assert "suspect" in body
    assert "honest" not in body


@given(st.lists(st.floats(allow_nan=False), max_size=4))
def test_an_axis_keeps_order_and_has_distinct_labels(values):
    axis = Axis.over("", values)
    places = [axis.at(value) for value in sorted(values)]
    assert places == sorted(places)
    assert all(0 < place < 100 for place in places)
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 6


def test_an_axis_puts_its_labels_where_their_values_are():
    assert Axis("", 0, 4000).ticks == [(0, "0"), (25, "1k"), (50, "2k"), (75, "3k"), (100, "4k")]


def places(value, path=()):
    """Yield the path to each part of a JSON value, taking only the first item of a list."""
    parts = value.items() if isinstance(value, dict) else enumerate(value[:1])
    for key, part in parts:
        yield (*path, key)
        if isinstance(part, dict | list):
            yield from places(part, (*path, key))


ODD = [None, True, -1, 0, 10**400, 1e308, float("nan"), float("inf"), "", HOSTILE, [], [[]], {}]


@settings(max_examples=150)
@given(st.sampled_from(list(places(json.loads(SAMPLE.read_text())))), st.sampled_from(ODD))
def test_a_damaged_file_is_refused_or_shown(path, value):
    part = saved = json.loads(SAMPLE.read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    Path("damaged.json").write_text(json.dumps(saved))
    try:
        report = rlvet.Report.load("damaged.json")
    except rlvet.UsageError as error:
        assert "damaged.json" in str(error)
    else:
        assert b"<script" not in render_page([report]).encode()
