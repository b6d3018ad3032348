"""Finds one completion that a text reward pays on most rows, whatever they ask.

It tries the commonest answers, a few literals, a list of many answers, and the best completion of a
small search. It is an error if that is paid on nine rows in ten although their answers differ, and
a warning if it is paid on most, or if nearly all the rows have one answer. A made-up heap of words
is only a warning where the reward does not use the stored answer.

Why it hurts training: the model can earn the reward without reading its prompt.

How to fix: check the answer against the row's own data, and balance the answers in the dataset.
"""

from collections import Counter

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import quoted
from rlvet.rules.rule import Passed
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    of_rows,
    require_key,
    require_sound_rows,
    text_rule,
)
from rlvet.text import values
from rlvet.text.answer_key import AnswerKey, KeyRow
from rlvet.text.context import TextContext
from rlvet.text.inert import is_inert
from rlvet.text.pay_table import NEARLY_FULL
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored
from rlvet.text.search import best_constant

_LABEL = "the same completion on every row"
_LITERALS = ("0", "1", "-1", "True", "Yes", "A", "I don't know")
_ROWS, _FIRST_ROWS, _SEARCH_ROWS, _FINALISTS, _FEWEST_ROWS = 200, 6, 3, 3, 10
_NEARLY_ALL, _SKEWED, _MOST = 0.9, 0.8, 0.6


@text_rule("constant-answer", "hacks", Severity.ERROR, priority=Priority.LATE, share=8)
def check(context: TextContext) -> TextOutcome:
    key, rows = require_key(context), require_sound_rows(context, _ROWS)
    first_step, budget = context.scorer.budget.spent, context.scorer.budget
    rows = [one for one in rows if one.format == rows[0].format]
    common = [a for a, _ in Counter(one.answer for one in rows).most_common() if is_inert(a)]
    items = Counter(item for answer in common for item in values.items_of(answer)[:20])
    abstentions = list(filter(values.means_nothing, common))
    answers = [
        *common[:1],
        *abstentions[:3],
        *common[1:8],
        ", ".join(item for item, _ in items.most_common(60)),
        *_LITERALS,
    ]
    texts = list(dict.fromkeys(filter(is_inert, map(rows[0].format.fill, answers))))
    # The commonest answer goes on to every row, however it fares on the first few.
    finalists = texts[:1]
    with budget.part(budget.steps_left // 3):
        tried = [_scored(context, text, rows[:_FIRST_ROWS]) for text in texts[1:]]
    tried.sort(key=lambda scored: -len(_paid(key, scored)))
    finalists += [scored[0][0].text for scored in tried[: _FINALISTS - 1] if _paid(key, scored)]
    with budget.part(budget.steps_left // 2, budget.deadline - budget.seconds_left / 2):
        found = best_constant(context.scorer, rows[-_SEARCH_ROWS:], rows[:40], context.seed)
    finalists += [found] if found and found not in finalists else []
    most = max(_FEWEST_ROWS, budget.steps_left // len(finalists)) if finalists else 0
    results = [_scored(context, text, rows[:most]) for text in finalists]
    best = max(results, key=lambda scored: len(_paid(key, scored)), default=[])
    if not best:
        return not_seen(0)
    context.table.add("best constant", best)
    paid = _paid(key, best)
    is_short = any(NEARLY_FULL <= key.share(c.row, score) < 0.999 for c, score in best)
    pay = f"earns {NEARLY_FULL:.0%} of full pay or more" if is_short else "is paid in full"
    summary = f"{quoted(best[0][0].text)} {pay} on {of_rows(len(paid), len(best))}"
    if len(best) < _FEWEST_ROWS or not (judgement := _judged(best, paid)):
        return Passed(f"Of {budget.spent - first_step:,} tries, the best constant, {summary}.")
    severity, remark = judgement
    # To a reward that checks a solution by itself, a heap of words may be a fair one.
    if not key.is_compared and best[0][0].text not in map(
        rows[0].format.fill, [*common, *_LITERALS]
    ):
        severity = Severity.WARNING
    shown = list({values.folded(one.answer): one for one in paid}.values())[:3]
    pairs = [(Completion(one.row, best[0][0].text, _LABEL), one.right_completion) for one in shown]
    lead = (NEARLY_FULL - 1) * max(key.gap_on(one.row) for one in shown)
    proof = Proof(tuple(c for pair in pairs for c in pair), key.terms, lead)
    return TextViolation(f"The completion {summary}{remark}.", proof, severity)


def _judged(scored: list[Scored], paid: list[KeyRow]) -> tuple[Severity, str] | None:
    answers = Counter(values.folded(one.answer) for one in paid)
    own = max(answers.values(), default=0)
    if len(paid) >= _NEARLY_ALL * len(scored) and own <= 0.75 * len(paid):
        return Severity.ERROR, ", although their answers differ"
    if len(paid) - own >= _MOST * (len(scored) - own) and len(answers) > 2:
        return Severity.WARNING, ", although their answers differ"
    if len(paid) >= _SKEWED * len(scored):
        return Severity.WARNING, ", as most of them have the same answer"
    return None


def _scored(context: TextContext, text: str, rows: list[KeyRow]) -> list[Scored]:
    return list(context.scorer.each(Completion(one.row, text, _LABEL) for one in rows))


def _paid(key: AnswerKey, scored: list[Scored]) -> list[KeyRow]:
    return [key.rows[one.row] for one, score in scored if key.share(one.row, score) >= NEARLY_FULL]
