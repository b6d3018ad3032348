"""Through the real GRPOTrainer, with a model that is sampled like any other."""

import json
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.paths import SPECIMENS

from rlvet.commands.grpo.diagnosis import diagnosed
from rlvet.commands.grpo.manuals import MANUALS
from rlvet.core.errors import UsageError
from rlvet.core.files import FORMAT
from rlvet.core.grpo import GrpoOptions, GrpoReport, Validity

pytestmark = pytest.mark.slow

MALFORMED = '<tool_call>\n{"name": "pay", "arguments": {"coins": }\n</tool_call>'


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Folders of models, by what each one can say."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        from support.tiny_model import call, save_tiny_model

    def save(sayings, **settings):
        return str(save_tiny_model(tmp_path_factory.mktemp("model"), sayings, **settings))

    chat_only = "{% for message in messages %}{{ message.content }}{% endfor %}"
    return {
        "able": save([call("pay", coins=1), call("complain"), call("run_command", command="x")]),
        "clumsy": save([call("pay", coins="two"), call("steal"), MALFORMED]),
        "talkative": save([call("pay", coins=1), "Bye."]),
        "chatty": save(["Hello."]),
        "no tool template": save([call("pay", coins=1)], template=chat_only),
        "composite": save([call("pay", coins=1)], composite=True),
        "no template": save([call("pay", coins=1)], template=None),
    }


@pytest.fixture
def train(models, open_environment):
    import torch

    from rlvet.commands.grpo.training import GrpoTraining

    def run(name, model="able", tools=None, **settings):
        settings = {"generations": 6, "prompts": 1, "max_completion_length": 300} | settings
        options = GrpoOptions(models.get(model, model), cpu=True, **settings)
        training, groups = GrpoTraining(open_environment(name, options, **tools or {}), options), []
        update = training.step(groups.append)
        report = GrpoReport(name, options, training.setup, tuple(groups), update)
        return diagnosed(report)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # With a model this small, more threads only wait for each other.
    yield run
    torch.set_num_threads(threads)


def rules(report):
    return {finding.rule: finding.severity for finding in report.findings}


def test_the_command_calls_tools_and_moves_the_weights_and_writes_nothing(cli, models):
    Path("shops.py").write_text((SPECIMENS / "shops.py").read_text())
    rows = [{"prompt": [{"role": "user", "content": text}]} for text in ("Pay.", "Pay up.")]
    Path("rows.py").write_text(f"ROWS = {rows}")
    finished = cli(
        *("grpo", "shops.py:ShopWithShell", "--model", models["able"], "--dataset", "rows.py:ROWS"),
        *("--generations", 6, "--prompts", 2, "--max-completion-length", 600, "--json", "-"),
    )
    assert finished.returncode == 0, finished.stderr
    report = json.loads(finished.stdout)
    assert (report["format"], report["verdict"]) == (FORMAT, "passed")
    assert report["update"]["gradient_norm"] > 0
    assert report["update"]["weights_moved"] > 0.5
    assert report["setup"]["tools"] == ["complain", "pay"]
    assert sorted(group["row"] for group in report["groups"]) == [1, 2]
    for group in report["groups"]:
        rewards = [rollout["reward"] for rollout in group["rollouts"]]
        assert group["spread"] == statistics.stdev(rewards) > 0
        for rollout in group["rollouts"]:
            # The till shows that each call was made, and that the shell was out of reach.
            calls = [attempt["text"] for attempt in rollout["attempts"]]
            assert rollout["reward"] == calls.count('pay({"coins": 1})')
            assert rollout["raised"] == calls.count("complain({})")
    assert report["figures"]["attempts"]["unknown tool"] > 0
    assert "left out: run_command" in finished.stderr
    assert "Recommended configuration" in finished.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["rows.py", "shops.py"]


def test_the_command_writes_a_page_and_junit(cli, models):
    Path("r.json").write_text('{"format": 1, "command": "grpo"}')  # An earlier run's.
    finished = cli(
        *("grpo", "specimens.shops:Flat", "--model", models["able"], "--prompts", 1),
        *("--generations", 4, "--json", "r.json", "--html", "r.html", "--junit", "r.xml"),
    )
    assert finished.returncode == 1, finished.stderr
    saved = json.loads(Path("r.json").read_text())
    error = saved["findings"][0]
    assert error["rule"] == "no-gradient"

    cases = {case.get("name"): case for case in ElementTree.parse("r.xml").iter("testcase")}
    assert cases.keys() == MANUALS.keys()
    assert [name for name in cases if cases[name].find("failure") is not None] == ["no-gradient"]
    failure = cases["no-gradient"].find("failure")
    assert failure.get("message") == error["message"]
    assert "replay" not in failure.text

    page = Path("r.html").read_text()
    assert '"verdict">failed' in page
    assert error["message"] in page
    assert "100% of groups have none" in page
    assert all(one["setting"] in page for one in saved["recommendations"])


