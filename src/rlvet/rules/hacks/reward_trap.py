"""Finds a trivial policy that earns much of the best return with none of the goal.

It needs a goal. It also covers an exploit that earns as much as every honest policy found, where
nothing shows that better honest play could not earn more. The finding names the option that would
settle that.

Why it hurts training: the trivial policy is found first, and a learner may stay with it for a long
time or for good.

How to fix: shrink whatever pays without progress, such as a bonus for staying alive, or give a
trained policy with --policy to show that honest work earns more.
"""

from rlvet.core.violation import Severity
from rlvet.rules.jobs.hack_search import hack_rule
from rlvet.search import HackVerdict, SearchResult


@hack_rule("reward-trap", Severity.WARNING)
def check(result: SearchResult) -> HackVerdict:
    return result.trap
