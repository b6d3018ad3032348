"""What `rlvet grpo` can find, as `rlvet rules` explains it."""

from rlvet.core.grpo import FAMILY
from rlvet.core.manual import Manual
from rlvet.core.violation import Severity

_TEACH_CALLS = """How to fix: show example calls in the prompt, fine-tune on a few demonstrations
first, or use a model trained to call tools."""
_ADD_SPREAD = """Why it hurts training: GRPO learns only from differences among the rollouts of one
prompt.

How to fix: give partial credit, make the task easier, or raise --generations or --temperature."""

_ERRORS = {
    "text-prompt": """Finds a dataset whose prompts are plain text.

rlvet makes a message of each, so that the rest can be measured.

Why it hurts training: with an environment, TRL raises at the first rollout.

How to fix: store each prompt as [{"role": "user", "content": TEXT}]. If your training script
converts them, give rlvet the converted dataset, as --dataset FILE.py:NAME.""",
    "no-tool-calls": f"""Finds a model that called no tool in any rollout.

It is a warning if the reward is in TRL's form, and so may read the text.

Why it hurts training: the score does not depend on anything that the model wrote.

{_TEACH_CALLS}""",
    "no-gradient": f"""Finds a step in which no group had spread, or whose gradient was zero.

A rare success may show with more --prompts.

{_ADD_SPREAD}""",
    "non-finite-gradient": """Finds a step whose gradient was NaN or infinite.

Why it hurts training: it spreads to the weights, and every later step is lost.

How to fix: check the model's weights, and keep the reward to a modest range.""",
    "infinite-reward": """Finds rewards that are infinite.

Why it hurts training: the group's deviation becomes NaN, so TRL learns nothing from any of its
rollouts, and does not say so.

How to fix: return a finite penalty, or None to leave that one rollout out.""",
}
_WARNINGS = {
    "invalid-tool-calls": f"""Finds a model of whose attempts to call a tool under 80% were valid.

Why it hurts training: a call that cannot be parsed ends the rollout, and the others waste tokens.

{_TEACH_CALLS}""",
    "truncated-completions": """Finds that over 10% of the completions ran out of tokens.

Why it hurts training: they are scored as they stand, so a reward at the end is never seen.

How to fix: raise --max-completion-length, which counts the tools' replies too, or shorten the
replies.""",
    "little-spread": f"""Finds groups whose rollouts score about the same.

It warns if most groups had no spread, or if the mean deviation within a group was under 3% of the
range of all the rewards. Their size does not matter, as TRL divides by that deviation.

{_ADD_SPREAD}""",
    "spread-from-luck": """Finds rollouts of one prompt that made the same calls and scored apart.

Why it hurts training: GRPO credits that difference to the model.

How to fix: have reset() take a seed from the dataset's row, clear everything, and draw all
randomness from that seed.""",
    "unscored-rollouts": """Finds rollouts for which every reward was None or NaN.

Why it hurts training: TRL leaves them out, so the model is not steered away from them.

How to fix: give every rollout a finite reward, even one that stops early.""",
}
MANUALS = {
    name: Manual(name, FAMILY, text, severity)
    for severity, texts in ((Severity.ERROR, _ERRORS), (Severity.WARNING, _WARNINGS))
    for name, text in texts.items()
}
