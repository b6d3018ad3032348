"""Divides a step budget into tasks. The result depends on the budget and the seed alone."""

import heapq
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rlvet.rollout.profile import EnvProfile
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import EXPLORATION, Job, Rule, Stage

_SMALLEST_CHUNK, _LARGEST_CHUNK, _CHUNKS = 15_000, 100_000, 16
# Of the time left. The rest is for start-up, shrinking and a wrong estimate.
_SHARE_WHEN_GUESSED, _SHARE_WHEN_MEASURED = 0.75, 0.82
_FEWEST_STEPS = 100
_OWN_SECONDS_A_STEP = 4e-6


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    seed: int
    steps: int


def jobs_for(rules: Sequence[Rule]) -> dict[Job, str]:
    """Return each job that the rules need, with its family. Those that only assist count as one."""
    asked_for = {rule.job for rule in rules}
    needed = set(asked_for)
    if any(rule.from_lengths for rule in rules):
        needed.add(EXPLORATION)  # It has the longest episodes.
    if any(job.compares or job.wants_repeats for job in needed):
        earlier = {name for job in needed for name in job.after}
        for rule in all_rules().values():
            if rule.job.stage is Stage.REPEATABILITY or rule.name in earlier:
                needed.add(rule.job)
    families = {
        rule.job: rule.family if rule.job in asked_for else ""
        for rule in all_rules().values()
        if rule.job in needed
    }
    return dict(sorted(families.items(), key=lambda item: (item[0].stage, bool(item[0].after))))


def default_steps(rules: Sequence[Rule], profile: EnvProfile) -> int:
    return sum(job.default_steps(profile) for job in jobs_for(rules))


def plan(rules: Sequence[Rule], steps: int, seed: int, profile: EnvProfile) -> list[PlannedJob]:
    families = jobs_for(rules)
    wanted = dict.fromkeys(families.values(), 0)
    for job, family in families.items():
        wanted[family] += job.default_steps(profile)
    # With a policy to start from, even a short search can conclude, so it gets half of the steps.
    favoured = {family for job, family in families.items() if job.wants_goal and profile.has_policy}
    weights = {family: max(1, len(wanted) - 1) if family in favoured else 1 for family in wanted}
    granted, jobs = _share_out(wanted, weights, steps), []
    for job, family in families.items():
        budget = job.default_steps(profile) * granted[family] // max(1, wanted[family])
        for part, size in enumerate(_chunks(budget) if job is EXPLORATION else [budget]):
            jobs.append(PlannedJob(job, zlib.crc32(f"{seed} {job.name} {part}".encode()), size))
    return jobs


def affordable(
    plan_for: Callable[[int], list[PlannedJob]],
    steps: int,
    profile: EnvProfile,
    seconds: float,
    length: int,
    begun: Mapping[int, PlannedJob],
    busy: Sequence[float],
) -> int | None:
    """Return the budget, or a smaller round one, whose remaining jobs should fit in the time.

    Its plan must keep its `length` and the jobs already begun in their places, so that this one
    number repeats the whole run. Returns None if no budget does. `busy` is as for `duration`.
    """
    share = _SHARE_WHEN_MEASURED if begun else _SHARE_WHEN_GUESSED
    while True:
        jobs = dict(enumerate(plan_for(steps)))
        waiting = [planned for place, planned in jobs.items() if place not in begun]
        fits = duration(waiting, profile, busy) <= seconds * share
        keeps_places = not begun or (len(jobs) == length and begun.items() <= jobs.items())
        if (fits or steps <= _FEWEST_STEPS) and keeps_places:
            return steps
        if steps <= _FEWEST_STEPS:
            return None
        steps = int(float(f"{steps * 0.9:.2g}"))


def duration(jobs: Sequence[PlannedJob], profile: EnvProfile, busy: Sequence[float]) -> float:
    """Return when the last of the jobs should end, given when each worker will be free."""
    free_at, end = sorted(busy), 0.0
    for seconds in sorted((cost(planned, profile) for planned in jobs), reverse=True):
        end = max(end, free_at[0] + seconds)
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return end


def cost(planned: PlannedJob, profile: EnvProfile) -> float:
    """Return roughly how many seconds a job takes."""
    if planned.job.compares and not profile.repeatable:
        return 0.0
    return planned.steps * (profile.step_seconds + _OWN_SECONDS_A_STEP + planned.job.seconds_a_step)


def _share_out(wanted: dict[str, int], weights: dict[str, int], steps: int) -> dict[str, int]:
    """Give each family its share until it has its default; past that, scale them all."""
    total, granted = sum(wanted.values()), dict[str, int]()
    if steps >= total:
        return {family: amount * steps // max(1, total) for family, amount in wanted.items()}
    for family in sorted(wanted, key=lambda family: wanted[family] / weights[family]):
        waiting = sum(weight for other, weight in weights.items() if other not in granted)
        granted[family] = min(wanted[family], steps * weights[family] // waiting)
        steps -= granted[family]
    return granted


def _chunks(steps: int) -> list[int]:
    """Bounded parts, so that memory stays flat and a death loses little."""
    number = max(1, steps // min(max(_SMALLEST_CHUNK, steps // _CHUNKS), _LARGEST_CHUNK))
    return [steps // number] * number
