"""Says, of an audit that the clock cut, where the time went and what more would buy."""

from collections.abc import Sequence

from rlvet.commands.check.plan import share_out
from rlvet.commands.check.schedule import Schedule
from rlvet.core.wording import count, listing
from rlvet.rollout.profile import EnvProfile
from rlvet.rules.rule import Job, Rule


def shortfall(
    schedule: Schedule, profile: EnvProfile, time: float, steps: int, undecided: Sequence[Rule]
) -> str | None:
    """Return None if all was done as planned."""
    cut = {each: lacking for each in schedule.planned if (lacking := schedule.lacking.get(each))}
    if not (cut or schedule.budget.timed_out or profile.time_to_inspect > time):
        return None
    uses = {"start-up": schedule.start_up_seconds, **schedule.spent}
    went = [f"{name or 'other checks'} {uses[name]:.0f} s" for name in uses if uses[name] >= 0.5]
    line = f"--time {time:g} allowed {count(steps, 'step')} on {count(schedule.workers, 'worker')}"
    line += f" ({listing(went)})." if went else "."
    starved = {each.job for each in cut if each.steps - cut[each] < each.least_steps}
    if rules := sum(rule.job in starved or profile.time_to_inspect > time for rule in undecided):
        needed = max(2 * time, 1.2 * profile.time_to_inspect, _time_for(starved, schedule, profile))
        needed = float(f"{needed:.2g}")
        return f"{line} --time {needed:.0f} should be enough for {count(rules, 'more rule')}."
    most_cut = dict.fromkeys(each.job.name for each in sorted(cut, key=lambda each: -cut[each]))
    return f"{line} More would buy further {listing(list(most_cut)[:2]) or 'play'}."


def _time_for(jobs: set[Job], schedule: Schedule, profile: EnvProfile) -> float:
    """Return the --time at which each of these would get the least steps that it needs."""

    def cost(job: Job, steps: int) -> float:
        return job.seconds_for(steps, profile)

    seconds = 1.0
    while True:
        shares = share_out(schedule.planned, schedule.workers * seconds, cost, profile, {})
        pairs = zip(schedule.planned, shares, strict=True)
        if all(share >= cost(p.job, p.least_steps) for p, share in pairs if p.job in jobs):
            return 1.4 * (schedule.start_up_seconds + seconds)
        seconds *= 1.2
