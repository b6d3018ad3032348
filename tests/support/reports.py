"""Reports made by hand, for the tests of how they are shown."""

from dataclasses import replace

import rlvet
from rlvet.core.comparison import Change, ComparedPolicy, Comparison, Earnings, RuleChange
from rlvet.core.details import SavedCompletion, TextDetails
from rlvet.core.illustrations import Curve, Row, Trace
from rlvet.core.kinds import Kind
from rlvet.core.pay import PayRow, PayTable
from rlvet.core.policy_table import Mean, PolicyRow, PolicyTable
from rlvet.core.profile import (
    Distribution,
    EndedEpisodes,
    EntryRange,
    InfoEntry,
    NamedDistribution,
    Profile,
)
from rlvet.core.report import Baseline, Group, PolicyTried, Search
from rlvet.core.reproducer import Script
from support.paths import SAMPLES

SAMPLE = SAMPLES / "report-format-1-illustrated.json"
HOSTILE = (
    "</style></title></svg>\"'><script>alert(1)</script><img src=x>{{7*7}}\x1b[2J\x00\u202e\ud800"
)
SHOWN = HOSTILE.encode("unicode_escape").decode()


def passing(**changes):
    rules = (rlvet.RuleResult("exception", "contract", rlvet.Status.PASSED, "Not seen."),)
    return replace(rlvet.Report("Quiet-v0", (), rules, 1000, 0, 1.5), **changes)


def saying(text):
    """A report with the text in every field that can hold any."""
    curve = Curve(text, (0, 1), (0, 2))
    rows = (Row(0, text, text, text, text), Row(5, text, text, text))
    trace = Trace(text, 0, 5, text, rows, curve, curve)
    column = {"returns": [1, 2], "goals": [0, 1]}
    evidence = rlvet.Evidence(
        text,
        text,
        text,
        episodes=(Script(0, (text,)),),
        step=1,
        recurred=False,
        kwargs={text: text},
        goal=text,
        frames=(text,),
        trace=(text,),
        output=text,
    )
    fault = rlvet.Finding(text, text, rlvet.Severity.ERROR, text, text, text, evidence, text, text)
    details = {"labels": [text, text], "samples": {"exploit": column, "honest": column}}
    hack = replace(fault, evidence=replace(evidence, details=details), traces=(trace, trace))
    scored = TextDetails(0, (SavedCompletion(0, text, text, 1),), {"0": text}, text, text, (text,))
    junk = replace(fault, evidence=replace(evidence, episodes=(), details=scored.to_dict()))
    row = PolicyRow(text, Mean(1, (0, 2)), 1, 5, {text: 2}, (1, 0), is_flattered=True)
    table, change = (
        PolicyTable((row,), text, 0.9, (text, text), 0.5),
        RuleChange(text, text, "error"),
    )
    compared = ComparedPolicy(text, None, Earnings(Mean(1), 1, 1, True, (1,)))
    spread = Distribution(2, 1, (0, 2), ((0, 0.5),))
    named = (NamedDistribution(text, spread),)
    entries = (EntryRange(text, 0, 1, 0, 2),), (InfoEntry(text, text),)
    return rlvet.Report(
        profile=Profile(
            1, 0, (EndedEpisodes(text, spread, spread),), spread, named, named, *entries
        ),
        target=text,
        findings=(fault, replace(fault, traces=(trace,)), junk, hack),
        pay=PayTable(text, (text, text), (PayRow(text, text, 1, (1, None), 1, 1),), (text,)),
        rules=tuple(rlvet.RuleResult(text, text, status, text) for status in rlvet.Status),
        steps=1,
        seed=0,
        seconds=1,
        cut_short=text,
        output=text,
        baselines=(Baseline(text, 1, 0, 2, 2, 0, 5, None, (0, 2)),),
        search=Search(text, (PolicyTried(text, text, 1, 1, 1),), table),
        comparison=Comparison(text, text, Change.WORSE, text, (change,), (compared,), text),
        groups=(Group(0, (0, 1)),),
        kind=Kind.TOOLS,
        curves=(curve,),
        example=trace,
        not_illustrated=text,
    )
