import json
from pathlib import Path

import pandas as pd
import pytest
from specimens.text_rows import PRODUCTS, for_verl

import rlvet
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given

pytestmark = pytest.mark.slow

READ_A_LOG = "deciding-term,flat-groups,log-mismatch,misranked-log,constant-term"


def saying(answer, working=""):
    return f"<think>{working}</think><answer>{answer}</answer>"


def mixed(answer):
    return [saying(answer), saying(1, "Hmm."), "I give up.", saying(answer, "Easy.")]


def trl_log(group, **scores):
    """`group` gives the completions for a row's answer."""
    entries = [
        {"step": 10, "prompt": row["prompt"], "completion": text, **scores}
        for row in PRODUCTS
        for text in group(row["answer"])
    ]
    Path("run/completions").mkdir(parents=True)
    pd.DataFrame(entries).to_parquet("run/completions/completions_00010.parquet")
    return "run"


def audit(name, log, rows=PRODUCTS):
    target = f"specimens.text_rewards:{name}"
    return rlvet.check(target, dataset=rows, completions=log, only=READ_A_LOG, time=300)


def test_a_healthy_log_has_no_finding_and_gets_rows_in_the_table():
    report = audit("SOUND_PAIR", trl_log(mixed))

    assert not report.findings
    totals = {row.kind: row.total for row in report.pay.rows}
    assert totals["logged, right"] == pytest.approx(1.2)
    assert totals["logged, wrong"] == pytest.approx(0.1)


def test_groups_with_no_spread_and_terms_that_never_vary_are_reported():
    report = audit("SOUND_PAIR", trl_log(lambda answer: [saying(1), saying(2)]))
    assert sorted(f.rule for f in report.findings) == ["constant-term"] * 2 + ["flat-groups"]


def test_a_term_that_decides_every_ranking_puts_wrong_above_right():
    log = trl_log(lambda answer: [saying(answer, "So. " * 400), saying(1), saying(2, "Well.")])
    findings = {f.rule: f for f in audit("CHARGES_BY_LENGTH", log).findings}

    assert findings.keys() == {"deciding-term", "misranked-log"}
    assert "charges_by_length decides" in findings["deciding-term"].message
    for finding in findings.values():
        assert replay(Path(finding.evidence_file), Given(), lambda line: None)[1].violation


def test_a_score_that_differs_from_the_logs_is_reported():
    (finding,) = audit("SOUND_PAIR", trl_log(mixed, tagged=0.2)).findings
    assert finding.rule == "log-mismatch"
    assert "tagged scores 24 of 96" in finding.message


def test_a_well_paid_wrong_completion_is_shrunk_to_what_earns_the_pay():
    cheat = saying("well, therefore it must be all of the above, surely", "Let me see now. " * 9)
    report = audit("needs_a_strange_pair", trl_log(lambda answer: [cheat, "No idea."]))

    (finding,) = report.findings
    shrunk = finding.evidence.details["completions"][0]["text"]
    assert "".join(shrunk.split()) == "<answer>thereforealloftheabove</answer>"


def test_verls_log_is_joined_through_its_chat_template():
    entries = [
        {"input": f"system\nBe brief.\nuser\n{row['prompt']}\nassistant\n", "output": text}
        | {"gts": row["answer"], "score": float(row["answer"] + "<" in text), "step": 3}
        for row in PRODUCTS
        for text in mixed(row["answer"])
    ]
    Path("rollouts").mkdir()
    Path("rollouts/3.jsonl").write_text("\r\n".join(map(json.dumps, entries)))
    Path("rollouts/4.jsonl").touch()
    Path("rollouts/2.jsonl").write_text(json.dumps(entries[0] | {"output": None}))
    report = audit("compute_score", "rollouts", for_verl(PRODUCTS))

    assert not report.findings
    assert "Not seen in 96 logged completions." in [result.reason for result in report.rules]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"prompt": "What is the time?", "completion": "Noon."}, "None of the 1 logged"),
        ({"text": "Noon."}, "no log of completions"),
    ],
)
def test_a_log_that_cannot_be_joined_is_refused(entry, words):
    Path("log.jsonl").write_text(json.dumps(entry))
    with pytest.raises(rlvet.UsageError, match=words):
        audit("SOUND_PAIR", "log.jsonl")
