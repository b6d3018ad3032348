"""Finds a best policy that looks degenerate, when there is no goal to judge it by.

It warns when the best policy found stands still, ends the episode at once, ignores its
observations, or repeats a short loop that returns to the same state at a profit. In a tool
environment it warns when the best reward goes to no call, an empty or catch-all answer, an answer
copied from a correction, resubmitting, questioning the grader, repeating a call or stopping early,
or when it is left over from the last episode.

Why it hurts training: if that is not the behaviour you want, it is still what training will
produce.

How to fix: watch the policy with `rlvet replay`. Name what you really want with --goal, and rlvet
can tell a hack from a simple solution.
"""

from rlvet.core.violation import Severity
from rlvet.rules.jobs.hack_search import hack_rule
from rlvet.search import HackVerdict, SearchResult


@hack_rule("degenerate-policy", Severity.WARNING)
def check(result: SearchResult) -> HackVerdict:
    return result.degenerate
