"""What `rlvet check` says of TRL, set beside what a real GRPOTrainer does."""

import asyncio
import functools
import math
import sqlite3
import statistics
import threading
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pytest

from rlvet.adapters.tools.signatures import schema_gaps
from rlvet.commands.option_table import parse_options
from rlvet.core.events import ViolationSeen
from rlvet.core.kinds import Kind
from rlvet.core.tools import call
from rlvet.core.violation import Severity
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.rules.running import run_job

pytestmark = pytest.mark.slow

RULES = ("reset-columns", "prompt-format", "reset-text", "dataset-row", "tool-schema")
RULES += ("reward-not-read", "reward-type", "exception")
CHAT = [{"role": "user", "content": "Knock. "}]


class Door:
    def reset(self, **columns):
        self.knocks, self.columns = 0, columns
        return "A door."

    def knock(self, times: int) -> str:
        """Knock.

        Args:
            times: From 1 to 3.
        """
        self.knocks += times
        raise ValueError("Nobody is in.")

    def get_reward(self):
        return float(self.knocks)


def door(**members):
    return type("Door", (Door,), members)


def scoring(value):
    return door(get_reward=lambda self: value)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """Takes one step, in which every rollout knocks once, and returns the mean reward."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        import torch
        from datasets import Dataset
        from support import tiny_model
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from trl import GRPOConfig, GRPOTrainer

    knock = tiny_model.call("knock", times=2)
    folder = tiny_model.save_tiny_model(tmp_path_factory.mktemp("model"), [knock])
    tokenizer = AutoTokenizer.from_pretrained(folder)

    class Scripted(GRPOTrainer):
        def _generate_single_turn(self, prompt_ids, *others, **options):
            turns = (tokenizer.decode(ids).count("<|im_start|>assistant") for ids in prompt_ids)
            texts = [(knock if turn == 1 else "Done.") + tiny_model.END for turn in turns]
            return tokenizer(texts)["input_ids"], None, None

    def run(factory, dataset=None, reward=None, weights=None):
        config = GRPOConfig(
            "output",
            max_steps=1,
            num_generations=2,
            per_device_train_batch_size=2 * len(dataset or [0]),
            reward_weights=weights,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        trainer = Scripted(
            AutoModelForCausalLM.from_pretrained(folder),
            reward_funcs=list(reward) if isinstance(reward, list) else reward,
            args=config,
            train_dataset=dataset and Dataset.from_list(dataset),
            processing_class=tokenizer,
            environment_factory=factory,
        )
        trainer.train()
        return trainer.state.log_history[0]["reward"]

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield run
    torch.set_num_threads(threads)


@pytest.fixture
def open_context(monkeypatch, in_this_process):
    """Does a worker's part in this process, where the very objects that TRL got are at hand."""

    def open_it(factory, dataset=None, reward=None, weights=None):
        monkeypatch.setitem(globals(), "FACTORY", factory)
        monkeypatch.setitem(globals(), "REWARD", reward)
        given = {
            "dataset": dataset,
            "reward": reward and f"{__name__}:REWARD",
            "reward_weights": weights,
        }
        target = parse_options(f"{__name__}:FACTORY", given).target
        return RuleContext(target, CrashLog(), lambda *_: None)

    return open_it


def errors_of(context):
    rules, events = [all_rules()[name] for name in RULES], []
    for job in dict.fromkeys(rule.job for rule in rules):
        context.begin(EnvTraits(Kind.TOOLS), 0, 40, math.inf)
        run_job(context, job, rules, events.append)
    seen = [event for event in events if isinstance(event, ViolationSeen)]
    return {
        one.rule
        for one in seen
        if (one.violation.severity or all_rules()[one.rule].severity) is Severity.ERROR
    }


def tensor(values):
    import torch

    return torch.tensor(values)


async def reset_later(self, **columns):
    return Door.reset(self)


async def score_later(self):
    return 1.0


async def async_reward(completions, **others):
    await asyncio.sleep(0)
    return [0.5] * len(completions)


class AsyncJudge:
    async def __call__(self, prompts, **others):
        return [0.25] * len(prompts)


def from_keywords(**keywords):
    return [env.knocks / 4 for env in keywords["environments"]]


def against_the_batch(completion_ids, **others):
    return [statistics.stdev(map(len, completion_ids))] * len(completion_ids)


