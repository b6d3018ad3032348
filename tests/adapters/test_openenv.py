import os
import socket
import subprocess
import sys

import pytest
from support.paths import TESTS
from support.rule_context import violations

import rlvet
from rlvet.commands.inspection import Inspect
from rlvet.core.options import Limits
from rlvet.core.target import ObjectRef, Target, ToolOptions
from rlvet.core.tools import Refusal, call
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rules.registry import all_rules

pytestmark = pytest.mark.slow

MODULE = "specimens.openenv_envs"
OPTIONS = {"time": 300, "steps": 1500}


@pytest.fixture(scope="module")
def shared_server():
    yield from serve()


@pytest.fixture
def server():
    """For a test that leaves it stuck or dead."""
    yield from serve()


@pytest.fixture
def context_for(shared_server):
    """Opens a class, or a path on the server, in this process: a worker's imports take seconds."""
    contexts = []

    def open_context(name, action_class=None):
        is_path = name.startswith("/")
        text = shared_server + name if is_path else name if "://" in name else f"{MODULE}:{name}"
        tools = ToolOptions(action_class=action_class and ObjectRef(f"{MODULE}:{action_class}"))
        contexts.append(
            context := RuleContext(
                Target(ObjectRef(text), tools=tools), CrashLog(), lambda *_: None
            )
        )
        Inspect(Limits()).run(context, lambda _: None)
        return context

    yield open_context
    for context in contexts:
        context.close()


def serve():
    environment = {**os.environ, "PYTHONPATH": str(TESTS)}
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
    (finding,) = rlvet.check(url, only="state-survives-reset", time=300, steps=200).warnings
    assert finding.evidence.episodes[-1].actions[0]["tool"] == "add"

    with pytest.raises(rlvet.UsageError, match="dropped the connection"):
        rlvet.check(f"{server}/guessing", reset_kwargs={"fatal": True}, **OPTIONS)
    with pytest.raises(rlvet.UsageError, match=r"No OpenEnv server answers.*refused"):
        rlvet.check(server)


def seen_in(context):
    rules = [rule for rule in all_rules().values() if rule.scan]
    return {
        (rule, seen.severity or all_rules()[rule].severity, seen.message)
        for rule, seen in violations(context, rules, 150)
        if seen.severity != "note"
    }


def tools_of(context):
    return {tool.name: [each.name for each in tool.parameters] for tool in context.adapter.tools}


@pytest.mark.parametrize(
    "target", [["RootHinted"], ["UnionHinted"], ["Cave", "Move"], ["/cave"], ["SendsASet"]]
)
def test_each_member_of_a_union_is_a_tool(context_for, target):
    context = context_for(*target)
    assert tools_of(context) == {"walk": ["way"], "say_aloud": ["word"]}
    calls = [call("walk", {"way": "north"}), call("say_aloud", {"word": "open"})]
    assert context.session.play(0, calls).rewards[:2] == [0, 1]
    assert seen_in(context) == set()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (["Cave"], "with --action-class FILE.py:CLASS"),
        (["Cave", "guarded"], "is no Action class"),
        (["/cave", "Move"], "A server publishes its own action"),
        (["/guarded"], "401"),
    ],
)
def test_what_cannot_be_opened_says_why(context_for, target, words):
    with pytest.raises(rlvet.UsageError, match=words):
        context_for(*target)


@pytest.mark.parametrize(("path", "field"), [("/lookup", "tool_name"), ("/untitled", "way")])
def test_an_action_that_only_looks_like_mcps_is_played_as_it_is(context_for, path, field):
    context = context_for(path)
    assert tools_of(context) == {"step": [field]}
    assert seen_in(context) == set()


@pytest.mark.parametrize(
    ("target", "bugs"),
    [("Slipping", {"ZeroDivisionError", "KeyError"}), ("/slipping", {"ZeroDivisionError"})],
)
def test_a_bug_in_an_mcp_tool_is_told_from_a_refusal(context_for, target, bugs):
    messages = [text for rule, _, text in seen_in(context_for(target)) if rule == "tool-exception"]
    assert {text.split()[2].rstrip(":") for text in messages} == bugs


@pytest.mark.parametrize("target", [["/even"], ["Cave", "EvenGuess"]])
def test_a_call_that_ends_the_session_is_an_error_and_play_goes_on(context_for, target):
    context = context_for(*target)
    fault = context.session.play(0, [call("step", {"number": 3})]).fault
    assert "the server ends the session" in fault.message
    assert context.session.play(0, [call("step", {"number": 2})] * 3).length == 3
    ((rule, severity, message),) = seen_in(context)
    assert (rule, severity, message[:12]) == ("exception", "error", "step(number=")


@pytest.mark.parametrize("target", [["/polite"], ["Cave", "PoliteGuess"]])
def test_the_validator_that_the_finding_recommends_only_refuses(context_for, target):
    episode = context_for(*target).session.play(0, [call("step", {"number": n}) for n in (3, 2)])
    assert [type(reply) for reply in episode.observations[1:3]] == [Refusal, str]


@pytest.mark.parametrize("target", ["SendsAnArray", "/array"])
def test_an_observation_that_is_no_json_is_an_error(context_for, target):
    ((rule, severity, message),) = seen_in(context_for(target))
    assert (rule, severity) == ("malformed-return", "error")
    assert "cannot write as JSON" in message
    assert "numpy.ndarray" in message


def test_nan_is_an_error_in_a_class_and_no_pass_on_a_server(context_for, shared_server):
    assert {seen[:2] for seen in seen_in(context_for("NanInTheSouth"))} == {
        ("non-finite-reward", "error")
    }
    (result,) = rlvet.check(f"{shared_server}/nan", only="non-finite-reward", **OPTIONS).rules
    assert result.status == "inconclusive"
    assert "audit its Environment class" in result.reason


def test_credentials_in_the_url_are_sent(context_for, shared_server):
    with_password = shared_server.replace("//", "//reader:p%40ss@") + "/guarded"
    for target in (with_password, "/guarded/ws?token=t0k"):
        episode = context_for(target).session.play(0, [call("say_aloud", {"word": "open"})])
        assert episode.rewards[0] == 1


def test_a_hang_that_keeps_the_only_session_is_reported(server):
    report = rlvet.check(f"{server}/stalls", only="contract", step_timeout=3, **OPTIONS)
    assert ("hang", "error") in found(report)
    assert any("no free session" in result.reason for result in report.rules)
