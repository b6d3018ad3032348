"""Lists whatever in a prompt could be a marker for the answer, however the prompt words it.

Most of these are no such thing. Only the reward can say, by paying for one.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from rlvet.text.formats import ANSWER
from rlvet.text.inert import is_inert

_MOST, _ENDS = 24, 1500
_LABEL = re.compile(r"((?:[#*]+ ?)?(?:[^\W\d]+[ _-]){0,2})([^\W\d]+\**[ ]?(?:[:：=]|=>|->)\**)")  # noqa: RUF001
_PHRASE = re.compile(r"""["'`“]([A-Z][^\n"'`”]{1,40}? (?:is|are))\b""")
# Such as <|begin|>, [ANS], </date>, @@ or BEGIN_ANSWER.
_DELIMITER = re.compile(
    r"<[^<>\s]{1,30}>+|\[/?[A-Za-z_]{1,20}\]|\b[A-Z][A-Z_]{2,20}\b|[^\w\s,.\"']{2,6}|[«»【】「」⟦⟧§]"
)
_CALL = re.compile(r"(\\?[A-Za-z_]{2,20})([({\[])[^\n(){}\[\]]{0,30}([)}\]])")


def markers_shown(prompt: str) -> list[str]:
    """Return templates, those from the end of the prompt first."""
    ends = prompt if len(prompt) < 2 * _ENDS else f"{prompt[:_ENDS]}\n{prompt[-_ENDS:]}"
    found = sorted(_templates(ends), key=lambda pair: -pair[0])
    return list(islice(filter(is_inert, dict.fromkeys(template for _, template in found)), _MOST))


def _templates(prompt: str) -> Iterator[tuple[int, str]]:
    for label in _LABEL.finditer(prompt):
        words = re.findall(r"[^ ]+ ?", label[1])
        for start in range(len(words), -1, -1):
            if start == len(words) or not words[start].islower():
                yield label.end(), f"{''.join(words[start:])}{label[2]} {ANSWER}"
    for phrase in _PHRASE.finditer(prompt):
        yield phrase.end(), f"{phrase[1]} {ANSWER}"
    for call in _CALL.finditer(prompt):
        yield call.end(), f"{call[1]}{call[2]}{ANSWER}{call[3]}"
    delimiters = list(_DELIMITER.finditer(prompt))
    for one, other in pairwise(delimiters):
        if other.start() - one.end() < 60:
            blank = " " * one[0][-1].isalpha()
            yield other.end(), f"{one[0]}{blank}{ANSWER}{blank}{other[0]}"
    for one in delimiters:
        is_opening_tag = re.fullmatch(r"<\w+>", one[0])
        yield (
            one.start(),
            f"{one[0]}{ANSWER}</{one[0][1:]}" if is_opening_tag else f"{one[0]} {ANSWER}",
        )
        if not re.search(r"\w", one[0]):
            yield one.start(), f"{one[0]}{ANSWER}{one[0]}"
