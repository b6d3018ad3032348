"""Refuses what is plainly wrong before the slow imports, and chooses the prompts."""

import importlib.util
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlvet.adapters.tools.conversation import Messages, from_user, prompt_problem
from rlvet.core.errors import UsageError
from rlvet.core.grpo import GrpoOptions
from rlvet.core.rows import Row
from rlvet.core.target import Target


@dataclass(frozen=True, slots=True)
class Prompt:
    """What one group of rollouts starts from."""

    columns: dict[str, Any]  # For reset().
    messages: Messages
    row: int | None  # From 1.
    seed: int | None  # If it is rlvet's choice.
    text_in: str | None = None  # Where the prompt was plain text, which TRL would stop on.


def check_inputs(target: Target, options: GrpoOptions) -> None:
    if not importlib.util.find_spec("trl"):
        raise UsageError('rlvet grpo needs TRL. Install it: pip install "/path/to/rlvet[trl]"')
    if not options.model:
        raise UsageError("--model is empty. Give a name on the Hugging Face Hub, or a folder.")
    folder = Path(target.directory, Path(options.model).expanduser())
    if options.model[0] in "./~" and not folder.is_dir():
        raise UsageError(f"--model {options.model}: there is no such folder.")
    if not 0 < options.temperature <= 100:
        raise UsageError(f"--temperature must be above 0, up to 100, not {options.temperature:g}.")


def choose_prompts(target: Target, options: GrpoOptions, *, seeded: bool) -> list[Prompt]:
    """Draw rows without replacement, going round again if there are too few.

    If reset() is `seeded`, a group shares a seed, so that its rollouts differ by the model alone.
    """
    generator, rows, prompts = random.Random(options.seed), target.tools.rows, []
    drawn = generator.sample(range(len(rows)), min(len(rows), options.prompts))
    for place in range(options.prompts):
        index = drawn[place % len(drawn)] if rows else None
        row: Row = rows[index] if index is not None else {"prompt": from_user("")}
        columns, seed = row | target.reset_kwargs, None
        if seeded:
            columns["seed"] = seed = generator.randrange(10**6)
        text_in = None
        if options.prompt:
            columns["prompt"] = _as_message(options.prompt)
        elif "prompt" in columns and (problem := prompt_problem(columns["prompt"])):
            is_fixed = index is None or "prompt" in target.reset_kwargs
            text_in = "--reset-kwarg" if is_fixed else target.tools.place_of(index or 0)
            if not isinstance(columns["prompt"], str):
                raise UsageError(f"The prompt in {text_in} {problem}.")
            columns["prompt"] = _as_message(columns["prompt"])
        number = None if index is None else index + 1
        prompts.append(Prompt(columns, columns.get("prompt", from_user("")), number, seed, text_in))
    return prompts


def _as_message(text: str) -> Messages:
    return from_user(f"{text}\n\n" if text else "")  # TRL adds reset()'s text with nothing between.
