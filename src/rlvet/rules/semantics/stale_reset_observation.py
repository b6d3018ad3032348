"""Finds a `reset` that takes its observation before it has finished setting up the episode.

It shows as an entry that jumps on the first step, whatever the action, by far more than it ever
moves afterwards, to a value that depends on the episode and not on what `reset` showed.

Why it hurts training: the first action of every episode is chosen for a state or goal that is not
the real one.

How to fix: build the observation last in reset(), after placing everything and refreshing the
simulator. A placeholder for a value that is not known yet does no harm.
"""

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.columns import Features
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import NotApplicable, experiment

_LENGTH = 12
_FEWEST_EPISODES = 10
_FAR = 4  # Times the largest later move.


@experiment("stale-reset-observation", Severity.WARNING, steps=400, enough=150, each_agent=True)
def check(context: RuleContext) -> Violation | None:
    features = Features(context.observation_space)
    if not features.names:
        raise NotApplicable("The observation has no small numeric part.")
    # One action throughout the sample, so that only the episode can explain the jump.
    first_action, episodes = context.new_script(1).actions, list[Episode]()
    for _ in range(min(context.budget.steps // _LENGTH, 200)):
        script = context.new_script(_LENGTH - 1, context.sampler.uniform())
        episodes.append(context.play(Script(script.seed, first_action + script.actions)))
    episodes = [episode for episode in episodes if episode.length > _LENGTH // 2]
    tables = [features.table(episode.observations) for episode in episodes]
    usable = [table for table in tables if table is not None]
    if len(usable) < _FEWEST_EPISODES or len(usable) < len(tables):
        return None
    at_reset, after = (np.array([table[step] for table in usable]) for step in (0, 1))
    later = np.concatenate([np.abs(np.diff(table[1:], axis=0)) for table in usable])
    ordinary = _FAR * np.quantile(later, 0.99, axis=0) + 1e-6
    jump = after - at_reset
    stale = (np.median(np.abs(jump), axis=0) > ordinary) & (jump.std(axis=0) > ordinary / 2)
    if context.adapter.has_other_agents:
        # On a board, the others' opening moves decide which cell this agent's first one fills.
        stale &= ~np.isin(np.concatenate([at_reset, after]), (0, 1)).all(axis=0)
    for entry in np.flatnonzero(stale & (after.std(axis=0) > ordinary / 2)):
        if (
            at_reset[:, entry].std()
            and abs(np.corrcoef(at_reset[:, entry], after[:, entry])[0, 1]) > 0.8
        ):
            continue  # A quick settling, or a change of scale, and not another episode's value.
        example = int(np.argmax(np.abs(jump[:, entry])))
        return Violation(
            f"{features.names[entry]} is {show(at_reset[example, entry])} at reset and "
            f"{show(after[example, entry])} after the first step. It jumps like that in most of "
            f"{len(usable)} episodes, though later steps move it by at most "
            f"{show(later[:, entry].max())}.",
            Reproducer((context.session.script(episodes[example], 3),)),
            1,
        )
    return None
