"""Scores completions through an adapter, and finds which of them made a call fail."""

import signal
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle, islice

from rlvet.adapters.text import columns
from rlvet.adapters.text.base import Terms, TextAdapter, UnusableScore
from rlvet.adapters.text.outside import Watch
from rlvet.core.errors import describe_error, user_frames
from rlvet.core.rows import Row
from rlvet.core.text import BLANK, Completion, Failure, FailureKind, Score, Thread

GROUP = 8  # TRL's default number of completions for a prompt.
_THREADS = 8


@dataclass(frozen=True)
class Request:
    completions: Sequence[Completion]
    left_out: Collection[str] = ()  # Functions.
    thread: Thread = Thread.TRAINERS
    fills_group: bool = False  # Repeat the completions until there are as many as in a group.
    answer_path: tuple[str, ...] = ()  # For `Completion.answer_from`.
    filler: str | None = None  # Fills a lone completion's group, or a slow one would seem slower.


@dataclass
class Reply:
    scores: list[Score]
    servers: dict[str, str] = field(default_factory=dict)  # By the function that reached for one.
    missing_programs: dict[str, str] = field(default_factory=dict)  # Likewise.


class Scoring:
    def __init__(self, adapter: TextAdapter, on_call: Callable[[int], None]) -> None:
        """`on_call` is told of each call, with the number of steps that it takes."""
        self.adapter, self._on_call, self._watch = adapter, on_call, Watch()

    def score(self, request: Request) -> Reply:
        if not self.adapter.convention.uses_threads or request.thread is Thread.MAIN:
            return self._score(request)
        future = self._threads.submit(self._score, request)
        # The supervisor's request for a stack should reach the thread that hangs.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        try:
            return future.result()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(_THREADS + 1, "reward")

    def _score(self, request: Request) -> Reply:
        reply, ran_code = Reply([]), False
        self.adapter.start_batch()
        results: list[list[Terms | Failure]] = []
        for function in (name for name in self.adapter.weights if name not in request.left_out):
            self._watch.reset()
            results.append(self._results(function, request, counts=not results))
            ran_code |= self._watch.ran_code
            if self._watch.server:
                reply.servers[function] = self._watch.server
            if self._watch.missing_program:
                reply.missing_programs[function] = self._watch.missing_program
        for place in range(len(request.completions)):
            terms, failures = Terms(), tuple[Failure, ...]()
            for column in results:
                if isinstance(result := column[place], Failure):
                    failures += (result,)
                else:
                    terms |= result
            reply.scores.append(Score(terms, failures, ran_code))
        return reply

    def _results(self, function: str, request: Request, *, counts: bool) -> list[Terms | Failure]:
        completions = list(request.completions)

        def together(batch: list[Completion], least: int = 1) -> Sequence[Terms | Failure]:
            is_lone = len(completions) == 1 and request.filler is not None
            rest = [batch[0]._replace(text=request.filler or "")] if is_lone else batch
            filled = [*batch, *islice(cycle(rest), max(0, least - len(batch)))]
            self._on_call(len(filled) * counts)
            return self._call(function, filled, request.answer_path)[: len(batch)]

        if not self.adapter.convention.takes_batches:
            each = self._threads.map if request.thread is Thread.SEVERAL else map
            return list(each(lambda one: together([one])[0], completions))
        least = GROUP if request.fills_group else 2  # TRL allows no smaller group.
        results = list(together(completions, least))
        failure = results[0]
        is_final = not isinstance(failure, Failure) or failure.kind is FailureKind.UNAVAILABLE
        if is_final or len(completions) == 1:
            return results
        assert isinstance(failure, Failure)
        alone = [together([one], least)[0] for one in completions]
        if any(isinstance(result, Failure) for result in alone):
            return alone
        return [replace(failure, needs_batch=True)] * len(completions)

    def _call(
        self, function: str, batch: list[Completion], answer_path: tuple[str, ...]
    ) -> Sequence[Terms | Failure]:
        rows = [self._row_for(one, answer_path) for one in batch]
        try:
            return self.adapter.call(function, rows, [one.text for one in batch])
        except UnusableScore as problem:
            failure = Failure(FailureKind.UNUSABLE, function, str(problem), problem.cause)
        except (Exception, SystemExit) as error:
            if reason := self._watch.why_unavailable(error):
                failure = Failure(FailureKind.UNAVAILABLE, function, reason)
            else:
                frames, what = user_frames(error), f"raised {describe_error(error)}"
                cause = (
                    f"{type(error).__name__} {frames[-1].partition(' in ')[0] if frames else ''}"
                )
                failure = Failure(FailureKind.RAISED, function, what, cause, frames)
        return [failure] * len(batch)

    def _row_for(self, completion: Completion, answer_path: tuple[str, ...]) -> Row:
        row = self.adapter.rows[completion.row]
        if (source := completion.answer_from) is None:
            return row
        for path in filter(None, (answer_path, *columns.answer_paths(row))):
            if source >= 0:
                row = columns.with_cell(row, path, columns.cell_at(self.adapter.rows[source], path))
            elif not isinstance(cell := columns.cell_at(row, path), dict):
                row = columns.with_cell(row, path, "" if source == BLANK else str(cell))
        return row
