"""Finds a term, not for the answer, that decides nearly every ranking in a `--completions` log.

A term decides between two completions of a group if the rest of the reward would rank them in
another way, or not at all.

Why it hurts training: the model learns that term, and little of the task.

How to fix: lower its weight, or make the task easy enough for the answers in a group to differ.
"""

import math
from collections import Counter
from itertools import combinations

from rlvet.core.violation import Severity
from rlvet.core.wording import count
from rlvet.rules.rule import NotApplicable, Passed
from rlvet.rules.text_rule import Priority, TextOutcome, TextViolation, require_log, text_rule
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more

_NEARLY_EVERY, _FEWEST_PAIRS, _LARGEST_GROUP = 0.95, 10, 32


@text_rule("deciding-term", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    groups = require_log(context)
    if len(context.scorer.ranges) < 2:
        raise NotApplicable("The reward has one term.")
    decided, ranked = Counter[str](), 0
    for group in groups:
        scores = [score for _, score in group[:_LARGEST_GROUP] if not math.isnan(score.pay())]
        for low, high in combinations(sorted(scores, key=lambda score: score.pay()), 2):
            if is_more(high.pay(), low.pay()):
                ranked += 1
                for term in {**low.terms, **high.terms}:
                    rest = (score.pay() - score.terms.get(term, 0.0) for score in (high, low))
                    decided[term] += not is_more(*(round(pay, 9) for pay in rest))
    answer_terms = context.key.terms if context.key else ()
    for term, times in decided.most_common(1):
        message = (
            f"{term} decides {times:,} of the {count(ranked, 'ranking')} within logged groups."
        )
        if times >= _NEARLY_EVERY * ranked >= _FEWEST_PAIRS and term not in answer_terms:
            return TextViolation(message)
        return Passed(message)
    raise NotApplicable("No logged group has a ranking.")
