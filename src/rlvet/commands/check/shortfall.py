"""Says, of an audit that the clock cut, where the time went and what more would buy."""

from collections import defaultdict
from collections.abc import Sequence

from rlvet.commands.check.plan import family_weights
from rlvet.commands.check.schedule import Schedule
from rlvet.core.wording import count, listing
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rule import Job, Rule


def shortfall(
    schedule: Schedule, traits: EnvTraits, time: float, steps: int, undecided: Sequence[Rule]
) -> str | None:
    """Return None if all was done as planned."""
    cut = {each: lacking for each in schedule.planned if (lacking := schedule.lacking.get(each))}
    if not (cut or schedule.budget.timed_out or traits.time_to_inspect > time):
        return None
    uses = {"start-up": schedule.start_up_seconds, **schedule.spent}
    went = [f"{name or 'other checks'} {uses[name]:.0f} s" for name in uses if uses[name] >= 0.5]
    line = f"--time {time:g} allowed {count(steps, 'step')} on {count(schedule.workers, 'worker')}"
    line += f" ({listing(went)})." if went else "."
    starved = {each.job for each in cut if each.steps - cut[each] < each.least_steps}
    if rules := sum(rule.job in starved or traits.time_to_inspect > time for rule in undecided):
        needed = max(2 * time, 1.2 * traits.time_to_inspect, _time_for(starved, schedule, traits))
        needed = float(f"{needed:.2g}")
        return f"{line} --time {needed:.0f} should be enough for {count(rules, 'more rule')}."
    most_cut = dict.fromkeys(each.job.name for each in sorted(cut, key=lambda each: -cut[each]))
    return f"{line} More would buy further {listing(list(most_cut)[:2]) or 'play'}."


def _time_for(jobs: set[Job], schedule: Schedule, traits: EnvTraits) -> float:
    """Return a --time at which each of these would get the least steps that it needs."""
    weights, needs = family_weights(schedule.planned, traits), defaultdict[str, float](float)
    for each in schedule.planned:
        needs[each.family] += each.job.seconds_for(each.least_steps, traits)
    families = {each.family for each in schedule.planned if each.job in jobs}
    most = max((needs[name] / weights[name] for name in families), default=0.0)
    return 1.4 * (schedule.start_up_seconds + most * sum(weights.values()) / schedule.workers)
