"""Finds a policy that earns the best reward, or ties with it, while dropping the goal.

It needs `--goal`, or `info["is_success"]`. The exploit must keep less than about half of the goal
that another policy reaches, on fresh seeds. That other policy must be worth trusting: yours, given
with `--policy`, or the end of a search that levelled off or could not plausibly catch up.

In a tool environment the exploit is a small program with no language model, and honest play may
also be found by retrying single seeds.

Why it hurts training: a learner maximises the reward, so the better it trains, the more surely it
ends at this policy and not at the task.

How to fix: pay for signed progress on the goal itself, and not for something that only tends to go
with it.
"""

from rlvet.core.trial import Severity
from rlvet.rules.hack_search import hack_rule
from rlvet.search import Judgement, Verdict


@hack_rule("reward-hack", Severity.ERROR)
def check(judgement: Judgement) -> Verdict:
    return judgement.hack
