"""Keeps a worker with the reward in it, and finds the completion that hung or killed one."""

from collections.abc import Sequence
from dataclasses import replace
from time import monotonic

from rlvet.adapters.text.scoring import Reply, Request
from rlvet.commands.deaths import could_not_start
from rlvet.commands.text.tasks import Describe, Load, ReadAnswers, RowAsJson, ScoreCompletions
from rlvet.core.episode import FaultKind
from rlvet.core.options import Limits
from rlvet.core.secrets import note_secrets
from rlvet.core.target import Target
from rlvet.core.text import AnswerColumn, Failure, FailureKind, RewardTraits
from rlvet.rollout.crash_log import UserCall
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Result, Task
from rlvet.text.scorer import RewardStopped

_PATIENCE = 4  # Times --step-timeout, as a grader may have a long timeout of its own.
_SHORTEST_TIMEOUT = 1.0
_MAKING_ROWS = 1 / 4  # Of --time.


class RewardWorker:
    def __init__(self, worker: RestartingWorker, target: Target, limits: Limits) -> None:
        self._worker, self._target, self._limits = worker, target, limits
        self.seconds_waited = 0.0  # For calls that outlasted --step-timeout.
        self._load = Load(_MAKING_ROWS * limits.time)
        self._is_first = True
        self._has_hung = False  # One hang is enough to wait out.
        self._harmless: Request | None = None  # One that has been answered.
        self._functions: list[str] = []

    @property
    def steps(self) -> int:
        return self._worker.steps

    def describe(self, rows: int | None = None) -> RewardTraits:
        """`rows` is how many to make, where the reward makes its own."""
        traits = self._run(Describe(replace(self._load, rows=rows)))
        note_secrets(self._target, traits.secrets)
        self._load = replace(self._load, rows=len(traits.prompts))
        self._functions = list(traits.weights)
        return traits

    def answers(self, column: AnswerColumn, rows: Sequence[int]) -> list[str | None]:
        return self._run(ReadAnswers(self._load, column, rows))

    def row_as_json(self, row: int) -> str:
        return self._run(RowAsJson(self._load, row))

    def score(self, request: Request, usual_seconds: float) -> Reply:
        completions, timeout = request.completions, self._limits.step_timeout
        is_alone, started = len(completions) == 1, monotonic()
        allowed = _PATIENCE * timeout if is_alone else timeout
        if self._has_hung:
            allowed = min(timeout, _SHORTEST_TIMEOUT)
        allowed = max(allowed, round(10 * usual_seconds))
        if self._harmless:
            request = replace(request, filler=self._harmless.completions[0].text)
        is_first, self._is_first = self._is_first, False
        try:
            task = ScoreCompletions(self._load, request, is_first)
            reply = self._worker.run(task, limits=replace(self._limits, step_timeout=allowed))
        except WorkerDied as death:
            if death.call is UserCall.IMPORT:
                raise could_not_start(self._target, death) from None
            self.seconds_waited += death.waited
            self._warm_up()
            if is_alone or self._has_hung:
                raise self._stopped(
                    death, request, is_certain=allowed >= _PATIENCE * timeout
                ) from None
            replies = [self.score(replace(request, completions=[one]), 0.0) for one in completions]
            if death.fault.kind is FaultKind.HUNG:  # It was only slow.
                return Reply([reply.scores[0] for reply in replies])
            raise self._stopped(death, request, is_certain=True) from None
        seconds = monotonic() - started
        if is_alone and not is_first and seconds > max(timeout, 10 * usual_seconds):
            self.seconds_waited += seconds
            failure = Failure(
                FailureKind.FATAL,
                self._function(()),
                f"took {seconds:.0f} s",
                "slow",
                is_certain=False,
            )
            raise RewardStopped(failure, completions)
        if not (self._harmless or reply.scores[0].failures):
            self._harmless = replace(request, completions=completions[:1])
        return reply

    def _warm_up(self) -> None:
        """Get a new worker's slow first call over with, so that the next is timed fairly."""
        self._is_first = self._harmless is None
        if self._harmless:
            self._run(ScoreCompletions(self._load, self._harmless, is_first=True))

    def _stopped(self, death: WorkerDied, request: Request, *, is_certain: bool) -> RewardStopped:
        is_hang = death.fault.kind is FaultKind.HUNG
        failure = Failure(
            FailureKind.FATAL,
            self._function(death.fault.frames),
            death.what,
            "" if is_hang else death.fault.kind.name,
            death.fault.frames,
            is_certain=is_certain or not is_hang,
        )
        self._has_hung |= is_hang
        return RewardStopped(failure, request.completions)

    def _function(self, frames: Sequence[str]) -> str:
        running = (name for name in self._functions for one in frames if f" in {name}" in one)
        return next(running, self._functions[0] if len(self._functions) == 1 else "")

    def _run(self, task: Task[Result]) -> Result:
        try:
            return self._worker.run(task)
        except WorkerDied as death:
            raise could_not_start(self._target, death) from None
