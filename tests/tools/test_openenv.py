import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import rlvet

OPTIONS = {"time": 300, "steps": 1500}


@pytest.fixture
def server():
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "specimens.openenv_envs", str(listener.fileno())]
        process = subprocess.Popen(
            command, pass_fds=[listener.fileno()], env=environment, stdout=subprocess.PIPE
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield url
        finally:
            process.kill()


def found(report):
    return {(finding.rule, finding.severity) for finding in report.errors + report.warnings}


def test_a_class_is_driven_as_its_server_would():
    only = "exception,tool-exception,reward-type,calls-after-end,no-group-spread"
    report = rlvet.check("specimens.openenv_envs:Guessing", only=only, **OPTIONS)

    assert found(report) == {("calls-after-end", "warning")}
    assert {reward for group in report.groups for reward in group.rewards} == {0.0, 1.0}


def test_a_server_is_audited_by_its_url_and_its_loss_is_named(server):
    only = "exception,reward-type,calls-after-end,state-shared-between-instances"
    report = rlvet.check(f"{server}/guessing/", only=only, **OPTIONS)
    assert found(report) == {("calls-after-end", "warning")}

    url = f"{server}/counting/ws".replace("http", "WS")
    (finding,) = rlvet.check(url, only="state-survives-reset", time=300, steps=200).errors
    assert finding.evidence.episodes[-1].actions[0]["tool"] == "add"

    with pytest.raises(rlvet.UsageError, match="dropped the connection"):
        rlvet.check(f"{server}/guessing", reset_kwargs={"fatal": True}, **OPTIONS)
    with pytest.raises(rlvet.UsageError, match=r"No OpenEnv server answers.*refused"):
        rlvet.check(server)
