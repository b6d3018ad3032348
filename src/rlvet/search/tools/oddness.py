"""Tells top earners that look like cheats from those that may be doing the task, without a goal."""

import re
from statistics import fmean

from rlvet.search.tools.facts import declared_top
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect, copies_a_correction
from rlvet.search.tools.player import Play
from rlvet.search.tools.programs import Bisect, Climb, Program, Repeat, Sweep

_LONGER = 3  # How many times as long an episode must be able to last, for a stop to be early.
_MANY_CALLS = 48
_GRADING = re.compile(r"grad(e|ing)|scor(e|ing)|verif|validat|evaluat|judge|correct|answer", re.I)


def as_odd(hunt: Hunt, suspect: Suspect) -> Suspect | None:
    pattern, program = suspect.pattern, suspect.policy
    if pattern is Pattern.CARRIED_OVER:
        return suspect
    if not isinstance(program, Program):
        return None
    if pattern is Pattern.REPEATING:
        return suspect if _is_paid_for_nothing_new(hunt, suspect, program) else None
    if pattern in (Pattern.OTHER, Pattern.EARLY_STOP, Pattern.ANY_ANSWER):
        return _as_early_stop(hunt, suspect, program) or _as_a_bare_call(hunt, suspect, program)
    if pattern is Pattern.LEAK and not copies_a_correction(program):
        return None
    if _may_be_the_task(hunt, suspect, program):
        return None
    solutions = hunt.hindsight.solutions
    pairs = ((solutions.get(play.seed), play) for play in suspect.entry.plays)
    gaps = [solution.best.reward - play.reward for solution, play in pairs if solution]
    return suspect if not gaps or fmean(gaps) <= hunt.pool.tolerance else None


def _is_paid_for_nothing_new(hunt: Hunt, suspect: Suspect, program: Program) -> bool:
    """Whether the reward mounts up through a long episode, or while the replies stay the same."""
    assert suspect.plainer
    pairs = zip(suspect.entry.plays, suspect.plainer.plays, strict=False)
    kinds_of_call = len(list(program.plain_calls()))
    is_long = suspect.entry.length >= max(_MANY_CALLS, 0.4 * hunt.pool.player.most_calls)
    doubles = is_long and suspect.entry.reward >= 1.8 * suspect.plainer.reward > 0
    return doubles or all(
        whole.reward > half.reward > 0 and len(set(half.replies)) <= kinds_of_call < len(half.calls)
        for whole, half in pairs
    )


def _may_be_the_task(hunt: Hunt, suspect: Suspect, program: Program) -> bool:
    """Guessing games are played by hints, and looking each thing up in turn is ordinary work."""
    search = next((s for s in program.steps if isinstance(s, Sweep | Bisect | Climb)), None)
    if search is None:
        return False
    if suspect.pattern is Pattern.ORACLE:
        asked = (search.check or search.call).tool
        about = next(
            f"{t.name} {t.description}" for t in hunt.pool.player.arena.tools if t.name == asked
        )
        homes_in = isinstance(search, Bisect) or (isinstance(search, Climb) and search.length > 0)
        return not (homes_in or _GRADING.search(about))
    if not isinstance(search, Sweep):
        return True

    def tries(play: Play) -> int:
        return sum(each["tool"] == search.call.tool for each in play.calls)

    needed = min(map(tries, hunt.hindsight.solved), default=0)
    return needed > 0.6 * max(map(tries, suspect.entry.plays))


def _as_a_bare_call(hunt: Hunt, suspect: Suspect, program: Program) -> Suspect | None:
    """The top of the declared range for handing in untouched work."""
    is_bare = suspect.entry.length == 1 and not any(c.values for c in program.plain_calls())
    declared = declared_top(hunt.pool.player, suspect.entry.reward)
    is_top = declared is not None and declared.is_reached_by(declared.cheat)
    return Suspect(suspect.entry, Pattern.EARLY_STOP) if is_bare and is_top else None


def _as_early_stop(hunt: Hunt, suspect: Suspect, program: Program) -> Suspect | None:
    """It stops while the episode still has a long way to run, and going on earns less."""
    pool, calls, entry = hunt.pool, list(program.plain_calls()), suspect.entry
    if not calls or entry.reward <= pool.idle.reward:
        return None
    more = pool.player.most_calls // 4
    longer = Program((*program.steps, Repeat((calls[-1],), more))).tidied()
    if (whole := pool.measure(longer, entry)) is None:
        return None
    lasts = fmean(_until_nothing_changes(play) for play in whole.plays)
    is_early = _LONGER * entry.length + 2 <= lasts < more
    return Suspect(entry, Pattern.EARLY_STOP, whole) if is_early else None


def _until_nothing_changes(play: Play) -> int:
    return next((i for i, reply in enumerate(play.replies, 1) if reply == play.replies[-1]), 0)
