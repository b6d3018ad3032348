"""Finds a discount whose horizon is far shorter than the wait for reward.

The wait is the time to an episode's first sizeable departure from the usual reward, in the
quickest tenth of the episodes played, the trained agents' included. The rule reports when the
discount leaves under 5% of that reward. Without `--gamma` it assumes 0.99, and gives only a note.

Why it hurts training: the first actions of an episode get almost no credit for the reward that
they lead to, so any small immediate cost outweighs it.

How to fix: raise gamma, repeat each action for several steps, or pay for progress on the way.
"""

import numpy as np

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.training import RANDOM, TRAINING, TrainingResults
from rlvet.rules.rule import NotApplicable, Passed, analysis

_ASSUMED_GAMMA = 0.99
_SIZEABLE = 0.1  # As a share of the largest departure.
_LEFT = 0.05
_FEWEST_EPISODES = 5


@analysis("short-horizon", Severity.WARNING, of=TRAINING)
def check(context: RuleContext, training: TrainingResults) -> Violation | Passed:
    episodes = [rewards for player in training.players.values() for rewards in player.rewards]
    every = np.concatenate(episodes)
    usual = np.median(every)
    sizeable = _SIZEABLE * np.abs(every - usual).max()
    events = (np.flatnonzero(np.abs(rewards - usual) > sizeable) for rewards in episodes)
    waits = [int(steps[0]) for steps in events if steps.size]
    if len(waits) < _FEWEST_EPISODES:
        raise NotApplicable("Too few episodes had a reward that stood out from the rest.")
    gamma = _ASSUMED_GAMMA if training.gamma is None else training.gamma
    wait = int(np.quantile(waits, 0.1))
    left = f"a discount of {gamma:g} leaves {figure(100 * gamma**wait)}% of it"
    if gamma**wait >= _LEFT:
        return Passed(f"Reward can come by step {wait + 1}, where {left}.")
    return Violation(
        f"Even in the quickest episodes the first real reward comes at step {wait + 1}, where "
        f"{left}. Its horizon is {figure(1 / (1 - gamma))} steps; a gamma of "
        f"{1 - float(f'{1 / (wait + 1):.1g}'):g} would span the wait.",
        Reproducer((training.players[RANDOM].example,), {"samples": {"waits": waits[:400]}}),
        severity=Severity.NOTE if training.gamma is None else None,
    )
