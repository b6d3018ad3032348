"""Has a worker train on a probe, and learns which spaces and methods the trainer has."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from rlvet.commands.meeting import could_not_start
from rlvet.commands.probe.ladder import Standing
from rlvet.commands.probe.request import Request
from rlvet.commands.probe.tasks import Failure, Load, Trained, Training
from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.settings import Limits
from rlvet.probes.judging import LEAST_STEPS
from rlvet.probes.probe import Run
from rlvet.probes.world import Dialect, Setup
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died, Overran

_DIALECTS = (Dialect(False, True), Dialect(True, True), Dialect(False, False), Dialect(True, False))
_GRACE = 2.0
_LEAST_SECONDS = 5.0  # What is left for training however long the imports took.


class OutOfTime(Exception):
    """The message, if any, says what the trainer was doing then."""


@dataclass
class Lost(Exception):
    """the trainer hung, or took its process down."""

    failure: Failure
    hung: bool = False


class TooFewSteps(Exception):
    """The first training may have failed because it was shorter than one rollout."""


class Coach:
    def __init__(self, request: Request, on_tick: Callable[[], None]) -> None:
        self._request = request
        self._limits = Limits.of(request.step_timeout, request.time, None)
        self._limits = replace(self._limits, start_timeout=max(60.0, 2 * request.step_timeout))
        self.crew = Crew(request.subject, self._limits, on_tick)
        self.deadline = monotonic() + request.time
        self.dialect: Dialect | None = None
        self.latest: Trained | None = None
        self._is_used = False  # The worker has trained before.

    def load(self) -> None:
        try:
            self.crew.worker.run(Load())
        except Died as death:
            error = could_not_start(self._request.subject, death)
            raise UsageError(str(error).replace("raise --time", "raise --step-timeout")) from None
        self.deadline = max(self.deadline, monotonic() + min(self._request.time, _LEAST_SECONDS))

    def train(self, standing: Standing, steps: int) -> Run | Failure | None:
        """Return None if the agent lacks a method that the probe needs."""
        started, probe = monotonic(), standing.probe
        expected = standing.seconds * steps / standing.runs[-1].steps if standing.runs else 0.0
        if started + expected / 2 > self.deadline:
            raise OutOfTime
        name = f"{self._request.seed}/{probe.name}"
        problem_seed = zlib.crc32(f"{name}/{steps}".encode()) // 4
        seed = zlib.crc32(name.encode()) // 4 if probe.one_seed else problem_seed
        side = -1 if len(standing.runs) % 2 else 1
        recurrent = self.latest is not None and self.latest.recurrent

        def attempt(dialect: Dialect) -> Trained | Failure:
            spoken = replace(dialect, box_actions=dialect.box_actions or probe.box_actions)
            setup = Setup(spoken, problem_seed, side, recurrent)
            return self._run(
                Training(probe.name, setup, self._request.gamma, steps, seed), expected
            )

        result = attempt(self.dialect) if self.dialect else self._find_dialect(attempt, steps)
        if isinstance(result, Failure):
            return result
        self.latest, standing.seconds = result, monotonic() - started
        if result.readings is None:
            return None
        return Run(steps, result.taken, seed, result.environments, result.readings)

    def _find_dialect(
        self, attempt: Callable[[Dialect], Trained | Failure], steps: int
    ) -> Trained | Failure:
        failures: dict[Dialect, Failure] = {}
        for dialect in _DIALECTS:
            try:
                result = attempt(dialect)
            except Lost as lost:
                raise self._unusable({dialect: lost.failure}) from None
            if isinstance(result, Trained):
                self.dialect = dialect
                return result
            failures[dialect] = result
        for dialect, failure in failures.items():
            if failure.not_finite:
                self.dialect = dialect
                return failure
        may_grow = steps < min(LEAST_STEPS, self._request.most_steps)
        if may_grow and all(failure.early for failure in failures.values()):
            raise TooFewSteps
        raise self._unusable(failures)

    def _unusable(self, failures: dict[Dialect, Failure]) -> UsageError:
        lines = [f"Could not train {self._request.subject.target.text}."]
        # The attempts with Discrete observations are a long shot, and seldom show the cause.
        shown = list(failures.items())[:2]
        for dialect, failure in shown[: len({failure.what for _, failure in shown})]:
            lines.append(f"With {dialect}: {failure.what}.")
            lines += [f"  at {frame}" for frame in failure.frames[-3:]]
        lines += [f"  printed: {line}" for line in self.crew.output.splitlines()[-3:]]
        return UsageError("\n".join(lines))

    def _run(self, training: Training, expected: float) -> Trained | Failure:
        # A trainer may collect everything and then fit it, so its silences grow with the steps.
        patience = max(self._request.step_timeout, 4 * expected)
        allowed = min(patience, max(0.0, self.deadline - monotonic()) + _GRACE)
        limits = replace(self._limits, step_timeout=allowed)
        is_used, self._is_used = self._is_used, True
        try:
            return self.crew.worker.run(training, limits=limits, give_up_at=self.deadline)
        except Overran:
            raise OutOfTime from None
        except Died as death:
            frames, self._is_used = death.fault.frames, False
            if death.fault.kind is FaultKind.OUT_OF_MEMORY and is_used:
                return self._run(training, expected)  # Earlier trainings may have filled it.
            if death.fault.kind is not FaultKind.HUNG:
                what = death.fault.message.removeprefix(death.call.label).rstrip(".")
                raise Lost(Failure(f"the trainer{what}", frames)) from None
            what = f"the trainer neither stepped nor returned for {allowed:.0f} s"
            if allowed < patience and self.dialect:
                place = f", at {frames[-1]}" if frames else ""
                raise OutOfTime(f"It may have hung: {what}{place}.") from None
            limit = "--time" if allowed < patience else "--step-timeout"
            what += f", so it has hung, or needs a longer {limit}"
            raise Lost(Failure(what, frames), hung=True) from None
