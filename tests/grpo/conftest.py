from pathlib import Path

import pytest

from rlvet.commands.grpo.environment import Environment
from rlvet.commands.grpo.inputs import check_inputs
from rlvet.commands.tool_options import tool_options
from rlvet.core.settings import Reference, Subject
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab


@pytest.fixture(autouse=True)
def offline_and_quiet(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    monkeypatch.setenv("CI", "1")  # TRL reads this late, whoever imported the hub's client first.


@pytest.fixture
def in_this_process(monkeypatch):
    """Only a worker has anything to guard its files with."""
    monkeypatch.setattr("rlvet.adapters.target.expect_tools", lambda subject: None)


@pytest.fixture
def open_environment(in_this_process):
    """Does the worker's part in this process, so that TRL is imported once for many tests."""

    def open_it(name, options, weights=(), **tools):
        target = Reference(name if "-" in name else f"grpo.shops:{name}")
        given = tool_options(**tools)
        subject = Subject(target, directory=str(Path.cwd()), tools=given, reward_weights=weights)
        check_inputs(subject, options)
        return Environment(Lab(subject, Journal(), lambda *_: None), options)

    return open_it
