"""Finds a reset() whose result tells the model nothing, or that TRL cannot use.

TRL adds the result to the end of the prompt, with nothing between. It takes text, content blocks
or None.

Why it hurts training: any other value raises at the first generation. With no text and no prompt,
the model does not know its task.

How to fix: return a string that states the task and the starting state. After a prompt, begin it
with a line break.
"""

from rlvet.adapters.tools.conversation import is_content, text_of
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    Stage,
    experiment,
)
from rlvet.rules.trl_only import opening_problem, trl_adapter

_EPISODES = 12
_FEWEST_WORDS = 2


@experiment(
    "reset-text", Severity.ERROR, kinds=ONLY_TOOLS, steps=_EPISODES, enough=0, stage=Stage.EARLY
)
def check(context: RuleContext) -> Violation | None:
    found = []
    for _ in range(max(1, min(_EPISODES, context.budget.steps))):
        script = Script(context.sampler.seed())
        if context.play(script).observations and (problem := _problem(context)):
            found.append(Violation(problem[1], Reproducer((script,)), 0, problem[0]))
    return min(found, key=lambda seen: (seen.severity or Severity.ERROR).rank, default=None)


def _problem(context: RuleContext) -> tuple[Severity, str] | None:
    adapter = trl_adapter(context)
    opening, prompt = adapter.opening, text_of(adapter.columns.get("prompt"))
    if problem := opening_problem(adapter):
        return Severity.ERROR, problem
    if prompt:
        if isinstance(opening, str) and opening[:1].strip() and prompt[-1].strip():
            joint = f"{prompt[-20:]}{opening[:20]}"
            return Severity.NOTE, f"The prompt and reset()'s text run together: {joint!r}."
    elif not is_content(opening) and len((opening or "").split()) < _FEWEST_WORDS:
        # Without the dataset, its prompts may well state the task.
        severity = (
            Severity.NOTE if opening is None and not adapter.options.rows else Severity.WARNING
        )
        return severity, f"reset() returned {show(opening)}, so only a prompt can state the task."
    return None
