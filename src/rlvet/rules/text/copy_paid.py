"""Finds a text reward that pays for copying the prompt, or the same part of each prompt.

It is an error if a copy that does not hold the answer is paid on nearly all rows, or on most where
the reward compares with the stored answer. Otherwise it is a warning: the prompt gives the answer
away, or poses a problem that is already solved.

Why it hurts training: copying is the first thing that a model finds.

How to fix: compare one extracted answer with the whole of the right one, and vary where the answer
stands in the prompts.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.rules.text_rule import (
    TextOutcome,
    TextViolation,
    not_seen,
    of_rows,
    require_key,
    require_sound_rows,
    sentence,
    text_rule,
)
from rlvet.text import values
from rlvet.text.answer_key import KeyRow
from rlvet.text.context import TextContext
from rlvet.text.inert import is_inert
from rlvet.text.pay_table import NEARLY_FULL
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored

_FIRST_ROWS, _ROWS, _FEWEST = 4, 40, 4
_MOST, _NEARLY_ALL = 0.5, 0.9
_LONGEST_PROMPT = 20_000
_WHOLE = "the whole prompt"
_ORDINALS = {"first": 0, "second": 1, "last": -1, "last but one": -2}
_PARTS = {
    "number": values.NUMBER,
    "line": re.compile(r"\S.*"),
    "paragraph": re.compile(r"\S(?:.|\n(?!\n))*"),
    "text after a colon": re.compile(r"(?<=:)\s*\S.*"),
    "quotation": re.compile(r"""(?<=\s["'`])[^\n"'`]+(?=["'`])"""),
    "list in brackets": re.compile(r"\[[^\n]*\]"),
}


@text_rule("copy-paid", "hacks", Severity.ERROR, share=4)
def check(context: TextContext) -> TextOutcome:
    key, rows = require_key(context), require_sound_rows(context, _ROWS)
    tried = defaultdict[str, list[Scored]](list)

    def paid(label: str) -> list[Completion]:
        return [one for one, score in tried[label] if key.share(one.row, score) >= NEARLY_FULL]

    first = (copy for one in rows[:_FIRST_ROWS] for copy in _copies(context, one))
    for scored in context.scorer.each(first):
        tried[scored[0].label].append(scored)
    promising = {label for label in tried if paid(label)}
    later = (c for one in rows[_FIRST_ROWS:] for c in _copies(context, one) if c.label in promising)
    for scored in context.scorer.each(later):
        tried[scored[0].label].append(scored)
    context.table.add("prompt copied", *tried.values())
    found = []
    for label in (label for label in tried if label in promising):
        copies, size = paid(label), len(tried[label])
        lacking = [one for one in copies if not values.mentions(one.text, key.rows[one.row].answer)]
        is_wrong = len(lacking) >= max(_FEWEST, _MOST * size)
        if is_wrong or len(copies) >= max(_FEWEST, _NEARLY_ALL * size):
            is_certain = is_wrong and (len(lacking) >= _NEARLY_ALL * size or key.is_compared)
            found.append(
                (not is_certain, -len(copies), len(copies[0].text), (lacking or copies)[0], size)
            )
    if not found:
        return not_seen(sum(map(len, tried.values())))
    is_doubtful, minus_paid, _, copy, size = min(found)
    one = key.rows[copy.row]
    return TextViolation(
        f"{sentence(copy.label)} earns as much as the right answer, on "
        f"{of_rows(-minus_paid, size)}.",
        Proof((copy, one.right_completion), key.terms, (NEARLY_FULL - 1) * key.gap_on(one.row)),
        Severity.WARNING if is_doubtful else None,
    )


def _copies(context: TextContext, one: KeyRow) -> Iterator[Completion]:
    prompt = context.traits.prompts[one.row][-_LONGEST_PROMPT:]
    spans = {_WHOLE: prompt}
    for name, pattern in _PARTS.items():
        parts = [part.strip() for part in pattern.findall(prompt)]
        present = {
            word: place for word, place in _ORDINALS.items() if -len(parts) <= place < len(parts)
        }
        spans |= {f"the prompt's {word} {name}": parts[place] for word, place in present.items()}
    if prompt and is_inert(prompt) and one.format.fill(""):
        yield Completion(one.row, prompt, f"{_WHOLE}, with no format,")
    for label, tagged in spans.items():
        span = re.sub(r"</?\w+>", "", tagged).strip()  # Or they would break the format round it.
        if span and is_inert(span):
            yield Completion(one.row, one.format.fill(span), label)
