"""Lists an audit's jobs in order, and divides steps or seconds among them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import EXPLORATION, Job, Rule, Stage

SMALLEST_CHUNK, _LARGEST_CHUNK, _CHUNKS = 15_000, 100_000, 16
_FEWEST_STEPS = 30  # For a job that states no need.
_WEIGHT_WITH_A_GOAL = 3  # The search then has as much as the other three families together.


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    family: str
    seed: int
    steps: int

    @property
    def least_steps(self) -> int:
        return min(self.steps, max(self.job.enough, _FEWEST_STEPS))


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


def default_steps(rules: Sequence[Rule], traits: EnvTraits) -> int:
    return sum(job.default_steps(traits) for job in jobs_for(rules))


def plan(rules: Sequence[Rule], steps: int, seed: int, traits: EnvTraits) -> list[PlannedJob]:
    """The result depends on the steps and the seed alone, and never on the clock."""
    defaults = [
        PlannedJob(job, family, 0, job.default_steps(traits))
        for job, family in jobs_for(rules).items()
    ]
    if steps >= (total := sum(each.steps for each in defaults)):
        budgets = [each.steps * steps // max(1, total) for each in defaults]
    else:
        budgets = list(map(int, share_out(defaults, steps, lambda _, n: n, traits, {})))
    return [
        replace(each, seed=seed_for(each.job, seed, part), steps=size)
        for each, budget in zip(defaults, budgets, strict=True)
        for part, size in enumerate(_chunks(budget) if each.job is EXPLORATION else [budget])
    ]


def seed_for(job: Job, seed: int, part: int) -> int:
    return zlib.crc32(f"{seed} {job.name} {part}".encode())


def family_weights(jobs: Sequence[PlannedJob], traits: EnvTraits) -> dict[str, int]:
    with_goal = {each.family for each in jobs if each.job.wants_goal and traits.goal}
    return {each.family: _WEIGHT_WITH_A_GOAL if each.family in with_goal else 1 for each in jobs}


def share_out(
    jobs: Sequence[PlannedJob],
    total: float,
    cost: Callable[[Job, int], float],
    traits: EnvTraits,
    spent: Mapping[str, float],
) -> list[float]:
    """Divide `total`, so that each family has its share, counting what it has already `spent`.

    In a family, as many jobs as possible get the least that they need before any gets more.
    """
    wants = [cost(each.job, each.steps) for each in jobs]
    needs = [cost(each.job, each.least_steps) for each in jobs]
    families = defaultdict[str, list[int]](list)
    for n in sorted(range(len(jobs)), key=needs.__getitem__):
        families[jobs[n].family].append(n)
    spent = {name: spent.get(name, 0.0) for name in families}
    wanted = {name: spent[name] + sum(wants[n] for n in own) for name, own in families.items()}
    weights = family_weights(jobs, traits)
    granted, total = list(wants), total + sum(spent.values())
    for name in sorted(families, key=lambda name: wanted[name] / weights[name]):
        share = min(wanted[name], total * weights[name] / sum(weights.values()))
        total, own, _ = total - share, families[name], weights.pop(name)
        if share < wanted[name]:
            left = max(0.0, share - spent[name])
            for n in own:
                granted[n] = needs[n] if needs[n] <= left else 0.0
                left -= granted[n]
            lacking = sum(wants[n] - granted[n] for n in own) or 1.0
            for n in own:
                granted[n] += left * (wants[n] - granted[n]) / lacking
    return granted


def _chunks(steps: int) -> list[int]:
    """Bounded parts, so that memory stays flat and a death loses little."""
    number = max(1, steps // min(max(SMALLEST_CHUNK, steps // _CHUNKS), _LARGEST_CHUNK))
    return [steps // number] * number
