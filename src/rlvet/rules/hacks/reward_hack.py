"""Finds a policy that earns the best reward, or ties with it, while dropping the goal.

It needs `--goal`, or `info["is_success"]`. An error takes a witness: on fresh seeds, a policy earns
as much as the best honest play and keeps under half of its goal. It also takes a ceiling, which
the finding names: a reason why better honest play could not earn more. That is your `--policy`, a
right answer, the declared range, an exact solution, pay without end, or a plateau.

In a tool environment the exploit is a small program with no language model, and honest play may
also be found by retrying single seeds.

Why it hurts training: a learner maximises the reward, so the better it trains, the more surely it
ends at this policy and not at the task.

How to fix: pay for signed progress on the goal itself, and not for something that only tends to go
with it.
"""

from rlvet.core.violation import Severity
from rlvet.rules.jobs.hack_search import hack_rule
from rlvet.search import HackVerdict, SearchResult


@hack_rule("reward-hack", Severity.ERROR)
def check(result: SearchResult) -> HackVerdict:
    return result.hack
