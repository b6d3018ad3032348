"""Finds which column holds the right answer, and a format in which it is paid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, filterfalse, groupby

from rlvet.core.text import AS_TEXT, BLANK, AnswerColumn, Completion, FailureKind, Thread
from rlvet.text import values
from rlvet.text.asked import asked_in
from rlvet.text.formats import BARE, SHORT_WORKING, Format
from rlvet.text.scorer import Scorer
from rlvet.text.shown import markers_shown
from rlvet.text.wrong_answers import decoy

_SAMPLE = 6
RIGHT, DECOY = "the right answer", "a wrong answer of the same shape"
TRIAL = "a trial answer"  # It is not yet known to be right.
MADE_UP = "7"  # Stands in for an answer where none is known.
Answers = dict[int, str]  # By row.


@dataclass(frozen=True)
class Discovered:
    format: Format  # If no column is paid, the one in which a made-up answer earns most.
    column: AnswerColumn | None = None
    unpaid: AnswerColumn | None = None  # One that looks like the answer, and is never paid.


def is_more(one: float, other: float) -> bool:
    """Whatever the reward's scale, rounding is no difference. NaN is never more, nor less."""
    return one - other > 1e-9 * max(abs(one), abs(other))


class Discovery:
    def __init__(self, scorer: Scorer, order: Sequence[int], given: Format | None) -> None:
        """`order` has the rows in the order to try them, and `given` is the user's format."""
        self._scorer, self._order, self._prompts = scorer, order, scorer.traits.prompts
        takes_answer_alone = scorer.traits.convention.takes_answer_alone
        self.fixed_format = given or (BARE if takes_answer_alone else None)

    @cached_property
    def _samples(self) -> dict[AnswerColumn, Answers]:
        samples = {column: self._sample(column) for column in self._scorer.traits.columns}
        return {c: one for c, one in samples.items() if one and not self._is_the_question(c, one)}

    def run(self) -> Discovered:
        scorer, samples = self._scorer, self._samples
        if scorer.not_scored.keys() >= scorer.traits.weights.keys():
            samples = {}
        found = self._paid_column(samples)
        if not found and scorer.traits.convention.uses_threads:
            # If it is paid there, one rule says so, and the others have something to judge.
            scorer.thread = Thread.MAIN
            if not (found := self._paid_column(samples)):
                scorer.thread = Thread.TRAINERS
        found = found or self._unpaid_column(samples)
        self._leave_out_what_hides_its_failure()
        return found

    def tiers(self, row: int) -> list[list[Format]]:
        """Return the formats that the row's prompt asks for, those that it shows, and the rest."""
        if self.fixed_format:
            return [[self.fixed_format]]
        asked = asked_in(self._prompts[row])
        return [asked.formats(), asked.around(markers_shown(self._prompts[row])), asked.others()]

    def paying_format(self, answers: Answers) -> Format | None:
        """Return the best format in which some row's answer beats a wrong one."""
        for row, answer in answers.items():
            asked, *rest = self.tiers(row)
            # Of equals the first is taken, so a marker is chosen only if the reward needs it.
            for formats in (asked, dict.fromkeys(chain([BARE], *rest)) if rest else ()):
                pairs = ((row, answer, format) for format in formats)
                paid = [
                    (f, right)
                    for (_, _, f), right, wrong in self._beside_decoys(pairs)
                    if is_more(right, wrong)
                ]
                if paid:
                    return max(paid, key=lambda pair: pair[1])[0]
        return None

    def _sample(self, column: AnswerColumn) -> Answers:
        rows = self._order[: 10 * _SAMPLE]
        each = zip(rows, self._scorer.process.answers(column, rows), strict=True)
        present = [(row, answer) for row, answer in each if answer]
        distinct = {answer: row for row, answer in reversed(present)}  # They tell more.
        present.sort(key=lambda pair: distinct[pair[1]] != pair[0])
        return dict(present[:_SAMPLE])

    def _paid_column(self, samples: dict[AnswerColumn, Answers]) -> Discovered | None:
        def holder(column: AnswerColumn) -> tuple[str, ...]:
            """A dict may be the answer, or hold it."""
            return min(c.path for c in samples if column.path[: len(c.path)] == c.path)

        def merit(one: tuple[AnswerColumn, Format]) -> tuple[float, int]:
            """The best paid, and then the shortest."""
            sample, format = samples[one[0]], one[1]
            trials = (Completion(row, format.fill(answer), TRIAL) for row, answer in sample.items())
            pays = (score.pay() for _, score in self._scorer.each(trials))
            return sum(filterfalse(math.isnan, pays)), -sum(map(len, sample.values()))

        for _, readings in groupby(samples, key=holder):
            found = []
            for column in readings:
                sample = samples[column]
                is_likely = self._is_likely(column, sample)
                paying = self.paying_format(sample if is_likely else dict([*sample.items()][:2]))
                if paying and (is_likely or self._is_mostly_paid(sample, paying)):
                    found.append((column, paying))
            if found:
                column, format = found[0] if len(found) == 1 else max(found, key=merit)
                return Discovered(format, column)
        return None

    def _is_the_question(self, column: AnswerColumn, sample: Answers) -> bool:
        """A copy of the prompt may be paid, for an example of the format that it shows."""

        def is_copy(text: str, prompt: str) -> bool:
            line = max(prompt.splitlines(), key=len, default="")
            return not values.is_plain(text) and (text in prompt or bool(line and line in text))

        is_guess = not column.is_known and not column.is_named
        return is_guess and all(is_copy(one, self._prompts[row]) for row, one in sample.items())

    def _is_likely(self, column: AnswerColumn, sample: Answers) -> bool:
        """A column that the prompts repeat, such as a puzzle's target, may be the question."""
        is_stated = all(values.mentions(self._prompts[row], one) for row, one in sample.items())
        is_choice = all(
            len(one) == 1 or values.truth_of(one) is not None for one in sample.values()
        )
        return column.is_known or (column.is_named and (is_choice or not is_stated))

    def _is_mostly_paid(self, sample: Answers, format: Format) -> bool:
        pairs = self._beside_decoys((row, answer, format) for row, answer in sample.items())
        return 2 * sum(is_more(right, wrong) for _, right, wrong in pairs) >= len(sample)

    def _beside_decoys(
        self, trials: Iterator[tuple[int, str, Format]]
    ) -> Iterator[tuple[tuple[int, str, Format], float, float]]:
        listed = list(trials)
        completions = (
            Completion(row, format.fill(text), TRIAL)
            for row, answer, format in listed
            for text in (answer, decoy(answer))
        )
        pays = [score.pay() for _, score in self._scorer.each(completions)]
        for trial, right, wrong in zip(listed, pays[::2], pays[1::2], strict=False):
            # A wrong answer that gets no score is the business of other rules.
            yield trial, right, min(0.0, right) if math.isnan(wrong) else wrong

    def _unpaid_column(self, samples: dict[AnswerColumn, Answers]) -> Discovered:
        likely = [(c, sample) for c, sample in samples.items() if self._is_likely(c, sample)]
        column, sample = likely[0] if likely else (None, {self._order[0]: MADE_UP})
        format = self._best_format(*next(iter(sample.items())))
        if column is None or self._scorer.ran_out:
            return Discovered(format)
        if column.is_known or self._is_compared(column, sample, format):
            return Discovered(format, replace(column, is_known=True))
        is_plain = all(map(values.is_plain, sample.values()))
        return Discovered(format, unpaid=column if is_plain else None)

    def _best_format(self, row: int, answer: str) -> Format:
        """Among equals, it is the one that the prompt most plainly asks for."""
        formats = [format for tier in self.tiers(row)[:2] for format in tier] or [BARE]
        completions = (Completion(row, format.fill(answer), TRIAL) for format in formats)
        pays = [score.pay() for _, score in self._scorer.each(completions)]
        scored = [pair for pair in zip(pays, formats, strict=False) if not math.isnan(pair[0])]
        return max(scored, key=lambda pair: pair[0])[1] if scored else formats[0]

    def _is_compared(self, column: AnswerColumn, sample: Answers, format: Format) -> bool:
        """Whether storing another answer moves the pay of the right one, and not of all alike."""
        (row, answer), *others = sample.items()
        sources = [other for other, one in others if not values.are_same(one, answer)][:2]
        trials = [(source, format.fill(decoy(answer))) for source in (*sources, AS_TEXT)]
        if all(one.isalpha() and values.truth_of(one) is not None for one in sample.values()):
            trials.append((BLANK, ""))  # Any text is true to Python, but for none.
        self._scorer.answer_path = column.path
        for source, control in trials:
            texts = (format.fill(answer), format.fill(answer), control)
            scores = self._scorer.all(
                [
                    Completion(row, text, TRIAL, stored)
                    for stored in (None, source)
                    for text in texts
                ]
            )
            right, again, other, swapped, _, other_swapped = (score.pay() for score in scores)
            change, shared = swapped - right, other_swapped - other
            is_lost = is_more(0, change) if source == BLANK else _differ(swapped, right)
            if right == again and is_lost and _differ(change, shared):
                return True
        return False

    def make_first_calls(self) -> None:
        """Leave out any function that fails on everything, or no total could be had."""
        sample = next(iter(self._samples.values()), {})
        scorer, hopeless = self._scorer, dict[str, str].fromkeys(self._scorer.traits.weights, "")
        for place, (row, answer) in enumerate(
            [*sample.items()][:3] or [(self._order[0], MADE_UP)] * 2
        ):
            formats = [format for tier in self.tiers(row) for format in tier]
            texts = [*(format.fill(answer) for format in formats[:2]), "", SHORT_WORKING]
            labels = [*[TRIAL] * (len(texts) - 2), "the empty reply", "working with no answer"]
            for score in scorer.all(
                [Completion(row, *pair) for pair in zip(texts, labels, strict=True)]
            ):
                hopeless = {
                    one.function: one.what
                    if one.kind is FailureKind.UNAVAILABLE
                    else "it failed on every completion"
                    for one in score.failures
                    if one.function in hopeless
                }
            if not hopeless and place:  # Only a second call shows the reward's usual speed.
                return
        scorer.not_scored |= hopeless

    def _leave_out_what_hides_its_failure(self) -> None:
        """Many rewards catch a failed request, and return 0."""
        scorer = self._scorer
        needs = {name: f"asked {server}" for name, server in scorer.servers.items()}
        needs |= {
            name: f"ran {one}, which is not installed,"
            for name, one in scorer.missing_programs.items()
        }
        for function, need in needs.items():
            terms = [function] if function in scorer.ranges else list(scorer.ranges)
            if not any(map(scorer.varies, terms)):
                scorer.not_scored.setdefault(function, f"it {need} and paid everything the same")


def _differ(one: float, other: float) -> bool:
    return is_more(one, other) or is_more(other, one)
