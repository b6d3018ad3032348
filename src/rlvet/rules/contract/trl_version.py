"""Finds an installed TRL or transformers that is too old for tool environments.

It reads their versions and imports neither. Where they are not installed, it is skipped.

Why it hurts training: GRPOTrainer refuses the environment, or never calls its get_reward().

How to fix: upgrade them where you will train: pip install --upgrade trl transformers.
"""

import re
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    Stage,
    experiment,
)

_LEAST_TRANSFORMERS, _TRANSFORMERS_WITHOUT_JMESPATH = (5, 2), (5, 13)


@experiment("trl-version", Severity.WARNING, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | Passed:
    trl, transformers = _version("trl"), _version("transformers")
    if not trl and not transformers:
        raise NotApplicable("Neither trl nor transformers is installed here.")
    problems = [*_of_transformers(transformers, bool(trl)), *_of_trl(context, trl)]
    if problems:
        return Violation(" ".join(problems))
    return Passed(f"Installed: trl {trl or 'none'}, transformers {transformers or 'none'}.")


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _of_transformers(version: str | None, has_trl: bool) -> Iterator[str]:
    if version is None:
        return
    number = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if number < _LEAST_TRANSFORMERS:
        yield f"transformers {version} is installed, and environment_factory needs 5.2 or later."
    elif has_trl and number < _TRANSFORMERS_WITHOUT_JMESPATH and not _version("jmespath"):
        yield f"transformers {version} needs jmespath to parse tool calls, and that is missing."


def _of_trl(context: RuleContext, version: str | None) -> Iterator[str]:
    """The feature is experimental and still moving, so look for it instead of trusting numbers."""
    spec = util.find_spec("trl") if version else None
    trainer = (
        Path(spec.origin).parent / "trainer" / "grpo_trainer.py" if spec and spec.origin else None
    )
    source = trainer.read_text(encoding="utf-8") if trainer and trainer.is_file() else ""
    if trainer and "environment_factory" not in source:
        yield f"trl {version} is installed, and its GRPOTrainer takes no environment_factory."
    elif trainer and hasattr(context.adapter.env, "get_reward") and '"get_reward"' not in source:
        yield f"trl {version} does not read get_reward(), and offers it to the model as a tool."
