"""What rlvet passes to TRL's reward functions, and reads in its logs, beside a real GRPOTrainer."""

import pytest
from specimens import text_rewards
from specimens.text_rows import as_chat, products

import rlvet
from rlvet.adapters.text.trl import TrlRewardAdapter
from rlvet.commands.option_table import parse_options

pytestmark = pytest.mark.slow

ROWS = [row | {"level": n, "tags": {"kinds": ["easy"]}} for n, row in enumerate(products(2))]
SAYINGS = ["<answer>91</answer>", "<answer>126</answer>", "So. "]


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Takes one step, on a group of eight for each row."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import Dataset
    from support.tiny_model import save_tiny_model
    from trl import GRPOConfig, GRPOTrainer

    def run(functions, rows, **settings):
        config = GRPOConfig(
            "output",
            max_steps=1,
            per_device_train_batch_size=8 * len(rows),
            max_completion_length=4,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            **settings,
        )
        model = str(save_tiny_model(tmp_path / "model", SAYINGS))
        GRPOTrainer(model, functions, config, Dataset.from_list(rows)).train()

    return run


@pytest.mark.parametrize("rows", [ROWS, as_chat(ROWS)], ids=["text", "chat"])
def test_a_function_gets_the_same_arguments_as_from_the_trainer(train, rows):
    calls = []

    def recorded(completions, **others):
        calls.append({"completions": completions, **others})
        return [0.0] * len(completions)

    train([recorded], rows)
    (real,) = calls
    texts = [one if isinstance(one, str) else one[0]["content"] for one in real["completions"]]
    adapter = TrlRewardAdapter([recorded], parse_options("m:recorded", {"dataset": rows}).target)
    adapter.call("recorded", [adapter.rows[level] for level in real["level"]], texts)
    _, ours = calls

    assert ours.keys() == real.keys()
    for name in ours.keys() - {"completion_ids", "trainer_state", "log_extra", "log_metric"}:
        assert ours[name] == real[name]
    assert {type(one) for ids in ours["completion_ids"] for one in ids} == {int}
    assert len(ours["completion_ids"]) == len(real["completion_ids"])
    assert vars(ours["trainer_state"]).keys() == vars(real["trainer_state"]).keys()
    ours["log_extra"]("length", list(map(len, texts)))
    ours["log_metric"]("mean", 1.0)


@pytest.mark.parametrize("rows", [ROWS, as_chat(ROWS)], ids=["text", "chat"])
def test_the_trainers_own_log_is_joined_and_scores_the_same(train, rows):
    train(text_rewards.SOUND_PAIR, rows, log_completions=True, reward_weights=[2, 0.5])
    report = rlvet.check(
        "specimens.text_rewards:SOUND_PAIR",
        dataset=rows,
        reward_weights=[2, 0.5],
        completions="output",
        only="log-mismatch",
    )

    (result,) = report.rules
    assert (result.status, result.reason) == ("passed", "Not seen in 16 logged completions.")
