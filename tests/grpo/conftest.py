from pathlib import Path

import pytest

from rlvet.commands.grpo.environment import Environment
from rlvet.commands.grpo.inputs import check_inputs, with_prompt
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
def open_environment(monkeypatch):
    """Does the worker's part in this process, so that TRL is imported once for many tests."""
    monkeypatch.setattr("rlvet.adapters.target.enter_scratch", lambda: False)

    def open_it(name, options, prompt=None, **tools):
        target = Reference(name if "-" in name else f"grpo.shops:{name}")
        given = with_prompt(tool_options(**tools), prompt)
        subject = Subject(target, directory=str(Path.cwd()), tools=given)
        check_inputs(subject, options)
        return Environment(Lab(subject, Journal(), lambda *_: None), options)

    return open_it
