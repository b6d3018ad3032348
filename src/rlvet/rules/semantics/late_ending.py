"""Notes an episode that terminates one step after the event that ends it.

It shows as a reward, or a value of an entry of the observation, that is always followed by exactly
one more step, at a time that differs between episodes. That step leaves the entry as it is, and
pays nothing new.

Why it hurts training: the agent acts once more where nothing that it does matters. The event's
reward is bootstrapped from a state that is already over, and may be paid twice.

How to fix: test for the end after the step has been simulated, on the state that is returned.
"""

from collections import defaultdict

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import about, by_agent
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.columns import Features, as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE, observation_space_of
from rlvet.rules.rule import analysis

_FEWEST_TIMES = 4  # Different lengths of episode, so that neither luck nor a clock explains it.


@analysis("late-ending", Severity.NOTE, of=EPISODE_SAMPLE)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    for agent, trajectories in by_agent(episodes).items():
        features = Features(observation_space_of(context, agent))
        for (column, value), late in _signs_of_the_end(features, trajectories).items():
            if len({own.length for own in late}) >= _FEWEST_TIMES:
                example = next(episode for episode in episodes if episode.seed == late[0].seed)
                name = features.names[column - 1] if column else "the reward"
                message = (
                    f"In {len(late)} episodes {name} became {show(value)}, and each terminated "
                    "exactly one step later, whatever was played."
                )
                script = context.session.script(example)
                return Violation(about([agent], message), Reproducer((script,)))
    return None


def _signs_of_the_end(
    features: Features, trajectories: list[Episode]
) -> dict[tuple[int, float], list[Episode]]:
    """Return each column and value that comes only just before the end. Column 0 is the reward."""
    if not any(own.ending is Ending.TERMINATED and own.length > 1 for own in trajectories):
        return {}
    # The rows that must be ordinary are those that more than a last step followed.
    earlier, ends = list[np.ndarray](), list[tuple[Episode, np.ndarray, np.ndarray]]()
    for own in trajectories:
        if (seen := features.table(own.observations[1:])) is None:
            return {}
        table = np.column_stack([as_floats(own.rewards), seen])
        is_late = own.ending is Ending.TERMINATED and own.length > 1
        earlier.append(table[: -2 if is_late else -1])
        ends += [(own, table[-2], table[-1])] if is_late else []
    ordinary = np.concatenate(earlier)
    late, befores, lasts = zip(*ends, strict=True)
    before, last = np.array(befores), np.array(lasts)
    # A last step with pay of its own is part of the task, as a delivery after a pick-up is.
    is_idle = np.isin(last[:, 0], [0, *ordinary[:, 0]]) | (last[:, 0] == before[:, 0])
    signs = defaultdict[tuple[int, float], list[Episode]](list)
    for column in range(before.shape[1]):
        stays = (before[:, column] == last[:, column]) | (column == 0)
        is_new = ~np.isin(before[:, column], ordinary[:, column])
        for place in np.flatnonzero(is_idle & stays & is_new):
            signs[column, float(before[place, column])].append(late[place])
    return signs
