"""Keeps each probe's trainings and verdict, and says which training comes next."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rlvet.core.report import Status
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, TrainingRun, skipped, unsettled
from rlvet.probes.registry import PROBES


@dataclass
class ProbeState:
    probe: Probe
    runs: list[TrainingRun] = field(default_factory=list)
    verdict: ProbeVerdict | None = None
    closed: bool = False  # The verdict is final.
    seconds: float = 0.0  # Of the last training.

    def close(self, verdict: ProbeVerdict) -> None:
        self.verdict, self.closed = verdict, True

    def has(self, status: Status) -> bool:
        return self.verdict is not None and self.verdict.status is status


class ProbeSchedule:
    """Trains each undecided probe afresh with twice the steps, always the cheapest one next."""

    def __init__(self, wanted: Iterable[str], gamma: float, most_steps: int) -> None:
        self.states = {name: ProbeState(probe) for name, probe in PROBES.items()}
        self._wanted = [self.states[name] for name in wanted if name in PROBES]
        self._gamma, self._most_steps = gamma, most_steps
        self.first_steps = 1024

    def next(self) -> tuple[ProbeState, int] | None:
        needed: dict[str, ProbeState] = {}
        for state in self._wanted:
            self._gather(state, needed)
        ready = [(one, self._steps_for(one)) for one in needed.values() if self._may_start(one)]
        affordable = [(one, steps) for one, steps in ready if steps <= self._most_steps]
        # The first training shows which spaces the trainer takes, so it must be an ordinary one.
        return min(affordable, key=lambda pair: (pair[1], pair[0].probe.uniform), default=None)

    def record(self, state: ProbeState, run: TrainingRun) -> None:
        state.runs.append(run)
        for one in self.states.values():
            if one.runs and not one.closed:
                consulted = (*one.probe.consults, *one.probe.consults_in_doubt)
                others = {name: self.states[name].runs for name in consulted}
                one.verdict = one.probe.judge(ProbeRuns(one.runs, others, self._gamma))
                one.closed = not one.has(Status.INCONCLUSIVE)

    def verdict(self, name: str) -> ProbeVerdict | None:
        """Return what to report, or None if the probe never got its turn."""
        state = self.states[name]
        if not state.has(Status.PASSED) and not state.has(Status.SKIPPED):
            consulted = () if state.closed else state.probe.consults
            if cause := self._cause(state, *consulted):
                return skipped(f"It would only show what {cause.probe.name} found.")
            if state.verdict is None and state.probe.control:
                return self._awaiting(self.states[state.probe.control])
        return state.verdict

    def _awaiting(self, control: ProbeState) -> ProbeVerdict | None:
        if control.has(Status.PASSED):
            return None
        text = f"The control, {control.probe.name}, has not come right."
        if control.has(Status.FAILED):  # And is not itself reported.
            text += " Run that probe to see why."
        return unsettled(text)

    def _cause(self, state: ProbeState, *also: str) -> ProbeState | None:
        """Return a reported probe whose fault accounts for anything that this one could find."""
        names = (*state.probe.after, state.probe.control, *also)
        for earlier in (self.states[name] for name in names if name):
            if (deeper := self._cause(earlier)) and not earlier.has(Status.PASSED):
                return deeper
            if earlier.has(Status.FAILED) and earlier in self._wanted:
                return earlier
        return None

    def _gather(self, state: ProbeState, needed: dict[str, ProbeState]) -> None:
        probe = state.probe
        if state.closed or probe.name in needed:
            return
        if state in self._wanted and self._cause(state):
            return
        needed[probe.name] = state
        in_doubt = probe.consults_in_doubt if state.verdict and state.verdict.severity else ()
        for name in filter(None, (*probe.consults, *in_doubt, probe.control)):
            self._gather(self.states[name], needed)

    def _may_start(self, state: ProbeState) -> bool:
        control = state.probe.control
        return control is None or self.states[control].has(Status.PASSED)

    def _steps_for(self, state: ProbeState) -> int:
        if state.runs:
            last = state.runs[-1]
            steps = 2 * last.steps
            while steps < 1.5 * last.taken:  # It rounds up to whole rollouts.
                steps *= 2
            return steps
        control = state.probe.control
        needed = self.states[control].runs[-1].steps // 2 if control else 0
        return min(max(self.first_steps, needed), self._most_steps)