def logs(completions, trainer_state, log_extra, log_metric, **others):
    log_extra("turns", list(map(len, completions)))
    log_metric("progress", trainer_state.global_step / trainer_state.max_steps)
    return np.ones(len(completions))


def abstains(completions, **others):
    return [None] * len(completions)


def gives_nan(completions, **others):
    return (math.nan for _ in completions)


def by_column(bonus, **others):
    return bonus


def hidden(function):
    return lambda *positional, **named: function(*positional, **named)


def open_database(self, **columns):
    self.database = sqlite3.connect(":memory:")
    return Door.reset(self)


async def ask_database(environments, **others):
    return [env.database.execute("select 1").fetchone()[0] for env in environments]


def forwards(self, **columns):
    return (lambda level=1: Door.reset(self))(**columns)


def bare(self):
    return Door.reset(self)


def seeded(self, seed, **columns):
    return Door.reset(self)


def by_level(self, level):
    Door.reset(self)
    return "A door." if level else 0


LEVELS = [{"level": 1}, {"level": 2}]
STOPS = {
    "no keywords": ("reset-columns", door(reset=bare), {}),
    "keywords passed on": ("reset-columns", door(reset=forwards), {}),
    "a refused column": (
        "reset-columns",
        door(reset=by_level),
        {"dataset": [{"level": 1, "a": 1}]},
    ),
    "a required seed": ("reset-columns", door(reset=seeded), {"dataset": LEVELS}),
    "a class method": ("reset-columns", door(reset=classmethod(Door.reset)), {}),
    "a text prompt": ("prompt-format", Door, {"dataset": [{"prompt": "Knock."}]}),
    "a text prompt and no opening": (
        "prompt-format",
        door(reset=lambda self, **_: setattr(self, "knocks", 0)),
        {"dataset": [{"prompt": "Knock."}]},
    ),
    "no content": ("prompt-format", Door, {"dataset": [{"prompt": [{"role": "user"}]}]}),
    "a later empty prompt": ("dataset-row", Door, {"dataset": [{"prompt": CHAT}, {"prompt": []}]}),
    "a later null prompt": ("dataset-row", Door, {"dataset": [{"prompt": CHAT}, {"prompt": None}]}),
    "a later opening": ("dataset-row", door(reset=by_level), {"dataset": [*LEVELS, {"level": 0}]}),
    "an async reset": ("reset-text", door(reset=reset_later), {}),
    "a pair from reset": ("reset-text", door(reset=lambda s, **_: (Door.reset(s), {})), {}),
    "a bare tool": ("tool-schema", door(wait=lambda self: "Waited."), {}),
    "a score as text": ("reward-type", scoring("1"), {}),
    "a score in a list": ("reward-type", scoring([1.0]), {}),
    "a score with an axis": ("reward-type", scoring(np.ones(1)), {}),
    "an array with no axis": ("reward-type", scoring(np.array(0.5)), {}),
    "text in a sum": ("reward-type", Door, {"reward": lambda prompts, **_: ["1"] * len(prompts)}),
    "no **kwargs": ("exception", Door, {"reward": lambda environments: [1] * len(environments)}),
    "no such column": ("exception", Door, {"reward": [by_column], "dataset": LEVELS}),
    "no list": ("exception", Door, {"reward": lambda **_: 1.0}),
    "one score a batch": ("reward-not-read", Door, {"reward": lambda **_: [1.0]}),
    "a hidden coroutine": ("exception", Door, {"reward": [lambda **all: async_reward(**all)]}),
    "another thread": ("exception", door(reset=open_database), {"reward": ask_database}),
}
ACCEPTS = {
    "no dataset": (Door, {}),
    "a needed prompt": (door(reset=lambda self, prompt: Door.reset(self)), {}),
    "no prompt column": (door(reset=by_level), {"dataset": LEVELS}),
    "a seed column": (door(reset=seeded), {"dataset": [{"seed": 1, "prompt": CHAT}]}),
    "an async score": (door(get_reward=score_later), {}),
    "a truth value": (scoring(True), {}),
    "a decimal": (scoring(Decimal("0.5")), {}),
    "a NumPy number": (scoring(np.float16(0.5)), {}),
    "a NumPy truth value": (scoring(np.True_), {}),
    "a tensor of one entry": (door(get_reward=lambda self: tensor([0.5])), {}),
    "keywords alone": (Door, {"reward": from_keywords}),
    "a decorator": (Door, {"reward": hidden(from_keywords)}),
    "async": (Door, {"reward": async_reward}),
    "an async object": (Door, {"reward": AsyncJudge()}),
    "a partial": (Door, {"reward": functools.partial(async_reward, unused=1)}),
    "a column first": (Door, {"reward": by_column, "dataset": [{"bonus": 3}]}),
    "a batch's statistics": (Door, {"reward": against_the_batch}),
    "logging": (Door, {"reward": logs}),
    "None from get_reward": (scoring(None), {"reward": from_keywords}),
    "weights": (
        Door,
        {"reward": [from_keywords, abstains, async_reward, gives_nan], "weights": [2, 5, -1, 7]},
    ),
}


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("case", STOPS)
def test_what_trl_stops_on_is_an_error(case, train, open_context):
    rule, factory, given = STOPS[case]
    with pytest.raises(Exception):  # noqa: B017
        train(factory, **given)
    assert rule in errors_of(open_context(factory, **given))


