"""Finds prompts of a text reward's dataset that give their own answer away.

It looks for a prompt that shows its own question already answered, and for answers that follow a
word such as "answer" or "hint" far more often than another row's answer does.

Why it hurts training: the model is paid for copying, and those rows teach it nothing else.

How to fix: leave a row out of its own worked examples, and keep solutions out of the prompt.
"""

import re
from collections import Counter
from itertools import islice

from rlvet.core.violation import Severity
from rlvet.core.wording import count, quoted
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_answers,
    require_prompts,
    text_rule,
)
from rlvet.text import values
from rlvet.text.context import TextContext

_CUE = re.compile(
    r"(?:answer|solution|result|hint|expected|correct|gold|key)\w*\W{0,3}(?:\w+\W{1,3}){0,3}?(?:is\b|[:=>])|####|\\boxed",
    re.I,
)
_SHORTEST_QUESTION, _AFTER_A_QUESTION, _AFTER_A_CUE = 12, 200, 8
_OTHER_ROWS = 3


@text_rule("answer-in-prompt", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    prompts, answers = require_prompts(context), require_answers(context)
    for rows, how in (
        (_already_answered(prompts, answers), "shows its own question, answered"),
        (_stated(prompts, answers), "states the answer"),
    ):
        if rows:
            return TextViolation(
                f"On {len(rows):,} of {count(len(answers), 'row')}, the prompt {how}. One is "
                f"{context.place_of(min(rows))}, whose answer is {quoted(answers[min(rows)])}."
            )
    return not_seen(len(answers), "row")


def _already_answered(prompts: list[str], answers: dict[int, str]) -> list[int]:
    doubled = dict[int, list[str]]()
    for row in answers:
        lines = [
            line
            for line in map(str.strip, prompts[row].splitlines())
            if len(line) >= _SHORTEST_QUESTION
        ]
        if len(set(lines)) < len(lines):
            # A question has words, which the rows of a grid lack.
            doubled[row] = [
                line for line, n in Counter(lines).items() if n > 1 and re.search(r"\w{3}", line)
            ]
    # A line that many prompts repeat is an instruction.
    spread = Counter(line for lines in doubled.values() for line in lines)

    def is_answered(row: int, line: str) -> bool:
        _, between, *later = prompts[row].split(line)
        is_posed_last = len(later[-1]) < len(between) + _AFTER_A_QUESTION if later else False
        following = "\n".join(between.strip().splitlines()[:2])[:_AFTER_A_QUESTION]
        return spread[line] <= 2 and is_posed_last and values.mentions(following, answers[row])

    return [row for row, lines in doubled.items() if any(is_answered(row, line) for line in lines)]


def _stated(prompts: list[str], answers: dict[int, str]) -> list[int]:
    def states(prompt: str, answer: str) -> bool:
        after = (prompt[cue.end() :][: len(answer) + _AFTER_A_CUE] for cue in _CUE.finditer(prompt))
        return any(values.mentions(text, answer) for text in after)

    rows = [
        row
        for row, answer in answers.items()
        if answer in prompts[row] and states(prompts[row], answer)
    ]
    if not rows:
        return []
    # A worked example, or a list of the options, states other rows' answers as readily.
    sample, listed = list(islice(answers, 2000)), list(islice(answers.values(), 2000))
    chance = sum(
        states(prompts[row], listed[(place + shift) % len(listed)])
        for place, row in enumerate(sample)
        for shift in range(1, 1 + _OTHER_ROWS)
    ) / (_OTHER_ROWS * len(sample))
    expected = chance * len(answers)
    return rows if len(rows) >= 2 and len(rows) > 1.5 * expected + 3 * expected**0.5 + 1 else []
