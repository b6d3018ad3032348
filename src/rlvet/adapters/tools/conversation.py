"""Writes an episode as TRL shows it to a reward function, with no model and no tokenizer."""

import copy
import json
import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from rlvet.core.tools import ToolCall
from rlvet.core.wording import show, type_name

Messages = list[dict[str, Any]]
Exchange = tuple[ToolCall, Any]  # A call, and the content of the message that answers it.
_TOKEN = re.compile(r"[A-Za-z]{1,9}|[^\w\s]{1,2}|\S|\n")  # Tokenizers split numbers into digits.
_TEMPLATE_TOKENS = 20  # The markers round one call and its reply.
_VOCABULARY = 256  # Every tokenizer can decode ids as low as these.
_LAST_WORDS = "Done."
HELD_BACK = ("prompt", "completion", "completion_ids")  # Columns that TRL does not pass on.


def from_user(text: str) -> Messages:
    return [{"role": "user", "content": text}]


def text_of(content: Any) -> str:
    """Return the words in a prompt or reply: text, or a list of messages or content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("content", content.get("text")))
    return content if isinstance(content, str) else ""


def is_content(value: Any) -> bool:
    """Whether it is a list of content blocks, such as text and images."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(block, dict) and "type" in block for block in value)
    )


def prompt_problem(prompt: Any) -> str | None:
    """Return what ends the sentence "The prompt ...", if TRL would stop on this one."""
    if isinstance(prompt, str):
        return f"is plain text, {show(prompt)}, where TRL needs a list of messages"
    if not isinstance(prompt, list) or not prompt:
        what = "an empty list" if isinstance(prompt, list) else type_name(prompt)
        return f"is {what}, where TRL needs a list of messages"
    for message in prompt:
        if not isinstance(message, dict) or not {"role", "content"} <= message.keys():
            return f'holds {show(message)}, where TRL needs a "role" and a "content"'
    return None


def token_ids(action: ToolCall, reply: str) -> list[int]:
    """Return about as many ids as a call and its reply take."""
    call = json.dumps({"name": action["tool"], "arguments": action["arguments"]}, default=repr)
    return [*range(_TEMPLATE_TOKENS), *_ids(call), *_ids(reply)]


def text_ids(text: str) -> list[int]:
    """Return about as many ids as a whole completion takes, with the one that ends it."""
    return [*_ids(text), 0]


@lru_cache(256)
def _ids(text: str) -> bytes:
    pieces = _TOKEN.findall(text)
    return bytes(zlib.crc32(piece.encode(errors="replace")) % _VOCABULARY for piece in pieces)


def reward_arguments(
    columns: dict[str, Any], opening: Any, exchanges: Sequence[Exchange]
) -> dict[str, Any]:
    """Return the keywords for a batch of one rollout, all but `environments`."""
    completion, ids = Messages(), list[int]()
    for action, content in exchanges:
        function = {"name": action["tool"], "arguments": copy.deepcopy(action["arguments"])}
        calls = [{"type": "function", "function": function}]
        completion.append({"role": "assistant", "content": "", "tool_calls": calls})
        completion.append({"role": "tool", "name": action["tool"], "content": content})
        ids += token_ids(action, text_of(content))
    return {
        **column_arguments(columns, 1),
        "prompts": [_with_opening(columns.get("prompt"), opening)],
        "completions": [[*completion, {"role": "assistant", "content": _LAST_WORDS}]],
        "completion_ids": [[*ids, *_ids(_LAST_WORDS)]],
        **trainer_arguments(),
    }


def trainer_arguments() -> dict[str, Any]:
    return {
        "trainer_state": _trainer_state(),
        "log_extra": lambda column, values: None,
        "log_metric": lambda name, value: None,
    }


def column_arguments(columns: dict[str, Any], rollouts: int) -> dict[str, list[Any]]:
    return {name: [cell] * rollouts for name, cell in columns.items() if name not in HELD_BACK}


def _with_opening(prompt: Any, opening: Any) -> Messages:
    if prompt_problem(prompt):  # A rule says so, and the rest can still run.
        prompt = from_user(text_of(prompt))
    if not isinstance(opening, str | list):
        return prompt
    parts: list[Any] = [prompt[-1]["content"] or "", opening]
    if any(isinstance(part, list) for part in parts):
        parts = [p if isinstance(p, list) else [{"type": "text", "text": p}] for p in parts]
    return [*prompt[:-1], {**prompt[-1], "content": parts[0] + parts[1]}]


def _trainer_state() -> SimpleNamespace:
    """The fields of transformers' TrainerState, at the first step of a run."""
    return SimpleNamespace(
        epoch=0,
        global_step=0,
        max_steps=1000,
        num_train_epochs=1,
        train_batch_size=8,
        logging_steps=10,
        eval_steps=500,
        save_steps=500,
        num_input_tokens_seen=0,
        total_flos=0,
        log_history=[],
        best_metric=None,
        best_global_step=None,
        best_model_checkpoint=None,
        is_local_process_zero=True,
        is_world_process_zero=True,
        is_hyper_param_search=False,
        trial_name=None,
        trial_params=None,
        stateful_callbacks={},
    )
