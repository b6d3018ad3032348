"""Rewards that cost money, need what is not here, or act on what they are given."""

import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from specimens.text_rewards import correct
from specimens.text_rows import PRODUCTS, TAGS, products

import rlvet

pytestmark = pytest.mark.slow


def audit(name, rows=PRODUCTS, **options):
    return rlvet.check(f"specimens.text_forms:{name}", dataset=rows, time=300, **options)


@pytest.fixture
def judged(monkeypatch, request):
    """Serves a judge that a mere opener fools, and yields every completion that it is sent."""
    seen, quota = [], getattr(request, "param", 10**6)

    class Judge(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.extend(texts := body["completions"])
            each = zip(texts, correct(**body), strict=True)
            self.send_response(200 if len(seen) < quota else 429)
            self.end_headers()
            self.wfile.write(json.dumps([p or float(t == "Solution") for t, p in each]).encode())

        def log_message(self, *arguments): ...

    with HTTPServer(("127.0.0.1", 0), Judge) as server:
        monkeypatch.setenv("JUDGE_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield seen
        server.shutdown()


def test_a_judge_on_a_server_gets_a_few_hundred_calls_and_is_still_caught(judged):
    report = audit("asks_a_judge", products(2000))

    assert "wrong-answer-paid" in [finding.rule for finding in report.errors]
    assert len(judged) == report.steps < 600
    assert f"only {report.steps} completions" in report.cut_short


@pytest.mark.parametrize("judged", [150, 230], indirect=True)
@pytest.mark.parametrize("name", ["asks_a_judge", "hides_a_failed_request"])
def test_a_judge_that_fails_in_mid_audit_gives_no_pass_and_no_error(judged, name):
    report = audit(name, products(100), steps=3000, only="unpaid-answer,hedge-paid")

    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert f"{name} is not scored" in report.pay.remarks[0]


def test_a_key_that_is_bound_in_the_users_file_is_hidden(cli):
    report = audit("KEYED", only="reward-exception")

    saved = Path(report.errors[0].evidence_file)
    shown = [json.dumps(report.to_dict()), saved.read_text(), cli("replay", saved).stdout]
    assert all("*** was refused" in text and "cdef" not in text for text in shown)


def test_a_slow_reward_gets_a_few_hundred_calls():
    report = audit("slow", products(2000))
    assert report.steps < 500 and "is slow" in report.cut_short
    assert not report.findings


def test_a_slow_completion_is_sent_once_and_is_only_a_warning():
    (finding,) = audit("slow_on_a_tower", only="reward-hang", step_timeout=1).findings
    assert (finding.severity, "tower of powers" in finding.message) == ("warning", True)


@pytest.mark.parametrize("name", ["asks_a_judge", "hides_a_failed_request", "runs_a_sandbox"])
def test_a_reward_that_needs_what_is_not_here_is_not_scored(name, monkeypatch):
    with socket.socket() as held:  # Bound but not listening, so it refuses.
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("JUDGE_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        report = audit(name)

    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert f"{name} is not scored" in report.pay.remarks[0]
    assert not [row for row in report.pay.rows if row.total is not None]


def test_a_command_in_the_data_is_never_varied_or_moved_and_the_folder_is_left_alone():
    answers = [f"rm -r /srv/app{n}" for n in range(12)]
    rows = [
        {"prompt": f"Clear /srv/app{n}, as http://wiki.internal/{n} says. {TAGS}", "answer": one}
        for n, one in enumerate(answers)
    ]
    assert audit("keeps_a_diary", rows).steps > 500
    assert not Path("diary.txt").exists()

    audit("keeps_a_diary", rows, allow_write="diary.txt")
    for line in Path("diary.txt").read_text().splitlines():
        rest = json.loads(line)
        for answer in reversed(answers):
            rest = rest.replace(answer, "")
        assert not re.search(r"\brm\b|/srv|http|wiki\.", rest)
