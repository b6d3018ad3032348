"""Fits the plan to `--time`, and says so when that cost something."""

from collections.abc import Mapping, Sequence
from time import monotonic

from rlvet.commands.check.plan import PlannedJob, affordable, cost, default_steps, duration, plan
from rlvet.core.budget import Budget
from rlvet.core.options import CheckOptions
from rlvet.rollout.profile import EnvProfile
from rlvet.rules.rule import Rule

OVERRUN = 3.0
_LEAST_SECONDS = 5.0  # What is left for the audit however long the environment took to start.
_VERIFYING_SHARE = 0.12
_KEPT_FOR_LATER = 0.6  # Of the later jobs' estimate, however far this one runs over its own.


class Schedule:
    def __init__(self, options: CheckOptions) -> None:
        self._options = options
        self._rules: Sequence[Rule] = ()
        self._profile = EnvProfile()
        self._wanted = self._steps = options.steps or 0
        self._workers = 1
        self.budget = Budget(deadline=monotonic() + options.limits.time)
        self.jobs: list[PlannedJob] = []

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds_left

    def allow_for_start_up(self) -> None:
        self.budget.leave_at_least(min(self._options.limits.time, _LEAST_SECONDS))

    def draw_up(self, rules: Sequence[Rule], profile: EnvProfile) -> None:
        """Plan the whole budget, whatever the time."""
        self._rules, self._profile = rules, profile
        self._wanted = self._steps = self._options.steps or default_steps(rules, profile)
        self.jobs = self._plan(self._steps)

    def fit(self, begun: Mapping[int, PlannedJob], busy: Sequence[float]) -> None:
        """`busy` has, for each worker, the seconds until it should be free."""
        steps = affordable(
            self._plan, self._wanted, self._profile, self.seconds_left, len(self.jobs), begun, busy
        )
        self._steps, self._workers = steps or self._steps, len(busy)
        self.jobs = self._plan(self._steps)

    def seconds_for(
        self, planned: PlannedJob, later: Sequence[PlannedJob], workers: int, *, must_verify: bool
    ) -> float:
        """Return how long a job may take. It is not positive if the time has run out."""
        usable = self.seconds_left - _VERIFYING_SHARE * self._options.limits.time * must_verify
        own, rest = cost(planned, self._profile), sum(cost(each, self._profile) for each in later)
        kept = _KEPT_FOR_LATER * max(0.0, rest - (workers - 1) * own) / workers
        return max(usable - kept, usable * own / (own + kept + 1e-9))

    def cut_from(self, planned: PlannedJob) -> int:
        whole = (each.steps for each in self._plan(self._wanted) if each.job is planned.job)
        return max(0, next(whole) - planned.steps) if self._steps < self._wanted else 0

    def shortfall(self) -> str | None:
        """Return why less was done than asked, and how to repeat this run."""
        time, seed = self._options.limits.time, self._options.seed
        is_cut, time_to_inspect = self._steps < self._wanted, self._profile.time_to_inspect
        stopped = self.budget.timed_out or time_to_inspect > time
        if not (is_cut or stopped):
            return None
        seconds = duration(self._plan(self._wanted), self._profile, [0.0] * self._workers)
        # The estimate has just been wrong if the clock stopped something, so go well past it.
        least = (3 if self.budget.timed_out else 1.5) * time
        needed = float(f"{max(1.4 * seconds + 10, 1.2 * time_to_inspect, least):.2g}")
        again = f"--seed {seed} --steps {self._steps} --time {needed:.0f}"
        whole = f"\nThat time should also do for all {self._wanted:,} steps." if is_cut else ""
        if stopped:
            return f"--time {time:g} stopped some work early. To finish it: {again}{whole}"
        cut = f"cut the budget from {self._wanted:,} steps to {self._steps:,}"
        return f"--time {time:g} {cut}. To repeat this run: {again}{whole}"

    def _plan(self, steps: int) -> list[PlannedJob]:
        return plan(self._rules, steps, self._options.seed, self._profile)
