"""What is refused or decided before TRL is imported."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from rlvet.core.errors import UsageError
from rlvet.core.grpo import GrpoOptions

pytestmark = pytest.mark.skipif(not find_spec("trl"), reason="The command looks for TRL first.")
OPTIONS = GrpoOptions("some/model", prompts=5)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("CartPole-v1", {}, "no class for TRL's environment_factory"),
        ("SHOP", {}, "is an instance"),
        ("Picky", {}, r"does not take 'prompt'.*\*\*kwargs"),
        ("NeedsStock", {"dataset": [{"level": 1}]}, "needs 'stock'"),
        ("NeedsSeed", {"dataset": [{"level": 1}]}, "needs 'seed'"),
        ("Silent", {}, "told nothing"),
        ("Unscored", {}, "neither get_reward"),
        ("Shop", {"skip_tools": "pay,complain"}, "Every tool is left out"),
    ],
)
def test_an_environment_that_trl_could_not_train_on_is_refused(
    open_environment, name, given, message
):
    with pytest.raises(UsageError, match=message):
        open_environment(name, OPTIONS, **given)


def test_rollouts_may_not_share_an_instance(open_environment):
    environment = open_environment("always_the_same", OPTIONS)
    environment.stand_in()
    with pytest.raises(UsageError, match="one instance twice"):
        environment.stand_in()


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        ('{"stock": 0}', "reset.. on line 2 of rows.jsonl failed: ZeroDivisionError"),
        ('{"stock": 1, "prompt": [{"text": "Hi"}]}', "prompt in line 2 of rows.jsonl"),
        ('{"stock": 1', "line 2"),
    ],
)
def test_a_bad_row_is_named(open_environment, second_row, message):
    prompt = '"prompt": "Pay."' if "prompt" in second_row else '"level": 1'
    Path("rows.jsonl").write_text(f'{{"stock": 1, {prompt}}}\n{second_row}\n')
    with pytest.raises(UsageError, match=message):
        open_environment("NeedsStock", OPTIONS, dataset="rows.jsonl")


def test_every_row_is_used_before_any_twice_and_reset_gets_only_its_columns(open_environment):
    Path("rows.csv").write_text("level\n11\n22\n33\n")
    prompts = open_environment("Shop", OPTIONS, dataset="rows.csv").prompts
    assert sorted(prompt.row for prompt in prompts[:3]) == [1, 2, 3]
    assert all(prompt.columns == {"level": 11 * prompt.row} for prompt in prompts)


def test_with_no_dataset_each_group_gets_a_seed(open_environment):
    prompts = open_environment("Shop", OPTIONS).prompts
    assert len({prompt.columns["seed"] for prompt in prompts}) == len(prompts)


def test_a_prompt_gives_a_silent_environment_its_task(open_environment):
    prompt = open_environment("Silent", replace(OPTIONS, prompt="Pay.")).prompts[0]
    assert prompt.columns["prompt"] == [{"role": "user", "content": "Pay.\n\n"}]


def test_a_tool_that_runs_commands_is_offered_only_when_allowed(open_environment):
    for allowed in (False, True):
        environment = open_environment(
            "ShopWithShell", OPTIONS, allow_tools=["run_command"] * allowed
        )
        assert hasattr(environment.stand_in(), "run_command") == allowed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["specimens.shops:Shop", "--model", "./gone"], "no such folder"),
        (
            ["specimens.shops:Crashes", "--model", "a/b"],
            "reset() ended the process, with exit status 7",
        ),
    ],
)
def test_the_command_names_what_stopped_it(cli, arguments, message):
    finished = cli("grpo", *arguments)
    assert finished.returncode == 2
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr
