"""The figures, findings and advice that follow from given rollouts."""

import io
import json
import math
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from support.reports import HOSTILE

from rlvet.commands.grpo.advice import recommend
from rlvet.commands.grpo.attempts import attempts_in
from rlvet.commands.grpo.diagnosis import diagnosed
from rlvet.commands.grpo.manuals import MANUALS
from rlvet.commands.rules import print_rules
from rlvet.core.files import to_text
from rlvet.core.grpo import (
    GrpoOptions,
    GrpoReport,
    OptimiserStep,
    RewardSource,
    Rollout,
    RolloutGroup,
    ToolCallAttempt,
    TrainerSetup,
    Validity,
)
from rlvet.report.grpo import print_grpo
from rlvet.report.html import render_grpo_page

SETUP = TrainerSetup("cpu", 80 * 10**9, 10**8, 4096, ("go",), {}, RewardSource.METHOD)
STEPPED = OptimiserStep(gradient_norm=1.0, weights_moved=1.0, seconds=10.0)
SPREAD, FLAT = [0, 0, 0, 1], [1, 1, 1, 1]


def report_of(rewards, update=STEPPED, setup=SETUP, truncated=False, completion="Done."):
    def rollout(reward):
        attempt = ToolCallAttempt(Validity.VALID, f"go({reward})")
        return Rollout(reward, (attempt,), 0, 100, truncated, completion)

    groups = tuple(RolloutGroup(None, None, 96, 1.0, tuple(map(rollout, some))) for some in rewards)
    report = GrpoReport("env", GrpoOptions("model", generations=4), setup, groups, update)
    return replace(diagnosed(report), recommendations=recommend(report))


def advice(report):
    return {one.setting: (one.value, one.measured) for one in report.recommendations}


def printed(report):
    console = Console(file=io.StringIO(), markup=False, soft_wrap=True)
    print_grpo(console, report)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("rewards", "update", "verdict", "rules"),
    [
        ([SPREAD, FLAT], STEPPED, "passed", []),
        ([SPREAD, FLAT, FLAT], STEPPED, "passed", ["little-spread"]),
        ([[0, 0, 0, 0.04]], STEPPED, "passed", []),
        ([[0, 0, 0, 0.04], [9, 9, 9, 9.04]], STEPPED, "passed", ["little-spread"]),
        ([[0.3, 0.1 + 0.2, 0.3, 0.3]], OptimiserStep(1e-5, 1.0, 1.0), "failed", ["no-gradient"]),
        ([[0, 0, None, 1]], STEPPED, "passed", ["unscored-rollouts"]),
        # Rewards that differ between prompts are no signal, and nor is rounding error.
        ([[0.3] * 4, [0.9] * 4], OptimiserStep(1e-5, 1.0, 1.0), "failed", ["no-gradient"]),
        ([SPREAD], OptimiserStep(None, 1.0, 1.0), "failed", ["non-finite-gradient"]),
        ([FLAT], None, "inconclusive", ["little-spread"]),
        ([], None, "inconclusive", []),
    ],
)
def test_verdict(rewards, update, verdict, rules):
    report = report_of(rewards, update)
    assert (report.verdict, [finding.rule for finding in report.findings]) == (verdict, rules)
    assert report.to_report().verdict == verdict
    assert {result.rule for result in report.rules} == MANUALS.keys()


@pytest.mark.parametrize(
    ("rewards", "update", "rule", "status"),
    [
        ([SPREAD], STEPPED, "no-gradient", "passed"),
        ([SPREAD], None, "no-gradient", "inconclusive"),
        ([SPREAD], OptimiserStep(None, 1.0, 1.0), "no-gradient", "skipped"),
        ([FLAT], STEPPED, "little-spread", "skipped"),
        ([SPREAD], STEPPED, "spread-from-luck", "passed"),
        ([[0, 1, 2, 3]], STEPPED, "spread-from-luck", "skipped"),  # No two made the same calls.
        ([], None, "no-tool-calls", "inconclusive"),
    ],
)
def test_a_check_passes_only_if_it_could_have_failed(rewards, update, rule, status):
    assert {one.rule: one.status for one in report_of(rewards, update).rules}[rule] == status


@pytest.mark.parametrize(
    ("rewards", "expected"),
    [
        ([SPREAD] * 3 + [FLAT], (4, True)),
        ([SPREAD, FLAT], (8, True)),  # Half of the groups of 4 are flat, so a quarter of 8 will be.
        ([SPREAD] + [FLAT] * 99, (64, True)),
        ([FLAT], (8, False)),
    ],
)
def test_generations_are_enough_for_three_groups_in_four_to_have_spread(rewards, expected):
    assert advice(report_of(rewards))["num_generations"] == expected


@given(
    st.lists(st.lists(st.integers(-50, 50), min_size=2, max_size=4), min_size=1, max_size=4),
    st.integers(-30, 30),
)
def test_scaling_the_rewards_changes_no_finding_of_spread(rewards, power):
    scaled = [[reward * 2.0**power for reward in group] for group in rewards]
    first, second = ([one.rule for one in report_of(some).findings] for some in (rewards, scaled))
    assert first == second


