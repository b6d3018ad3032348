"""Refuses what is plainly wrong before the slow imports, and chooses the prompts."""

import importlib.util
import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rlvet.core.errors import UsageError
from rlvet.core.grpo import GrpoOptions
from rlvet.core.settings import Subject, ToolOptions
from rlvet.core.wording import show

Messages = list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Prompt:
    """What one group of rollouts starts from."""

    columns: dict[str, Any]  # For reset(). The "prompt" column holds the messages.
    row: int | None
    seed: int | None  # If it is rlvet's choice.


def with_prompt(tools: ToolOptions, prompt: str | None) -> ToolOptions:
    """Put `--prompt` in every row."""
    if not prompt:
        return tools
    return replace(tools, rows=tuple(row | {"prompt": prompt} for row in tools.rows or ({},)))


def check_inputs(subject: Subject, options: GrpoOptions) -> None:
    if not importlib.util.find_spec("trl"):
        raise UsageError('rlvet grpo needs TRL. Install it: pip install "/path/to/rlvet[trl]"')
    if not options.model:
        raise UsageError("--model is empty. Give a name on the Hugging Face Hub, or a folder.")
    folder = Path(subject.directory, Path(options.model).expanduser())
    if options.model[0] in "./~" and not folder.is_dir():
        raise UsageError(f"--model {options.model}: there is no such folder.")
    if not 0 < options.temperature <= 100:
        raise UsageError(f"--temperature must be above 0, up to 100, not {options.temperature:g}.")
    for number in _row_numbers(subject):
        _messages(subject, number)


def choose_prompts(subject: Subject, options: GrpoOptions, *, seeded: bool) -> list[Prompt]:
    """Draw rows without replacement, going round again if there are too few.

    If reset() is `seeded`, a group shares a seed, so that its rollouts differ by the model alone.
    """
    generator, numbers, prompts = random.Random(options.seed), _row_numbers(subject), []
    generator.shuffle(numbers)
    for place in range(options.prompts):
        number, seed = numbers[place % len(numbers)], None
        columns = _columns(subject, number) | {"prompt": _messages(subject, number)}
        if seeded and columns.get("seed") is None:
            columns["seed"] = seed = generator.randrange(10**6)
        prompts.append(Prompt(columns, number if subject.tools.dataset else None, seed))
    return prompts


def _row_numbers(subject: Subject) -> list[int | None]:
    return [*range(1, len(subject.tools.rows) + 1)] or [None]


def _columns(subject: Subject, number: int | None) -> dict[str, Any]:
    return (subject.tools.rows[number - 1] if number else {}) | subject.reset_kwargs


def _messages(subject: Subject, number: int | None) -> Messages:
    prompt = _columns(subject, number).get("prompt") or ""
    if isinstance(prompt, str | int | float):
        # TRL adds reset()'s text to this with nothing in between.
        return [{"role": "user", "content": f"{prompt}\n\n" if prompt else ""}]
    if isinstance(prompt, list) and all(map(_is_message, prompt)) and "content" in prompt[-1]:
        return prompt
    place = subject.tools.place_of(number - 1) if number else "--reset-kwarg"
    raise UsageError(
        f"The prompt in {place} must be text, "
        f'or a list of messages with a "role" and a "content", not {show(prompt)}.'
    )


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    return isinstance(message.get("content"), str | list) or "tool_calls" in message
