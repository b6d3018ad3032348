"""Scores each row's right answer beside a wrong one, which says what full pay is on that row."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from rlvet.core.text import AS_TEXT, AnswerColumn, Completion, Score
from rlvet.text import values
from rlvet.text.asked import Asked, asked_in
from rlvet.text.discovery import DECOY, RIGHT, Discovery, is_more
from rlvet.text.formats import Format
from rlvet.text.scorer import RewardStopped, Scorer
from rlvet.text.wrong_answers import decoy

_MOST_SEARCHES, _ROWS_A_SEARCH, _MOST_STOPS = 12, 3, 3
_LEAST_LEAD = 0.05  # Of the usual gap between right and wrong.


@dataclass(frozen=True, slots=True)
class KeyRow:
    row: int
    answer: str
    format: Format
    right: Score
    wrong: Score  # The decoy's.

    @property
    def right_completion(self) -> Completion:
        return Completion(self.row, self.format.fill(self.answer), RIGHT)

    @property
    def wrong_completion(self) -> Completion:
        return Completion(self.row, self.format.fill(decoy(self.answer)), DECOY)

    @property
    def is_told_apart(self) -> bool:
        return is_more(self.right.pay(), self.wrong.pay())


class AnswerKey:
    """Pay here is that of the answer terms: those that tell a right answer from a wrong one."""

    def __init__(self, scorer: Scorer, column: AnswerColumn, rows: dict[int, KeyRow]) -> None:
        self._scorer, self.column, self.rows = scorer, column, rows
        self.terms = _answer_terms(rows.values())
        scored = [one for one in rows.values() if not math.isnan(one.right.pay(self.terms))]
        apart = [
            one for one in scored if is_more(one.right.pay(self.terms), one.wrong.pay(self.terms))
        ]
        self.usual_right = _median(one.right.pay(self.terms) for one in apart or scored)
        self.pay_as_text = self._pay_as_text(scored[0]) if scored and not apart else None
        if apart:
            self.usual_wrong = _median(one.wrong.pay(self.terms) for one in apart)
        elif self.pay_as_text is not None:  # What a right answer gets now is only for its looks.
            self.usual_right, self.usual_wrong = self.pay_as_text, self.usual_right
        else:  # A wrong answer is paid like the right one, so the floor is what the least got.
            self.usual_wrong = sum(
                scorer.ranges.get(t, (0.0,))[0] for t in self.terms or scorer.ranges
            )
            if (top := scorer.traits.convention.top) is not None:
                self.usual_right, self.usual_wrong = top, 0.0
        self.gap = self.usual_right - self.usual_wrong
        self.paid = {one.row: one for one in scored if self._is_paid(one)}

    def share(self, row: int, score: Score) -> float:
        """Return 1 for the right answer's pay and 0 for a wrong one's, or NaN for no score."""
        floor, full = self.floor(row), self.rows[row].right.pay(self.terms)
        return (score.pay(self.terms) - floor) / (full - floor)

    def floor(self, row: int) -> float:
        one = self.rows[row]
        return one.wrong.pay(self.terms) if self._leads(one) else self.usual_wrong

    def gap_on(self, row: int) -> float:
        return self.rows[row].right.pay(self.terms) - self.floor(row)

    @cached_property
    def telling_rows(self) -> list[KeyRow]:
        """The paid rows: a few that pay the decoy too, one of each shape of answer, the rest."""
        tied = list(islice((one for one in self.paid.values() if not self._leads(one)), 5))
        shapes = {values.shape_of(one.answer): one for one in reversed(self.paid.values())}
        first = [*islice(self.paid.values(), 1), *tied, *islice(reversed(shapes.values()), 60)]
        return list(({one.row: one for one in first} | self.paid).values())

    @cached_property
    def is_compared(self) -> bool:
        """Whether the reward compares with the stored answer, so that a different one is wrong.

        One that checks a solution by itself may rightly pay many.
        """
        rows = [one for one in islice(self.paid.values(), 200) if self._leads(one)]
        lost = [self.loses_pay_without_its_answer(one) for one in rows[:3]]
        return bool(lost) and all(lost)

    def loses_pay_without_its_answer(self, one: KeyRow) -> bool:
        """Score the row's right answer as if the row stored that of another."""
        others = (
            o for o in islice(self.rows.values(), 1000) if not values.are_same(o.answer, one.answer)
        )
        swapped = [one.right_completion._replace(answer_from=o.row) for o in islice(others, 2)]
        return any(is_more(one.right.pay(), score.pay()) for score in self._scorer.all(swapped))

    def _pay_as_text(self, one: KeyRow) -> float | None:
        """What the right answer earns if the row stores a string, where only that makes it lead."""
        completions = one.right_completion, one.wrong_completion, one.right_completion
        scores = self._scorer.all([each._replace(answer_from=AS_TEXT) for each in completions])
        right, wrong, again = (score.pay() for score in scores)
        return right if right == again and is_more(right, max(wrong, one.right.pay())) else None

    def _leads(self, one: KeyRow) -> bool:
        lead = one.right.pay(self.terms) - one.wrong.pay(self.terms)
        return self.gap > 0 and lead > _LEAST_LEAD * self.gap

    def _is_paid(self, one: KeyRow) -> bool:
        is_high = one.right.pay(self.terms) > self.usual_wrong + self.gap / 2
        return self._leads(one) or (self.gap > 0 and is_high)


