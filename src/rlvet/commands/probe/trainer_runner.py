"""Has a worker train on a probe, and learns which spaces and methods the trainer has."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from rlvet.commands.deaths import could_not_start
from rlvet.commands.probe.options import ProbeOptions
from rlvet.commands.probe.schedule import ProbeState
from rlvet.commands.probe.tasks import LoadTrainer, TrainingFailure, TrainingResult, TrainOnce
from rlvet.core.budget import Budget
from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.options import Limits
from rlvet.probes.environment import ProblemSetup, SpaceKinds
from rlvet.probes.judging import LEAST_STEPS
from rlvet.probes.probe import TrainingRun
from rlvet.runtime.death import TaskOverran, WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker

_SPACE_KINDS = (
    SpaceKinds(False, True),
    SpaceKinds(True, True),
    SpaceKinds(False, False),
    SpaceKinds(True, False),
)
_ADVICE = {FaultKind.HUNG: "If it needs longer, raise --step-timeout."}
_GRACE = 2.0
_LEAST_SECONDS = 5.0  # What is left for training however long the imports took.


@dataclass
class TrainerLost(Exception):
    """The trainer hung, or took its process down."""

    failure: TrainingFailure
    hung: bool = False


class TooFewSteps(Exception):
    """The first training may have failed because it was shorter than one rollout."""


class TrainerRunner:
    def __init__(self, options: ProbeOptions, on_tick: Callable[[], None]) -> None:
        self._options = options
        self._limits = Limits.of(options.step_timeout, options.time, None)
        self._limits = replace(self._limits, start_timeout=max(60.0, 2 * options.step_timeout))
        self.worker = RestartingWorker(options.target, self._limits, on_tick)
        self._budget = Budget(deadline=monotonic() + options.time)
        self.space_kinds: SpaceKinds | None = None
        self.latest: TrainingResult | None = None
        self._is_used = False  # The worker has trained before.

    def load(self) -> None:
        try:
            self.worker.run(LoadTrainer())
        except WorkerDied as death:
            raise could_not_start(self._options.target, death, _ADVICE) from None
        self._budget.leave_at_least(min(self._options.time, _LEAST_SECONDS))

    def train(self, state: ProbeState, steps: int) -> TrainingRun | TrainingFailure | None:
        """Return None if the agent lacks a method that the probe needs."""
        started, probe = monotonic(), state.probe
        expected = state.seconds * steps / state.runs[-1].steps if state.runs else 0.0
        if expected / 2 > self._budget.seconds_left:
            raise self._budget.out_of_time()
        name = f"{self._options.seed}/{probe.name}"
        problem_seed = zlib.crc32(f"{name}/{steps}".encode()) // 4
        seed = zlib.crc32(name.encode()) // 4 if probe.one_seed else problem_seed
        side = -1 if len(state.runs) % 2 else 1
        recurrent = self.latest is not None and self.latest.recurrent

        def attempt(space_kinds: SpaceKinds) -> TrainingResult | TrainingFailure:
            kinds = replace(space_kinds, box_actions=space_kinds.box_actions or probe.box_actions)
            setup = ProblemSetup(kinds, problem_seed, side, recurrent)
            return self._run(
                TrainOnce(probe.name, setup, self._options.gamma, steps, seed), expected
            )

        result = (
            attempt(self.space_kinds)
            if self.space_kinds
            else self._find_space_kinds(attempt, steps)
        )
        if isinstance(result, TrainingFailure):
            return result
        self.latest, state.seconds = result, monotonic() - started
        if result.readings is None:
            return None
        return TrainingRun(steps, result.taken, seed, result.environments, result.readings)

    def _find_space_kinds(
        self, attempt: Callable[[SpaceKinds], TrainingResult | TrainingFailure], steps: int
    ) -> TrainingResult | TrainingFailure:
        failures: dict[SpaceKinds, TrainingFailure] = {}
        for space_kinds in _SPACE_KINDS:
            try:
                result = attempt(space_kinds)
            except TrainerLost as lost:
                raise self._unusable({space_kinds: lost.failure}) from None
            if isinstance(result, TrainingResult):
                self.space_kinds = space_kinds
                return result
            failures[space_kinds] = result
        for space_kinds, failure in failures.items():
            if failure.not_finite:
                self.space_kinds = space_kinds
                return failure
        may_grow = steps < min(LEAST_STEPS, self._options.most_steps)
        if may_grow and all(failure.early for failure in failures.values()):
            raise TooFewSteps
        raise self._unusable(failures)

    def _unusable(self, failures: dict[SpaceKinds, TrainingFailure]) -> UsageError:
        lines = [f"Could not train {self._options.target.source.text}."]
        # The attempts with Discrete observations are a long shot, and seldom show the cause.
        shown = list(failures.items())[:2]
        for space_kinds, failure in shown[: len({failure.what for _, failure in shown})]:
            lines.append(f"With {space_kinds}: {failure.what}.")
            lines += [f"  at {frame}" for frame in failure.frames[-3:]]
        lines += [f"  printed: {line}" for line in self.worker.output.splitlines()[-3:]]
        return UsageError("\n".join(lines))

    def _run(self, training: TrainOnce, expected: float) -> TrainingResult | TrainingFailure:
        # A trainer may collect everything and then fit it, so its silences grow with the steps.
        patience = max(self._options.step_timeout, 4 * expected)
        allowed = min(patience, max(0.0, self._budget.seconds_left) + _GRACE)
        limits = replace(self._limits, step_timeout=allowed)
        is_used, self._is_used = self._is_used, True
        try:
            return self.worker.run(training, limits=limits, give_up_at=self._budget.deadline)
        except TaskOverran:
            raise self._budget.out_of_time() from None
        except WorkerDied as death:
            frames, self._is_used = death.fault.frames, False
            if death.fault.kind is FaultKind.OUT_OF_MEMORY and is_used:
                return self._run(training, expected)  # Earlier trainings may have filled it.
            if death.fault.kind is not FaultKind.HUNG:
                raise TrainerLost(TrainingFailure(f"the trainer {death.what}", frames)) from None
            what = f"the trainer neither stepped nor returned for {allowed:.0f} s"
            if allowed < patience and self.space_kinds:
                place = f", at {frames[-1]}" if frames else ""
                raise self._budget.out_of_time(f"It may have hung: {what}{place}.") from None
            limit = "--time" if allowed < patience else "--step-timeout"
            what += f", so it has hung, or needs a longer {limit}"
            raise TrainerLost(TrainingFailure(what, frames), hung=True) from None