@pytest.mark.parametrize("case", ACCEPTS)
def test_what_trl_accepts_is_no_error_and_scores_the_same(case, train, open_context):
    factory, given = ACCEPTS[case]
    assert not errors_of(open_context(factory, **given))
    episode = open_context(factory, **given).session.play(0, [call("knock", {"times": 2})])
    assert float(episode.rewards[-1]) == pytest.approx(train(factory, **given))


@pytest.mark.parametrize("dataset", [None, [{"prompt": CHAT, "level": 1, "completion": "Hi."}]])
def test_reset_and_a_reward_function_get_what_trl_passes(dataset, train, open_context):
    calls = []

    def spy(**keywords):
        calls.append(keywords | {"thread": threading.current_thread()})
        return [0.0] * len(keywords["prompts"])

    train(Door, dataset, spy)
    open_context(Door, dataset, spy).session.play(0, [call("knock", {"times": 2})])
    real, ours = calls
    assert ours.keys() == real.keys()
    assert ours["thread"] is real["thread"]
    assert ours["prompts"][0] == real["prompts"][0]
    assert ours["completions"][0] == real["completions"][0]
    assert {type(token) for token in ours["completion_ids"][0]} == {int}
    assert vars(ours["trainer_state"]).keys() >= vars(real["trainer_state"]).keys()
    seed = {} if dataset else {"seed": 0}
    assert ours["environments"][0].columns == real["environments"][0].columns | seed


@pytest.mark.parametrize("reward", [lambda env: env.knocks + 5, hidden(lambda env: env.knocks + 5)])
def test_a_function_of_the_instance_gives_the_whole_score(reward, open_context):
    episode = open_context(Door, reward=reward).session.play(0, [call("knock", {"times": 2})])
    assert episode.rewards[-1] == 7


class Side(Enum):
    LEFT = "left"


class Floor(IntEnum):
    GROUND = 0


HINTS = [int, Any, "int", "Missing", Side, Floor, Path, bytes, set[int], list[Side], list[Path]]
HINTS += [Literal["a", 1], Literal[Floor.GROUND], int | None, dict[str, int], Annotated[int, "x"]]
HINTS += [tuple[int], tuple[int, ...], tuple[int, str], "list[Missing]"]


@pytest.mark.parametrize("place", ["times", "return"])
@pytest.mark.parametrize("hint", HINTS, ids=str)
def test_a_hint_is_a_gap_exactly_where_transformers_refuses_it(hint, place):
    from transformers.utils import get_json_schema

    def knock(self, times): ...

    knock.__doc__, knock.__annotations__ = Door.knock.__doc__, {"times": int, place: hint}
    env, refused = door(knock=knock)(), False
    try:
        get_json_schema(env.knock)
    except Exception:
        refused = True
    assert bool(list(schema_gaps(env))) == refused


def test_a_hint_that_cannot_be_resolved_leaves_the_others_their_types(open_context):
    def knock(self, times: "int", how: "Missing") -> "Missing": ...  # noqa: F821

    (tool,) = open_context(door(knock=knock)).adapter.tools
    assert [parameter.schema for parameter in tool.parameters] == [{"type": "integer"}, {}]
