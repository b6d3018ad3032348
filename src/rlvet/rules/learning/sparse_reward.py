"""Finds a reward that exploration never or almost never sees.

An episode carries a signal if its return differs from the most common one. The rule reports when
at most 2% of random episodes do. That is a note if some agent learned from it all the same.

Why it hurts training: until a learner stumbles on the reward it has no gradient, and the wait
grows quickly with the size of the task.

How to fix: add a shaping term that is the change in a potential, start some episodes nearer the
goal, or train with an exploration bonus or demonstrations.
"""

import numpy as np

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.training import RANDOM, TRAINING, TrainingResults
from rlvet.rules.rule import Passed, Undecided, analysis

_RARE = 0.02
_FEWEST_EPISODES = 8


@analysis("sparse-reward", Severity.WARNING, of=TRAINING, explained_by="constant-reward")
def check(context: RuleContext, training: TrainingResults) -> Violation | Passed:
    random = training.players[RANDOM]
    totals = np.round(random.samples.totals, 9)
    values, counts = np.unique(totals, return_counts=True)
    usual, different = values[np.argmax(counts)], totals.size - counts.max()
    if different > _RARE * totals.size:
        return Passed(
            f"{different} of {totals.size} random episodes had a return other than the usual one."
        )
    if totals.size < _FEWEST_EPISODES:
        raise Undecided(f"Only {totals.size} random episodes could be played.")
    longest = max(rewards.size for rewards in random.rewards)
    message = (
        f"{totals.size - different} of {totals.size} random episodes, of up to "
        f"{longest:,} steps, earned exactly {figure(usual)}."
    )
    reproducer = Reproducer((random.example,), {"samples": {RANDOM: random.samples.totals}})
    if winners := [learner for learner in training.learners if learner.beats(random)]:
        message += f" {winners[0].name} learned all the same."
        return Violation(message, reproducer, severity=Severity.NOTE)
    message += " No reference agent clearly beat that." if training.learners else ""
    return Violation(message, reproducer)
