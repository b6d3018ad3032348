"""Keeps each probe's trainings and verdict, and says which training comes next."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rlvet.core.report import Status
from rlvet.probes.probe import Case, Probe, Run, Verdict, skipped, unsettled
from rlvet.probes.registry import PROBES


@dataclass
class Standing:
    probe: Probe
    runs: list[Run] = field(default_factory=list)
    verdict: Verdict | None = None
    closed: bool = False  # The verdict is final.
    seconds: float = 0.0  # Of the last training.

    def close(self, verdict: Verdict) -> None:
        self.verdict, self.closed = verdict, True

    def has(self, status: Status) -> bool:
        return self.verdict is not None and self.verdict.status is status


class Ladder:
    """Trains each undecided probe afresh with twice the steps, always the cheapest one next."""

    def __init__(self, wanted: Iterable[str], gamma: float, most_steps: int) -> None:
        self.standings = {name: Standing(probe) for name, probe in PROBES.items()}
        self._wanted = [self.standings[name] for name in wanted if name in PROBES]
        self._gamma, self._most_steps = gamma, most_steps
        self.first_steps = 1024

    def next(self) -> tuple[Standing, int] | None:
        needed: dict[str, Standing] = {}
        for standing in self._wanted:
            self._gather(standing, needed)
        ready = [(one, self._steps_for(one)) for one in needed.values() if self._may_start(one)]
        affordable = [(one, steps) for one, steps in ready if steps <= self._most_steps]
        # The first training shows which spaces the trainer takes, so it must be an ordinary one.
        return min(affordable, key=lambda pair: (pair[1], pair[0].probe.uniform), default=None)

    def record(self, standing: Standing, run: Run) -> None:
        standing.runs.append(run)
        for one in self.standings.values():
            if one.runs and not one.closed:
                consulted = (*one.probe.consults, *one.probe.consults_in_doubt)
                others = {name: self.standings[name].runs for name in consulted}
                one.verdict = one.probe.judge(Case(one.runs, others, self._gamma))
                one.closed = not one.has(Status.INCONCLUSIVE)

    def verdict(self, name: str) -> Verdict | None:
        """Return what to report, or None if the probe never got its turn."""
        standing = self.standings[name]
        if not standing.has(Status.PASSED) and not standing.has(Status.SKIPPED):
            consulted = () if standing.closed else standing.probe.consults
            if cause := self._cause(standing, *consulted):
                return skipped(f"It would only show what {cause.probe.name} found.")
            if standing.verdict is None and standing.probe.control:
                return self._awaiting(self.standings[standing.probe.control])
        return standing.verdict

    def _awaiting(self, control: Standing) -> Verdict | None:
        if control.has(Status.PASSED):
            return None
        text = f"The control, {control.probe.name}, has not come right."
        if control.has(Status.FAILED):  # And is not itself reported.
            text += " Run that probe to see why."
        return unsettled(text)

    def _cause(self, standing: Standing, *also: str) -> Standing | None:
        """Return a reported probe whose fault accounts for anything that this one could find."""
        names = (*standing.probe.after, standing.probe.control, *also)
        for earlier in (self.standings[name] for name in names if name):
            if (deeper := self._cause(earlier)) and not earlier.has(Status.PASSED):
                return deeper
            if earlier.has(Status.FAILED) and earlier in self._wanted:
                return earlier
        return None

    def _gather(self, standing: Standing, needed: dict[str, Standing]) -> None:
        probe = standing.probe
        if standing.closed or probe.name in needed:
            return
        if standing in self._wanted and self._cause(standing):
            return
        needed[probe.name] = standing
        in_doubt = probe.consults_in_doubt if standing.verdict and standing.verdict.severity else ()
        for name in filter(None, (*probe.consults, *in_doubt, probe.control)):
            self._gather(self.standings[name], needed)

    def _may_start(self, standing: Standing) -> bool:
        control = standing.probe.control
        return control is None or self.standings[control].has(Status.PASSED)

    def _steps_for(self, standing: Standing) -> int:
        if standing.runs:
            last = standing.runs[-1]
            steps = 2 * last.steps
            while steps < 1.5 * last.taken:  # It rounds up to whole rollouts.
                steps *= 2
            return steps
        control = standing.probe.control
        needed = self.standings[control].runs[-1].steps // 2 if control else 0
        return min(max(self.first_steps, needed), self._most_steps)
