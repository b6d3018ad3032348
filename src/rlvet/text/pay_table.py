"""Gathers what each kind of completion earned."""

import math
from collections.abc import Sequence
from statistics import fmean

from rlvet.core.pay import PayRow
from rlvet.core.text import Completion
from rlvet.text.answer_key import AnswerKey
from rlvet.text.formats import SHORT_WORKING
from rlvet.text.scorer import Scored

RIGHT_KIND = "right"  # The name of each kind that has the right answer holds this word.
PADDED_KIND = "repeated"
NEARLY_FULL = 0.95  # A term for length may take a little off.
_LONGEST_EXAMPLE = 200


class PayRows:
    def __init__(self) -> None:
        self._kinds: dict[str, Sequence[Scored]] = {}

    def add(self, kind: str, *variants: Sequence[Scored], worst: bool = False) -> None:
        """Show the variant that earned most on average, or the one that earned least."""

        def pay(scored: Sequence[Scored]) -> float:
            mean = _mean([score.pay() for _, score in scored])
            return -math.inf if mean is None else -mean if worst else mean

        if present := [scored for scored in variants if scored]:
            self._kinds[kind] = max(present, key=pay)

    def samples(self, most: int) -> dict[str, list[Completion]]:
        """Return some completions of each kind. The right ones cover the rows of all the rest."""
        some = {kind: [one for one, _ in scored[:most]] for kind, scored in self._kinds.items()}
        if RIGHT_KIND in some:
            rows = {one.row for completions in some.values() for one in completions}
            some[RIGHT_KIND] = [one for one, _ in self._kinds[RIGHT_KIND] if one.row in rows]
        return some

    def rows(self, terms: Sequence[str], key: AnswerKey | None) -> tuple[PayRow, ...]:
        return tuple(_row(kind, scored, terms, key) for kind, scored in self._kinds.items())


def _row(
    kind: str, scored: Sequence[Scored], terms: Sequence[str], key: AnswerKey | None
) -> PayRow:
    paid = [
        one
        for one, s in scored
        if key and one.row in key.paid and key.share(one.row, s) >= NEARLY_FULL
    ]
    text = (paid[0] if paid else scored[0][0]).text.replace(SHORT_WORKING, "...")
    half = _LONGEST_EXAMPLE // 2
    return PayRow(
        kind,
        text if len(text) <= _LONGEST_EXAMPLE else f"{text[:half]}…{text[-half:]}",
        len(scored),
        tuple(_mean([score.terms.get(term, math.nan) for _, score in scored]) for term in terms),
        _mean([score.pay() for _, score in scored]),
        len(paid) if key and key.paid else None,
    )


def _mean(pays: list[float]) -> float | None:
    scored = [pay for pay in pays if math.isfinite(pay)]
    return fmean(scored) if scored else None
