"""A context in the test's own process."""

from rlvet.commands.inspection import Inspect
from rlvet.core.events import Refuted, ViolationSeen
from rlvet.core.options import Limits
from rlvet.core.target import ObjectRef, Target
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rules.running import run_job


def open_context(target, **kwargs):
    context = RuleContext(Target(ObjectRef(target), kwargs=kwargs), CrashLog(), lambda *_: None)
    Inspect(Limits()).run(context, lambda _: None)
    context.traits.rebuilds, context.traits.build_seconds = True, 0.0
    context.begin(context.traits, seed=0, steps=1000, seconds=float("inf"))
    return context


def violations(context, rules, most_steps):
    rules, events = [rule for rule in rules if context.traits.kind in rule.kinds], []
    for job in dict.fromkeys(rule.job for rule in rules):
        steps = min(most_steps, job.default_steps(context.traits))
        context.begin(context.traits, seed=0, steps=steps, seconds=float("inf"))
        run_job(context, job, rules, events.append)
    refuted = {event.rule for event in events if isinstance(event, Refuted)}
    return [
        (e.rule, e.violation)
        for e in events
        if isinstance(e, ViolationSeen) and e.rule not in refuted
    ]
