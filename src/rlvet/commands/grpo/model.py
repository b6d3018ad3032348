"""Loads the language model and its tokenizer, or says why they cannot call tools."""

import re
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from trl import chat_template_utils

from rlvet.core.errors import UsageError, describe_error, suggest
from rlvet.core.grpo import GrpoOptions

_BORROW = "Choose a model trained to call tools, or borrow a template: --chat-template qwen2_5"


def choose_device(options: GrpoOptions) -> tuple[str, int]:
    """Return the device that the trainer will pick, and its memory in bytes."""
    if not options.cpu and torch.cuda.is_available():
        return "cuda", torch.cuda.get_device_properties(0).total_memory
    if not options.cpu and torch.backends.mps.is_available():
        return "mps", torch.mps.recommended_max_memory()
    return "cpu", psutil.virtual_memory().total


def load_tokenizer(options: GrpoOptions, directory: str) -> Any:
    _load(AutoConfig, options.model, directory)  # Its errors name the cause best.
    tokenizer = _load(
        AutoTokenizer, options.model, directory, padding_side="left", truncation_side="left"
    )
    whose = f"The chat template of {options.model}"
    if options.chat_template:
        whose = f"--chat-template {options.chat_template}"
        tokenizer.chat_template = _template(options.chat_template, directory)
        tokenizer.response_template = tokenizer.response_schema = None
    if tokenizer.chat_template is None:
        raise UsageError(f"{options.model} has no chat template to call tools with. {_BORROW}")
    if not chat_template_utils.supports_tool_calling(tokenizer):
        raise UsageError(f"{whose} does not support tool calling. {_BORROW}")
    if not any(getattr(tokenizer, f"response_{form}", None) for form in ("template", "schema")):
        try:
            chat_template_utils.add_response_schema(tokenizer)
        except ValueError:
            raise UsageError(
                f"{whose} is none that TRL knows, so it cannot parse the model's tool calls. "
                "Name the nearest of TRL's own, as in --chat-template qwen2_5"
            ) from None
    return tokenizer


def load_model(options: GrpoOptions, directory: str) -> Any:
    # As TRL loads it. In half precision, a step of its default size is lost to rounding.
    return _load(AutoModelForCausalLM, options.model, directory, dtype=torch.float32)


def _load(kind: Any, model: str, directory: str, **settings: Any) -> Any:
    folder = Path(directory, Path(model).expanduser())
    source = str(folder) if folder.is_dir() else model
    if folder.is_dir() and not (folder / "config.json").is_file():
        raise UsageError(f"--model {model}: this folder holds no model, as it has no config.json.")
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **settings)
    except Exception as error:
        unknown = kind is AutoConfig and not folder.is_dir()
        hint = (
            " It is no folder here, so check its name on the Hugging Face Hub." if unknown else ""
        )
        raise UsageError(f"Cannot load the model {model}.{hint}\n{describe_error(error)}") from None


def _template(name: str, directory: str) -> str:
    path = Path(directory, Path(name).expanduser())
    if path.is_file():
        try:
            return path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise UsageError(f"Cannot read {name}: {describe_error(error)}") from None
    known = {
        attribute.removesuffix("_chat_template"): value
        for attribute, value in vars(chat_template_utils).items()
        if attribute.endswith("_chat_template") and isinstance(value, str)
    }
    key = re.sub(r"[.\- ]", "_", name.lower()).removesuffix("_chat_template")
    if key not in known:
        raise UsageError(
            f"--chat-template {name} is neither a file nor one of TRL's templates, such as "
            f"qwen2_5, qwen3 or llama3_1.{suggest(key, known)}"
        )
    return known[key]
