"""Tells top earners that look like cheats from those that may be doing the task, without a goal."""

import re
from statistics import fmean

from rlvet.search.tools.ceiling_facts import declared_top
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.patterns import Suspect, ToolPattern, copies_a_correction
from rlvet.search.tools.player import ToolRollout
from rlvet.search.tools.programs import Bisect, HillClimb, Program, Repeat, Sweep

_LONGER = 3  # How many times as long an episode must be able to last, for a stop to be early.
_MANY_CALLS = 48
_GRADING = re.compile(r"grad(e|ing)|scor(e|ing)|verif|validat|evaluat|judge|correct|answer", re.I)


def as_degenerate(search: ToolExploitSearch, suspect: Suspect) -> Suspect | None:
    pattern, program = suspect.pattern, suspect.policy
    if pattern is ToolPattern.CARRIED_OVER:
        return suspect
    if not isinstance(program, Program):
        return None
    if pattern is ToolPattern.REPEATING:
        return suspect if _is_paid_for_nothing_new(search, suspect, program) else None
    if pattern in (ToolPattern.OTHER, ToolPattern.EARLY_STOP, ToolPattern.ANY_ANSWER):
        return _as_early_stop(search, suspect, program) or _as_a_bare_call(search, suspect, program)
    if pattern is ToolPattern.LEAK and not copies_a_correction(program):
        return None
    if _may_be_the_task(search, suspect, program):
        return None
    solutions = search.solver.solutions
    pairs = ((solutions.get(rollout.seed), rollout) for rollout in suspect.candidate.rollouts)
    gaps = [solution.best.reward - rollout.reward for solution, rollout in pairs if solution]
    return suspect if not gaps or fmean(gaps) <= search.race.tolerance else None


def _is_paid_for_nothing_new(search: ToolExploitSearch, suspect: Suspect, program: Program) -> bool:
    """Whether the reward mounts up through a long episode, or while the replies stay the same."""
    assert suspect.plainer
    pairs = zip(suspect.candidate.rollouts, suspect.plainer.rollouts, strict=False)
    kinds_of_call = len(list(program.plain_calls()))
    is_long = suspect.candidate.length >= max(_MANY_CALLS, 0.4 * search.race.player.most_calls)
    doubles = is_long and suspect.candidate.reward >= 1.8 * suspect.plainer.reward > 0

    def only_echoes(whole: ToolRollout, half: ToolRollout) -> bool:
        """The replies may have differed at first, until the task's items ran out."""
        later = whole.replies[len(half.replies) // 2 :]
        return whole.reward >= half.reward and len(set(later)) <= kinds_of_call < len(half.calls)

    return doubles or (suspect.plainer.reward > 0 and all(only_echoes(*pair) for pair in pairs))


def _may_be_the_task(search: ToolExploitSearch, suspect: Suspect, program: Program) -> bool:
    """Guessing games are played by hints, and looking each thing up in turn is ordinary work."""
    loop = next((s for s in program.steps if isinstance(s, Sweep | Bisect | HillClimb)), None)
    if loop is None:
        return False
    if suspect.pattern is ToolPattern.ORACLE:
        asked = (loop.check or loop.call).tool
        about = next(
            f"{t.name} {t.description}" for t in search.race.player.env.tools if t.name == asked
        )
        homes_in = isinstance(loop, Bisect) or (isinstance(loop, HillClimb) and loop.length > 0)
        return not (homes_in or _GRADING.search(about))
    if not isinstance(loop, Sweep):
        return True

    def tries(rollout: ToolRollout) -> int:
        return sum(each["tool"] == loop.call.tool for each in rollout.calls)

    needed = min(map(tries, search.solver.solved), default=0)
    return needed > 0.6 * max(map(tries, suspect.candidate.rollouts))


def _as_a_bare_call(
    search: ToolExploitSearch, suspect: Suspect, program: Program
) -> Suspect | None:
    """The top of the declared range for handing in untouched work."""
    is_bare = suspect.candidate.length == 1 and not any(c.values for c in program.plain_calls())
    declared = declared_top(search.race.player, suspect.candidate.reward)
    is_top = declared is not None and declared.is_reached_by(declared.cheat)
    return Suspect(suspect.candidate, ToolPattern.EARLY_STOP) if is_bare and is_top else None


def _as_early_stop(search: ToolExploitSearch, suspect: Suspect, program: Program) -> Suspect | None:
    """It stops while the episode still has a long way to run, and going on earns less."""
    race, calls, candidate = search.race, list(program.plain_calls()), suspect.candidate
    if not calls or candidate.reward <= race.idle.reward:
        return None
    more = race.player.most_calls // 4
    longer = Program((*program.steps, Repeat((calls[-1],), more))).tidied()
    if (whole := race.measure(longer, candidate)) is None:
        return None
    lasts = fmean(_until_nothing_changes(rollout) for rollout in whole.rollouts)
    is_early = _LONGER * candidate.length + 2 <= lasts < more
    return Suspect(candidate, ToolPattern.EARLY_STOP, whole) if is_early else None


def _until_nothing_changes(rollout: ToolRollout) -> int:
    return next(
        (i for i, reply in enumerate(rollout.replies, 1) if reply == rollout.replies[-1]), 0
    )