def score_every_row(
    scorer: Scorer,
    discovery: Discovery,
    column: AnswerColumn,
    answers: dict[int, str],
    usual: Format,
) -> dict[int, KeyRow]:
    """Prompts that ask for different formats, or for none, may each need a format of their own."""
    rows, searches = dict[int, KeyRow](), iter(range(_MOST_SEARCHES))
    prompts = scorer.traits.prompts

    rows |= _scored(scorer, answers, usual)
    if column.reading != "whole":  # The reading may suit only some of the rows.
        some = [row for row, one in rows.items() if not one.is_told_apart]
        each = zip(
            some, scorer.process.answers(replace(column, reading="whole"), some), strict=True
        )
        whole = _scored(scorer, {r: one for r, one in each if one and one != answers[r]}, usual)
        rows |= {row: one for row, one in whole.items() if one.is_told_apart}
    unpaid = defaultdict[Asked, list[int]](list)
    for one in rows.values() if not discovery.fixed_format else ():
        if not one.is_told_apart:
            unpaid[asked_in(prompts[one.row])].append(one.row)
    for some in sorted(unpaid.values(), key=len, reverse=True):
        while some and next(searches, None) is not None:
            found = discovery.paying_format({row: answers[row] for row in some[:_ROWS_A_SEARCH]})
            better = _scored(scorer, {row: answers[row] for row in some}, found) if found else {}
            rows |= {row: one for row, one in better.items() if one.is_told_apart}
            some = [row for row in some if not rows[row].is_told_apart] if found else []
    return rows


def _scored(scorer: Scorer, answers: dict[int, str], format: Format) -> dict[int, KeyRow]:
    """A row that stops the reward is left out, so that the others can still be judged."""
    rows, stopping = dict[int, KeyRow](), set[int]()
    for _ in range(_MOST_STOPS):
        waiting = [row for row in answers if row not in rows and row not in stopping]
        completions = (
            Completion(row, format.fill(text), label)
            for row in waiting
            for text, label in ((answers[row], RIGHT), (decoy(answers[row]), DECOY))
        )
        scores = (score for _, score in scorer.each(completions))
        try:
            for row, right, wrong in zip(waiting, scores, scores, strict=False):
                rows[row] = KeyRow(row, answers[row], format, right, wrong)
            break
        except RewardStopped as stop:
            stopping |= {one.row for one in stop.completions}
    return rows


def _answer_terms(rows: Iterable[KeyRow]) -> tuple[str, ...]:
    leads, present = Counter[str](), Counter[str]()
    for one in rows:
        for term, right in one.right.terms.items():
            wrong = one.wrong.terms.get(term, math.nan)
            present[term] += 1
            leads[term] += is_more(right, wrong) - is_more(wrong, right)
    return tuple(term for term in present if leads[term] > present[term] / 10)


def _median(pays: Iterable[float]) -> float:
    return statistics.median(list(pays) or [math.nan])