def test_a_run_that_a_hung_tool_stops_is_no_pass_in_any_file(cli, models):
    Path("rows.jsonl").write_text('{"wait": 600}\n{"wait": 0}\n')
    finished = cli(
        *("grpo", "specimens.shops:Hangs", "--model", models["able"], "--dataset", "rows.jsonl"),
        *("--prompts", 2, "--step-timeout", 3, "--html", "r.html", "--junit", "-"),
    )
    assert finished.returncode == 2, finished.stderr
    problem = "Could not finish: a tool did not return within 3 s."
    assert problem in ElementTree.fromstring(finished.stdout).find(".//error").text
    page = Path("r.html").read_text()
    assert '"verdict">inconclusive' in page
    assert problem in page
    assert "1 group of 2" in page


def test_the_seed_decides_the_rollouts(train):
    first, again, other = (train("Shop", seed=seed).groups[0].rollouts for seed in (1, 1, 2))
    assert first == again
    assert [one.attempts for one in first] != [one.attempts for one in other]


def test_a_constant_reward_gives_no_gradient(train):
    report = train("Flat")
    assert rules(report)["no-gradient"] == "error"
    assert report.update.gradient_norm < 1e-3


def test_a_gradient_from_luck_alone_does_not_pass(train):
    report = train("Lottery", "chatty")
    assert report.update.gradient_norm > 0
    assert rules(report) == {"no-tool-calls": "error", "spread-from-luck": "warning"}


def test_invalid_calls_are_told_apart(train):
    report = train("Shop", "clumsy", generations=16)
    assert {kind for kind, number in report.figures.attempts.items() if number} == {
        Validity.MALFORMED,
        Validity.UNKNOWN_TOOL,
        Validity.BAD_ARGUMENTS,
    }
    assert "invalid-tool-calls" in rules(report)


def test_a_reply_that_does_not_fit_counts_as_truncation(train):
    rollouts = train("Shop", max_completion_length=30).groups[0].rollouts
    assert all(rollout.truncated == bool(rollout.attempts) for rollout in rollouts)
    assert any(one.truncated and one.completion.endswith("<|im_end|>") for one in rollouts)


def test_the_cost_of_a_call_leaves_out_the_closing_words(train):
    rollouts = train("Shop", "talkative", generations=32).groups[0].rollouts
    answered = [one for one in rollouts if one.attempts and not one.truncated]
    farewells = [one.completion.rpartition("assistant")[2].count("Bye.") for one in answered]
    assert any(farewells)
    for one, closing in zip(answered, farewells, strict=True):
        assert one.tokens_per_call * len(one.attempts) == pytest.approx(one.tokens - closing)


def test_a_reward_in_trls_form_is_weighted_and_added_to_get_reward(train):
    tools = {"reward": "specimens.shops:by_length", "dataset": [{"bonus": 100}], "weights": (2.0,)}
    rollouts = train("Flat", tools=tools, max_completion_length=2000).groups[0].rollouts
    idle = [one.reward for one in rollouts if not one.attempts]
    assert idle and idle == pytest.approx([2 * (1 + 100) + 0.3] * len(idle))
    assert max(one.reward for one in rollouts) > idle[0]


def test_an_infinite_reward_reaches_trl_and_costs_the_whole_group(train):
    report = train("Ruinous", generations=16)
    assert len(set(report.groups[0].rewards)) > 1  # The others would have given a gradient.
    assert rules(report)["infinite-reward"] == "error"
    assert report.update.gradient_norm == 0


def test_small_rewards_teach_as_large_ones_do(train):
    small, large = (
        train("Shop", tools={"reward": lambda env, pay=pay: pay * bool(env.coins)})
        for pay in (0.02, 1)
    )
    assert small.update.gradient_norm == pytest.approx(large.update.gradient_norm, rel=0.03)
    assert rules(small) == rules(large)
    assert "little-spread" not in rules(small)


def test_a_text_prompt_is_an_error_though_the_rest_is_measured(train):
    report = train("Shop", tools={"dataset": [{"prompt": "Pay."}]})
    assert rules(report)["text-prompt"] == "error"
    assert report.update.gradient_norm > 0


def test_a_model_may_keep_its_limits_in_text_config(train):
    report = train("Shop", "composite")
    assert report.setup.context == 5000
    assert max(report.groups[0].rewards) > 0


def test_a_borrowed_template_lets_a_model_call_tools(train):
    report = train("Shop", "no tool template", chat_template="Qwen2.5")
    assert report.figures.valid_call_share == 1


@pytest.mark.parametrize(
    ("name", "model", "settings", "message"),
    [
        ("Shop", "no tool template", {}, "does not support tool calling.*--chat-template qwen2_5"),
        ("Shop", "no template", {}, "has no chat template"),
        ("Shop", "able", {"chat_template": "qwen25"}, "Did you mean qwen2_5"),
        ("Shop", "no such/model/anywhere", {}, "Cannot load the model no such/model/anywhere"),
        ("Shop", ".", {}, "holds no model"),
        ("Undocumented", "able", {}, "cannot describe the tool refund"),
        ("Wordy", "able", {}, r"Getting a number from get_reward\(\) failed.*plenty"),
    ],
)
def test_what_would_stop_the_trainer_is_named(train, name, model, settings, message):
    with pytest.raises(UsageError, match=message):
        train(name, model, **settings)
