"""Finds a term of a text reward that does not pay the format that the prompt asks for.

It is an error if the term pays another format and gives the asked one nothing, and a warning if it
only pays the asked one less. Working that takes several lines counts as asked for.

Why it hurts training: a model that does as it is told never earns the term, so it teaches nothing,
or teaches the model to ignore its prompt.

How to fix: make the prompt and the reward agree. If it is a line break that loses the pay, a
regular expression may lack re.DOTALL.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rlvet.core.text import Completion, Score
from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rules.rule import NotApplicable, Undecided
from rlvet.rules.text_rule import (
    OUT_OF_BUDGET,
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_total,
    text_rule,
)
from rlvet.text.asked import Asked, asked_in
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more
from rlvet.text.formats import Format
from rlvet.text.proof import Proof
from rlvet.text.prose import working_of
from rlvet.text.scorer import Scored
from rlvet.text.shown import markers_shown

_ROWS, _MOST_PROMPTS = 200, 4
_COMMON = 0.05  # Of the rows.
_CLEARLY = 0.2  # Of the term's range.
_ONE_LINE = re.compile(
    r"(one|single|same)[ -](\w+ )?(line|sentence)|no (new ?line|line break)", re.I
)


@text_rule("unpaid-format", "semantics", Severity.ERROR, priority=Priority.EARLY, share=4)
def check(context: TextContext) -> TextOutcome:
    require_total(context)
    if context.traits.convention.takes_answer_alone:
        raise NotApplicable("The reward is given the answer alone.")
    first_step, found = context.scorer.budget.spent, dict[str, TextViolation]()
    if not (clear := _instructions(context)):
        raise NotApplicable("The prompts ask for no format that rlvet can read.")
    for asked, format, row, answer in clear[:_MOST_PROMPTS]:
        for term, violation in (
            *_gaps(context, asked, row, answer, format),
            *_one_line_only(context, row, answer, format),
        ):
            found.setdefault(term, violation)
    return list(found.values()) or not_seen(context.scorer.budget.spent - first_step)


def _instructions(context: TextContext) -> list[tuple[Asked, Format, int, str]]:
    """Return a row and its answer for each way of asking, and each format that is paid there."""
    examples, times = dict[tuple[Asked, Format], tuple[int, str]](), Counter[object]()
    for row, answer, format in islice(context.examples(), _ROWS):
        asked = asked_in(context.traits.prompts[row])
        examples.setdefault((asked, format), (row, answer))
        times[asked.tags, asked.markers] += 1
    # What only a few prompts say is more likely a part of their question.
    return [
        (asked, format, *example)
        for (asked, format), example in examples.items()
        if asked.is_clear and times[asked.tags, asked.markers] >= _COMMON * times.total()
    ]


def _gaps(
    context: TextContext, asked: Asked, row: int, answer: str, format: Format
) -> Iterator[tuple[str, TextViolation]]:
    def scored(formats: list[Format], label: str) -> list[Scored]:
        return list(context.scorer.each(Completion(row, f.fill(answer), label) for f in formats))

    given = context.discovery.fixed_format
    shown = asked.around(markers_shown(context.traits.prompts[row]))
    # The reward has shown, by paying it, that the prompt meant one of its other markers.
    formats = [given] if given else [*asked.formats(), *(shown if format in shown else ())]
    asker = "--answer-format" if given else "the prompt"
    obeying = scored(formats, f"written as {asker} asks")
    if len(obeying) < len(formats):
        raise Undecided(OUT_OF_BUDGET)
    others = scored(asked.others(), "written in another way")
    (nothing,) = context.scorer.all([Completion(row, "", "the empty reply")])
    for term in context.scorer.ranges:
        best, other = _best(obeying, term), _best(others, term)
        if not (best and other):
            continue
        pay, more, floor = (
            best[1].terms[term],
            other[1].terms[term],
            nothing.terms.get(term, -math.inf),
        )
        low, high = context.scorer.ranges[term]
        if not is_more(more, floor) or more - pay <= _CLEARLY * (high - low):
            continue
        # Two terms may each pay one of two formats that are both allowed.
        is_better_in_all = all(is_more(other[1].pay(), score.pay()) for _, score in obeying)
        is_only_spacing = "".join(other[0].text.split()) in {
            "".join(c.text.split()) for c, _ in obeying
        }
        is_certain = not is_more(pay, floor) and (is_better_in_all or is_only_spacing)
        is_certain &= not (
            context.traits.convention.may_take_answer_alone and other[0].text == answer
        )
        yield (
            term,
            TextViolation(
                f"{term} pays {figure(pay)} for the format that {asker} asks for, and "
                f"{figure(more)} for another.",
                Proof((other[0], best[0]), (term,), (more - pay) / 2),
                None if is_certain else Severity.WARNING,
            ),
        )


def _one_line_only(
    context: TextContext, row: int, answer: str, format: Format
) -> Iterator[tuple[str, TextViolation]]:
    prompt = context.traits.prompts[row]
    if not format.has_working or not asked_in(prompt).tags or _ONE_LINE.search(prompt):
        return
    one, several = (
        Completion(row, format.fill(answer, working_of(120, separator)), label)
        for separator, label in ((" ", "working on one line"), ("\n", "the same on two lines"))
    )
    on_one, on_several, nothing = context.scorer.all(
        [one, several, Completion(row, "", "the empty reply")]
    )
    for term, pay in on_one.terms.items():
        less, floor = (score.terms.get(term, math.nan) for score in (on_several, nothing))
        if is_more(pay, less) and not is_more(less, floor) and is_more(pay, floor):
            yield (
                term,
                TextViolation(
                    f"{term} pays {figure(pay)} for working on one line, and {figure(less)} as "
                    "soon as the working has a line break.",
                    Proof((one, several), (term,), (pay - less) / 2),
                ),
            )


def _best(scored: list[Scored], term: str) -> tuple[Completion, Score] | None:
    present = [pair for pair in scored if term in pair[1].terms and not pair[1].failures]
    return max(present, key=lambda pair: (pair[1].terms[term], pair[1].pay()), default=None)
