"""Measures the share of an audit's time that goes on counting for the profile.

    python benchmarks/profile_cost.py [TARGET]...

Two runs of a whole command differ by far more than that share. So the jobs of a default audit are
run in this process, with a clock round the counting. Start-up is left out.
"""

import sys
from time import perf_counter

from rlvet.commands.check.plan import default_steps, plan
from rlvet.commands.inspection import Inspect
from rlvet.core.options import Limits
from rlvet.core.target import ObjectRef, Target
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rules.registry import all_rules
from rlvet.rules.running import run_job

TARGETS = ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"]
TARGETS += ["pettingzoo.classic.rps_v2:parallel_env"]
counting = 0.0


def timed(method):
    def run(*arguments):
        global counting
        started, result = perf_counter(), method(*arguments)
        counting += perf_counter() - started
        return result

    return run


def audit(target):
    context, total = (
        RuleContext(Target(ObjectRef(target)), CrashLog(), lambda *_: None),
        PlayCounts(),
    )
    Inspect(Limits()).run(context, lambda _: None)
    traits = context.traits
    rules = [rule for rule in all_rules().values() if traits.kind in rule.kinds]
    started = perf_counter()
    for each in plan(rules, default_steps(rules, traits), 0, traits):
        context.begin(traits, each.seed, each.steps)
        run_job(context, each.job, rules, lambda _: None)
        total.merge(context.counts)
    return total.profile().steps, perf_counter() - started


if __name__ == "__main__":
    for name in ("add_batch", "add_info", "merge", "profile"):
        setattr(PlayCounts, name, timed(getattr(PlayCounts, name)))
    for target in sys.argv[1:] or TARGETS:
        counting = 0.0
        steps, seconds = audit(target)
        print(f"{target:<40} {steps:>8,} steps  {seconds:5.1f} s  {counting / seconds:.1%}")
