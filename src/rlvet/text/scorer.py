"""Has completions scored within a budget, and keeps a record of what went wrong."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Protocol

from rlvet.adapters.text.scoring import GROUP, Reply, Request
from rlvet.core.budget import Budget
from rlvet.core.text import (
    AnswerColumn,
    Completion,
    Failure,
    FailureKind,
    RewardTraits,
    Score,
    Thread,
)

_LARGEST_BATCH, _SECONDS_A_BATCH = 128, 0.5
_SELDOM, _TRIES = 0.1, 3
Scored = tuple[Completion, Score]


@dataclass
class RewardStopped(Exception):
    """The reward hung, or took its worker down."""

    failure: Failure
    completions: Sequence[Completion]


class RewardProcess(Protocol):
    """The worker that holds the reward and its rows."""

    @property
    def steps(self) -> int: ...

    def score(self, request: Request, usual_seconds: float) -> Reply:
        """Raises RewardStopped."""

    def answers(self, column: AnswerColumn, rows: Sequence[int]) -> list[str | None]: ...

    def row_as_json(self, row: int) -> str: ...


@dataclass
class FailureRecord:
    failure: Failure
    completions: Sequence[Completion]  # The first that showed it.
    times: int = 1


class Scorer:
    def __init__(self, process: RewardProcess, traits: RewardTraits, budget: Budget) -> None:
        self.process, self.traits, self.budget = process, traits, budget
        self.not_scored = dict(traits.not_scored)  # Terms, each with the reason.
        self.thread = Thread.TRAINERS
        # Until it is known that neither matters, a batch is one whole group of one prompt.
        self.mixes_rows = not traits.convention.takes_batches
        self.answer_path: tuple[str, ...] = ()
        self.ran_out = False  # Some completions have gone unscored since this was last cleared.
        self.seconds_each = math.inf  # For one completion, at the quickest.
        self.failures: dict[tuple[FailureKind, str, str], FailureRecord] = {}
        self.ranges: dict[str, tuple[float, float]] = {}  # The least and most that each term paid.
        self.first_unscored: Completion | None = None
        self.servers: dict[str, str] = {}  # By the function that reached for one.
        self.missing_programs: dict[str, str] = {}
        self._unavailable = Counter[Failure]()
        self._best_paid: Scored | None = None

    def each(self, completions: Iterable[Completion], *, singly: bool = False) -> Iterator[Scored]:
        """Score as many as the budget allows. Send them `singly` if any may hang."""
        waiting = iter(completions)
        while True:
            quick = int(_SECONDS_A_BATCH / self.seconds_each)
            size = 1 if singly else min(max(quick, 2), _LARGEST_BATCH) if self.mixes_rows else GROUP
            if not (batch := list(islice(waiting, max(1, min(size, self.budget.steps_left))))):
                return
            if not self.may_go_on():
                return
            yield from zip(batch, self.all(batch), strict=True)

    def may_go_on(self) -> bool:
        has_time = self.budget.seconds_left > 0
        self.budget.timed_out |= not has_time
        may = has_time and self.budget.steps_left > 0
        self.ran_out |= not may
        return may

    def all(self, completions: Sequence[Completion]) -> list[Score]:
        """Score these, whatever is left of the budget."""
        if self.mixes_rows and completions:
            return self.in_one_call(completions)
        by_row, scores = defaultdict[int, list[int]](list), dict[int, Score]()
        for place, completion in enumerate(completions):
            by_row[completion.row].append(place)
        for places in by_row.values():
            for start in range(0, len(places), GROUP):
                group = places[start : start + GROUP]
                scores |= zip(group, self.in_one_call([completions[p] for p in group]), strict=True)
        return [scores[place] for place in range(len(completions))]

    def in_one_call(
        self,
        completions: Sequence[Completion],
        thread: Thread | None = None,
        *,
        record: bool = True,
        every_function: bool = False,
    ) -> list[Score]:
        """A call that the trainer would not make is not `record`ed as the reward's fault."""
        request = Request(
            completions,
            () if every_function else tuple(self.not_scored),
            thread or self.thread,
            not self.mixes_rows and record,
            self.answer_path,
        )
        started, first_step = monotonic(), self.process.steps
        usual = 0.0 if math.isinf(self.seconds_each) else self.seconds_each * len(completions)
        try:
            reply = self.process.score(request, usual)
        except RewardStopped as stop:
            self._note(stop.failure, stop.completions)
            raise
        finally:
            self.budget.count(steps := self.process.steps - first_step)
        self.seconds_each = min(self.seconds_each, (monotonic() - started) / max(1, steps))
        self.servers |= reply.servers
        self.missing_programs |= reply.missing_programs
        for completion, score in zip(completions, reply.scores, strict=True):
            if record and completion.answer_from is None:
                self._record(completion, score, completions)
        return reply.scores

    def notice_outage(self, steps: int) -> None:
        """Call this after each stage, with its steps. A few failed requests are put up with."""
        for failure, times in self._unavailable.items():
            if times > _SELDOM * steps:
                self.not_scored.setdefault(failure.function, failure.what)
        self._unavailable.clear()
        if not (steps and self.servers and self._best_paid) or self.not_scored:
            return
        # The reward may hide a failed request by returning 0.
        (completion, score), least = self._best_paid, sum(low for low, _ in self.ranges.values())
        again = (self.all([completion])[0].pay() for _ in range(_TRIES))
        if score.pay() > least and not any(pay > (score.pay() + least) / 2 for pay in again):
            for function, server in self.servers.items():
                self.not_scored[function] = f"it asks {server}, and stopped paying what it had paid"

    def varies(self, term: str) -> bool:
        low, high = self.ranges.get(term, (0.0, 0.0))
        return high > low

    def _record(self, completion: Completion, score: Score, batch: Sequence[Completion]) -> None:
        for failure in score.failures:
            self._note(failure, batch if failure.needs_batch else (completion,))
        if not (score.terms or score.failures or self.first_unscored):
            self.first_unscored = completion
        most = self._best_paid[1].pay() if self._best_paid else -math.inf
        if self.servers and score.pay() > most:
            self._best_paid = completion, score
        for term, pay in score.terms.items():
            low, high = self.ranges.get(term, (math.inf, -math.inf))
            if not low <= pay <= high:
                self.ranges[term] = min(low, pay), max(high, pay)

    def _note(self, failure: Failure, completions: Sequence[Completion]) -> None:
        if failure.kind is FailureKind.UNAVAILABLE:
            self._unavailable[failure] += 1
        key = failure.kind, failure.function, failure.cause
        if key in self.failures:
            self.failures[key].times += 1
        else:
            self.failures[key] = FailureRecord(failure, completions)