@pytest.mark.parametrize("used", [2, 3, 6, 8, 12, 256])
@pytest.mark.parametrize("flat", [0, 1, 3, 99])
def test_trl_accepts_the_recommended_configuration(used, flat):
    GRPOConfig = pytest.importorskip("trl").GRPOConfig

    report = report_of([SPREAD] + [FLAT] * flat)
    report = replace(report, options=GrpoOptions("model", generations=used))
    names = {field.name for field in fields(GRPOConfig)}
    settings = {one.setting: one.value for one in recommend(report) if one.setting in names}
    config = GRPOConfig("unused", use_cpu=True, bf16=False, report_to="none", **settings)
    assert config.num_generations >= used
    assert config.generation_batch_size == math.lcm(config.num_generations, 8)


@pytest.mark.parametrize("name", MANUALS)
def test_rlvet_rules_explains_each_finding(name):
    console = Console(file=io.StringIO(), soft_wrap=True)
    print_rules(console, name)
    assert "(grpo, " in console.file.getvalue()
    assert "How to fix" in console.file.getvalue()


@pytest.mark.parametrize(
    ("truncated", "context", "expected"),
    [(False, 4096, (512, True)), (True, 4096, (1024, False)), (True, 800, (800 - 96, True))],
)
def test_completion_length_grows_within_the_context(truncated, context, expected):
    report = report_of([SPREAD], setup=replace(SETUP, context=context), truncated=truncated)
    assert advice(report)["max_completion_length"] == expected


def test_advice_follows_the_device():
    on = {
        device: advice(report_of([SPREAD], setup=replace(SETUP, device=device)))
        for device in ("cuda", "mps")
    }
    assert on["cuda"]["model size"] == ("up to 3.0B parameters, or 24B with LoRA", False)
    assert "use_vllm=True" in on["cuda"]["generation"][0]
    assert on["mps"].keys() - on["cuda"].keys() == {"PYTORCH_ENABLE_MPS_FALLBACK"}


def test_the_advised_reward_function_reads_the_attribute():
    report = report_of([SPREAD], setup=replace(SETUP, reward_source=RewardSource.ATTRIBUTE))
    function = eval(advice(report)["reward_funcs"][0])
    assert function(environments=report.groups[0].rollouts, prompts=[]) == SPREAD


@given(
    st.lists(st.lists(st.none() | st.floats(-1e30, 1e30), min_size=2, max_size=4), max_size=3),
    st.sampled_from([STEPPED, OptimiserStep(None, 0.0, 0.0), None]),
)
def test_any_result_can_be_saved_and_printed_as_text(rewards, update):
    report = report_of(rewards, update, completion="\x1b[2J[bold]")
    assert len(json.loads(to_text(report.to_dict()))["groups"]) == len(rewards)
    assert ("\\x1b[2J[bold]" in printed(report)) == bool(rewards)
    assert ("\\x1b[2J[bold]" in render_grpo_page(report)) == bool(rewards)


def test_what_the_model_wrote_stays_text_on_the_page():
    setup = replace(SETUP, tools=(HOSTILE,), left_out={HOSTILE: HOSTILE})
    page = render_grpo_page(report_of([SPREAD], setup=setup, completion=HOSTILE))
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 4


def test_the_json_keeps_its_keys():
    saved = report_of([FLAT]).to_dict()
    assert list(saved) == [
        *("format", "command", "verdict", "figures", "target", "options", "setup", "groups"),
        *("update", "findings", "recommendations", "interrupted", "failure", "cautions"),
    ]
    assert list(saved["findings"][0]) == ["rule", "severity", "message", "fix"]


SCHEMA = {
    "properties": {
        "count": {"type": "integer"},
        "side": {"type": "string", "enum": ["left", "right"]},
        "weights": {"type": "array", "items": {"type": "number"}, "nullable": True},
    },
    "required": ["count"],
}


@pytest.mark.parametrize(
    ("arguments", "valid"),
    [
        ({"count": 1, "side": "left", "weights": [1, 0.5]}, True),
        ({"count": 1, "weights": None}, True),
        ({}, False),
        ({"count": True}, False),
        ({"count": "1"}, False),
        ({"count": 1, "side": "up"}, False),
        ({"count": 1, "weights": ["heavy"]}, False),
        ({"count": 1, "colour": "red"}, False),
        ("count=1", False),
    ],
)
def test_arguments_are_judged_by_the_schema_that_the_model_saw(arguments, valid):
    call = {"function": {"name": "go", "arguments": arguments}}
    messages = [{"role": "assistant", "content": "", "tool_calls": [call]}]
    (attempt,) = attempts_in(messages, {"go": SCHEMA}, cut_off=False)
    assert attempt.validity is (Validity.VALID if valid else Validity.BAD_ARGUMENTS)


@pytest.mark.parametrize(
    ("text", "cut_off", "malformed"),
    [('{"name": "go", ', False, True), ('{"name": "go", ', True, False), ("Go on.", False, False)],
)
def test_a_broken_call_is_malformed_unless_the_limit_broke_it(text, cut_off, malformed):
    attempts = attempts_in([{"role": "assistant", "content": text}], {}, cut_off=cut_off)
    assert [one.validity for one in attempts] == [Validity.MALFORMED] * malformed
