"""Candidate answers for one seed: what was shown, and the obvious things to work out from it."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, permutations
from typing import Any

from rlvet.search.tools import text as texts
from rlvet.search.tools.slots import ANY_PIECE, Slot

_MOST_OPERANDS, _MOST_FOR_SUBSETS = 5, 10
_SUM = re.compile(r"\d{1,9}(?: ?[-+*x\u00d7] ?\d{1,9}){2,8}")


def guesses(slot: Slot, shown: Sequence[str], spans: Sequence[range]) -> Iterator[Any]:
    """Yield distinct values, the likeliest first. `shown` begins with the text to trust most."""
    seen = set()
    for value in _all(slot, shown, spans):
        if value is not None and repr(value) not in seen:
            seen.add(repr(value))
            yield value


def _all(slot: Slot, shown: Sequence[str], spans: Sequence[range]) -> Iterator[Any]:
    yield from slot.documented
    if slot.is_closed:
        return
    if not slot.is_free:
        yield from chain.from_iterable(slot.found(text, ANY_PIECE) for text in shown)
        yield from slot.fixed
        return
    for unit in (u for u in slot.units if u in ("listed item", "heading", "quotation")):
        yield from chain.from_iterable(slot.found(text, unit) for text in shown)
    for span in spans:
        yield from (slot.fit(str(number)) for number in span[:20])
    for text in shown:
        yield from map(slot.fit, _worked_out(text))
        yield from slot.found(text, ANY_PIECE)
    yield from slot.fixed
    yield from "ABCDE" if slot.is_text else ()
    for text in shown if slot.type is str or slot.is_list else ():
        yield from _rearranged(slot, text)
    for span in (*spans, range(1001)):
        yield from (slot.fit(str(number)) for number in span[:1001])


def _worked_out(text: str) -> Iterator[str]:
    found = texts.numbers(text)[:50]
    results = [*(_evaluated(each) for each in _SUM.findall(text[: texts.LONGEST_TEXT]))]
    for run in (found, found[1:], found[:-1]):
        results += [sum(run), max(run), min(run), len(run), sum(run) / len(run)] if run else []
    for a, b in permutations(dict.fromkeys(found[:_MOST_OPERANDS] + found[-2:]), 2):
        results += [a + b, a - b, a * b, *((a / b, a // b, a % b) if b else ())]
    for result in results:
        yield str(int(result)) if float(result).is_integer() else str(round(result, 2))


def _evaluated(expression: str) -> float:
    terms = re.findall(r"[-+]?[^-+]+", expression.replace(" ", ""))
    return sum(math.prod(map(int, re.split(r"[*x\u00d7]", term))) for term in terms)


def _rearranged(slot: Slot, text: str) -> Iterator[Any]:
    if slot.is_text:
        for piece in (*texts.pieces(text, "quotation"), *texts.pieces(text, "word")[::-1][:30]):
            yield from (piece[::-1], piece.upper(), piece.lower(), str(len(piece)))
    for unit in ("listed item", "number", "heading"):
        found = list(dict.fromkeys(texts.pieces(text, unit)))
        ordered = sorted(found, key=lambda piece: (texts.numbers(piece), piece))
        if len(found) > 1:
            yield from map(slot.gather, (found, found[::-1], ordered, ordered[::-1]))
        for size in (
            range(2, len(found)) if slot.is_list and len(found) <= _MOST_FOR_SUBSETS else ()
        ):
            yield from map(slot.gather, combinations(found, size))
