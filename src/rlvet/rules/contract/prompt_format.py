"""Finds a dataset whose prompts are not lists of chat messages.

With an environment, TRL needs each prompt as messages that have a "role" and a "content". A dataset
with no `prompt` column is fine. This rule reads the first row, and `dataset-row` the others.

Why it hurts training: the first rollout raises, as TRL adds the text from reset() to the last
message and looks for tool calls in messages.

How to fix: store each prompt as [{"role": "user", "content": TEXT}]. If your training script
converts them, give rlvet the converted dataset, as --dataset FILE.py:NAME.
"""

from rlvet.adapters.tools.conversation import prompt_problem
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    Stage,
    experiment,
)
from rlvet.rules.trl_only import trl_adapter


@experiment("prompt-format", Severity.ERROR, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | Passed:
    adapter = trl_adapter(context)
    if "prompt" not in adapter.given_columns:
        raise NotApplicable("There is no `prompt` column.")
    if "prompt" in context.target.reset_kwargs:
        prompt, place = context.target.reset_kwargs["prompt"], "--reset-kwarg"
    else:
        prompt, place = adapter.options.rows[0]["prompt"], adapter.options.place_of(0)
    if problem := prompt_problem(prompt):
        return Violation(f"The prompt in {place} {problem}.")
    return Passed(f"The prompt in {place} is a list of messages.")
