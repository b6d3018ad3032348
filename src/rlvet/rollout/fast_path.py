"""Records an environment with `EnvTraits.is_plain` at about half of a session's usual overhead.

Nothing is copied, no mask is read, the global generators are left alone, and results wait in
`Session.rows` until the episode is handed over. Evidence is always replayed the careful way.
"""

from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from gymnasium import spaces

from rlvet.adapters.base import StepResult
from rlvet.core.episode import Ending, Episode
from rlvet.rollout.crash_log import CALL, STEPS
from rlvet.rollout.session import FAILURES, STEP, Session, ending_of, fault_from
from rlvet.rollout.snapshot import snapshot


def stepper(session: Session, episode: Episode) -> Callable[[Any], StepResult | None]:
    """Return a stand-in for `Session.step`, for the episode that has just been reset."""
    step, write, header = session.adapter.step, session.write_action, session.header
    take, keep = episode.actions.append, session.rows.append
    copies = not isinstance(session.adapter.action_space, spaces.Discrete)

    def quick_step(action: Any) -> StepResult | None:
        if monotonic() > session.budget.deadline:
            raise session.budget.out_of_time()
        take(action)
        write(action)
        header[STEPS] += 1
        header[CALL] = STEP
        try:
            row = step(snapshot(action) if copies else action)
        except FAILURES as error:
            episode.fault = fault_from(error, len(episode.actions))
            return None
        finally:
            header[CALL] = 0
        keep(row)
        if row[2] is not False or row[3] is not False:
            episode.ending = ending_of(row[2], row[3])
        return row

    return quick_step


def play_fast(session: Session, seed: int | None, actions: Iterable[Any]) -> Episode:
    """Do what `Session.play` does, for actions that do not depend on the results."""
    if not session.is_warm:
        return session.play(seed, actions)
    episode = session.reset(seed, global_seed=None)
    if not episode.fault:
        step, continues = stepper(session, episode), Ending.CONTINUES
        for action in actions:
            if step(action) is None or episode.ending is not continues:
                break
        session.hand_over()
    return episode
