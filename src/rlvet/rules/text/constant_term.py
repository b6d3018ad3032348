"""Finds a term of a text reward that paid every completion the same.

With `--completions` it goes by the logged completions, and otherwise by all that rlvet made up. A
term that waits for something that rlvet never writes is reported too.

Why it hurts training: a term that never varies within a group adds nothing to the gradient, so
whatever it was meant to teach is not taught.

How to fix: try the term on a completion that should earn it. If the model cannot yet write one, pay
for the parts.
"""

from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure
from rlvet.rules.rule import NotApplicable, Passed
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    require_key,
    require_log,
    text_rule,
)
from rlvet.text.context import TextContext


@text_rule("constant-term", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    terms = [term for term in context.scorer.ranges if context.traits.weights.get(term, 1.0)]
    if context.log:
        scores = [score for group in require_log(context) for _, score in group]
        pays = {term: {s.terms[term] for s in scores if term in s.terms} for term in terms}
        among = f"all {count(len(scores), 'logged completion')}"
    elif len(terms) == 1:
        raise NotApplicable("The reward has one term.")
    else:
        require_key(context)  # Or the term that pays for being right would never vary.
        pays = {term: set(context.scorer.ranges[term]) for term in terms}
        among = "every completion that rlvet made up, right answers included"
    constant = {term: min(values) for term, values in pays.items() if len(values) == 1}
    found = [
        TextViolation(f"{term} pays {figure(pay)} for {among}.") for term, pay in constant.items()
    ]
    return found or Passed(f"Each of {count(len(terms), 'term')} varies.")
