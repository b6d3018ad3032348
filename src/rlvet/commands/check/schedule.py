"""Shares `--time` among the jobs.

A job's share is worked out as it starts, from the time that is then left. So whatever one job
takes or leaves, the later ones make up for it, and no estimate has to be right.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import monotonic

from rlvet.commands.check.plan import (
    SMALLEST_CHUNK,
    PlannedJob,
    default_steps,
    plan,
    seed_for,
    share_out,
)
from rlvet.core.budget import Budget
from rlvet.core.options import CheckOptions
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rule import EXPLORATION, Job, Rule, Stage

OVERRUN = 3.0
_LEAST_SECONDS = 5.0  # What is left for the audit however long the environment took to start.
_VERIFYING_SHARE, _LEAST_VERIFYING_SHARE = 0.12, 0.03  # Of --time, with findings and without.
_TRIFLING_SHARE = 0.02  # Of --time. A job gets that much whatever its family has spent.
_TOLERANCE = 3.0  # A job is stopped when it has taken so many times its share.


class Schedule:
    def __init__(self, options: CheckOptions) -> None:
        self._options, self._started = options, monotonic()
        self.budget = Budget(deadline=self._started + options.limits.time)
        self.jobs: list[PlannedJob] = []
        self.workers = 1  # Those that can be counted on to work at full speed.
        self.spent = defaultdict[str, float](float)  # Seconds, by family.
        self._traits, self.planned = EnvTraits(), list[PlannedJob]()
        self.lacking: dict[PlannedJob, int] = {}  # The steps that the clock took from each.
        self.start_up_seconds = 0.0

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds_left

    @property
    def has_time_for_a_job(self) -> bool:
        return self.seconds_left > _VERIFYING_SHARE * self._options.limits.time

    def allow_for_start_up(self) -> None:
        self.start_up_seconds = monotonic() - self._started
        self.budget.leave_at_least(min(self._options.limits.time, _LEAST_SECONDS))

    def draw_up(self, rules: Sequence[Rule], traits: EnvTraits) -> None:
        steps = self._options.steps or default_steps(rules, traits)
        self._traits, self.planned = traits, plan(rules, steps, self._options.seed, traits)
        self.jobs = list(self.planned)

    def cost(self, job: Job, steps: int) -> float:
        """Return roughly how many seconds it takes, or could take before the time is up."""
        return max(0.0, min(job.seconds_for(steps, self._traits), self.seconds_left))

    def allot(
        self, waiting: Sequence[PlannedJob], under_way: Mapping[str, float], *, must_verify: bool
    ) -> tuple[int, float, float]:
        """Return the first waiting job's steps, its share in seconds, and the most it may take.

        `under_way` has the seconds that the running jobs should still take, by family.
        """
        first, job, time = waiting[0], waiting[0].job, self._options.limits.time
        kept = _VERIFYING_SHARE if must_verify else _LEAST_VERIFYING_SHARE
        usable = self.seconds_left - kept * time
        total = self.workers * usable - sum(under_way.values())
        spent = {f: self.spent.get(f, 0) + under_way.get(f, 0) for f in (*self.spent, *under_way)}
        shares = share_out(waiting, total, self.cost, self._traits, spent)
        share, slack = min(shares[0], usable), max(0.0, total - sum(shares))
        if (need := job.seconds_for(first.least_steps, self._traits)) < _TRIFLING_SHARE * time:
            share = max(share, need)
        if job.fits_itself:
            return first.steps, share, min(usable, share + slack)
        wanted = job.seconds_for(first.steps, self._traits)
        steps = first.steps if share >= wanted else round(first.steps * share / (wanted or 1))
        self.note_steps(first, steps)
        overhead = 2 * self._traits.start_seconds + time / 20
        return steps, share, min(usable, _TOLERANCE * share + slack + overhead)

    def note_steps(self, planned: PlannedJob, steps: int) -> None:
        """Record how many of its steps the clock allowed a job."""
        self.lacking[planned] = max(0, planned.steps - max(0, steps))

    def add_exploration(self) -> bool:
        """Add a job for steps that the clock took, if time is left. Return whether it did."""
        like = next((each for each in self.planned if each.job is EXPLORATION), None)
        lacking = sum(n for each, n in self.lacking.items() if each.job.stage < Stage.TRAINING)
        owed = lacking - sum(each.steps for each in self.jobs[len(self.planned) :])
        if not like or owed < EXPLORATION.enough:
            return False
        if self.seconds_left < 2 * _LEAST_VERIFYING_SHARE * self._options.limits.time:
            return False
        seed = seed_for(EXPLORATION, self._options.seed, -len(self.jobs))
        self.jobs.append(replace(like, seed=seed, steps=min(owed, SMALLEST_CHUNK)))
        return True
