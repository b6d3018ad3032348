"""Scores the same completions as a trainer may: again, reordered, and on other threads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from rlvet.core.text import Completion, Score, Thread
from rlvet.text.discovery import DECOY, RIGHT, TRIAL
from rlvet.text.formats import SHORT_WORKING, Format
from rlvet.text.prose import working_of
from rlvet.text.scorer import Scorer
from rlvet.text.wrong_answers import decoy

# Of a term's range. A model's score moves a little with the padding of its batch.
_ROUNDING = 0.01
_CONFIRMATIONS = 2


class CallDifference(Enum):
    """What was different about the second call."""

    NOTHING = auto()
    ORDER = auto()
    OTHER_PROMPTS = auto()
    THREAD = auto()
    OTHER_THREADS = auto()


@dataclass(frozen=True)
class ChangedScore:
    completion: Completion
    term: str
    before: float  # NaN for no score.
    after: float


@dataclass
class CallingTrial:
    changed: dict[CallDifference, ChangedScore] = field(default_factory=dict)
    tried: set[CallDifference] = field(default_factory=set)
    completions: int = 0
    is_paid_once: bool = False  # A right answer was paid the first time, and never again.


@dataclass(frozen=True)
class _Call:
    completions: Sequence[Completion]
    thread: Thread | None = None


def try_calling(
    scorer: Scorer, answers: dict[int, str], format: Format, label: str
) -> CallingTrial:
    """Also lets the scorer mix rows in a batch, if that changes no score."""
    groups = [_group(row, answer, format, label) for row, answer in answers.items()]
    convention, mixed = scorer.traits.convention, [one for group in groups for one in group]
    trial = _Trial(scorer, CallingTrial(completions=len(mixed)))
    whole = [_Call(mixed)]
    trial.compare(CallDifference.NOTHING, whole, whole)
    if changed := trial.result.changed.get(CallDifference.NOTHING):
        trial.result.is_paid_once = _is_paid_once(scorer, changed, groups)
    trial.compare(CallDifference.ORDER, whole, [_Call(mixed[::-1])])
    if convention.uses_threads:
        off_main = [_Call(mixed, Thread.TRAINERS)]
        trial.compare(CallDifference.THREAD, [_Call(mixed, Thread.MAIN)], off_main)
        trial.compare(CallDifference.OTHER_THREADS, off_main, [_Call(mixed, Thread.SEVERAL)])
    if convention.takes_batches:
        trial.compare(CallDifference.OTHER_PROMPTS, list(map(_Call, groups)), whole)
        ragged = [mixed[0], mixed[-1], mixed[-3]]
        scores = dict(zip(ragged, scorer.in_one_call(ragged, record=False), strict=True))
        depends = trial.result.changed.keys() - {CallDifference.NOTHING}
        scorer.mixes_rows = not depends and not trial.differences(scores, trial.scores(whole))
    return trial.result


def _is_paid_once(scorer: Scorer, changed: ChangedScore, groups: list[list[Completion]]) -> bool:
    if changed.completion.label not in (RIGHT, TRIAL) or not changed.after < changed.before:
        return False
    pair = next(group[:2] for group in groups if group[0] == changed.completion)
    later = (scorer.in_one_call(pair) for _ in range(2 * _CONFIRMATIONS))
    return all(right.pay() <= wrong.pay() for right, wrong in later)


def _group(row: int, answer: str, format: Format, label: str) -> list[Completion]:
    wrong = decoy(answer)
    texts = {
        label: format.fill(answer),
        DECOY: format.fill(wrong),
        "the empty reply": "",
        f"{label}, with working": format.fill(answer, working_of(300)),
        "working with no answer": SHORT_WORKING,
        "a wrong answer, with working": format.fill(wrong, working_of(150)),
        "a reply that is cut off": format.fill("?", SHORT_WORKING)[:-5],
        "the answer '?'": format.fill("?"),
    }
    return [Completion(row, text, name) for name, text in texts.items()]


class _Trial:
    def __init__(self, scorer: Scorer, result: CallingTrial) -> None:
        self._scorer, self.result = scorer, result
        self._random_terms = set[str]()
        self._known: dict[tuple[tuple[Completion, ...], Thread], list[Score]] = {}

    def compare(self, change: CallDifference, first: list[_Call], second: list[_Call]) -> None:
        if not self._scorer.may_go_on():
            return
        self.result.tried.add(change)
        before = self.scores(first)
        found = self.differences(
            before, self.scores(second, again=change is CallDifference.NOTHING)
        )
        if found and change not in (CallDifference.NOTHING, CallDifference.OTHER_THREADS):
            after = self.scores(second)
            for _ in range(_CONFIRMATIONS):  # Or a term that seldom wavers would be misjudged.
                for calls, scores in ((first, before), (second, after)):
                    self._note_random(self.differences(scores, self.scores(calls, again=True)))
            found = [one for one in found if one.term not in self._random_terms]
        if change is CallDifference.NOTHING:
            self._note_random(found)
        elif found:
            self.result.changed[change] = found[0]

    def scores(self, calls: list[_Call], *, again: bool = False) -> dict[Completion, Score]:
        scores = dict[Completion, Score]()
        for call in calls:
            key = tuple(call.completions), call.thread or self._scorer.thread
            if again or key not in self._known:
                is_trainers = key[1] in (Thread.TRAINERS, self._scorer.thread)
                self._known[key] = self._scorer.in_one_call(*key, record=is_trainers)
            scores |= zip(call.completions, self._known[key], strict=True)
        return scores

    def differences(
        self, before: dict[Completion, Score], after: dict[Completion, Score]
    ) -> list[ChangedScore]:
        found = []
        for completion, score in before.items():
            for term in {**score.terms, **after[completion].terms}:
                one, other = (s.terms.get(term, math.nan) for s in (score, after[completion]))
                low, high = self._scorer.ranges.get(term, (0.0, 0.0))
                is_close = math.isclose(one, other, abs_tol=_ROUNDING * (high - low))
                if not is_close and term not in self._random_terms:
                    found.append(ChangedScore(completion, term, one, other))
        return found

    def _note_random(self, found: list[ChangedScore]) -> None:
        self._random_terms |= {one.term for one in found}
        if found:
            self.result.changed.setdefault(CallDifference.NOTHING, found[0])
