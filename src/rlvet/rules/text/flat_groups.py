"""Finds that in most groups of a `--completions` log, every completion earns the same.

Why it hurts training: GRPO learns only from differences within a group, so those prompts cost
their rollouts and give no gradient.

How to fix: drop the prompts that are always or never solved, give partial credit, or sample more
completions for each.
"""

import math

from rlvet.core.violation import Severity
from rlvet.core.wording import count
from rlvet.rules.rule import NotApplicable, Passed
from rlvet.rules.text_rule import Priority, TextOutcome, TextViolation, require_log, text_rule
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more


@text_rule("flat-groups", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    pays = [
        [s.pay() for _, s in group if not math.isnan(s.pay())] for group in require_log(context)
    ]
    if not (groups := [group for group in pays if len(group) > 1]):
        raise NotApplicable("The log has one completion for each prompt.")
    flat, best = (
        [group for group in groups if not is_more(max(group), min(group))],
        max(map(max, groups)),
    )
    at_the_top = (
        sum(not is_more(best, group[0]) for group in flat) if len(flat) < len(groups) else 0
    )
    logged = count(len(groups), "logged group")
    message = f"In {len(flat):,} of {logged}, every completion earns the same."
    message += f" In {at_the_top:,} of those it is the highest pay seen." if at_the_top else ""
    context.remarks.append(message)
    return TextViolation(message) if 2 * len(flat) > len(groups) else Passed(message)
