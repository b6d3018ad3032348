"""Plays an environment's evidence again, and shows its steps."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rlvet.commands import parsing
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.inspection import inspect_environment
from rlvet.commands.replay.request import Replayed
from rlvet.commands.replay_task import retry
from rlvet.commands.showing import FindInvalidAction, GifMade, LinePrinted, Show
from rlvet.core.errors import UsageError, suggest
from rlvet.core.events import Event
from rlvet.core.evidence import Evidence
from rlvet.core.files import write_atomically
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.core.violation import Violation
from rlvet.rollout.profile import EnvProfile
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule
from rlvet.runtime.death import Died
from rlvet.runtime.restarting_worker import RestartingWorker

_FLAKY_TRIES = 20


def replay_episodes(
    path: Path,
    evidence: Evidence,
    target: Target,
    say: Callable[[str], None],
    *,
    render: bool = False,
    gif: Path | None = None,
) -> Replayed:
    """Show the evidence's steps through `say`, and return whether its fault is still there."""
    rule = _rule(path, evidence)
    try:
        memory = evidence.memory and parsing.memory(evidence.memory)
        limits = Limits.of(parsing.seconds(evidence.step_timeout, "step_timeout"), 60, memory)
    except UsageError as error:
        raise UsageError(f"{path} is not usable evidence: {error}") from None
    target = with_named_rows(target, limits)
    with RestartingWorker(target, limits) as worker:
        profile, _ = inspect_environment(worker, target, limits)
        profile.goal, profile.repeatable = target.goal, evidence.repeatable
        labels = tuple(map(str, evidence.details.get("labels") or ()))
        show = Show(evidence.episodes, labels, profile, render, bool(gif))

        def relay(event: Event) -> None:
            if isinstance(event, LinePrinted):
                say(event.line)
            elif isinstance(event, GifMade) and gif:  # The worker's own write would be mirrored.
                write_atomically(gif, event.gif)

        if invalid := worker.run(FindInvalidAction(evidence.episodes)):
            return Replayed(None, f"The saved action {invalid} is no longer in the action space.")
        worker.end_process()  # The inspection may have left state in the process.
        result = _judge(worker, rule, evidence, profile, limits)
        worker.end_process()
        try:
            worker.run(show, relay, limits=_impatient(limits, result, rule))
        except Died as death:
            say(f"{death.call.label} failed")
    if isinstance(result, str):
        raise UsageError(f"The evidence could not be played far enough to tell: {result}")
    if result is None and not evidence.repeatable and not rule.flaky:
        return Replayed(None, "The environment did not repeat itself then, so this may be luck.")
    return Replayed(result)


def _judge(
    worker: RestartingWorker, rule: Rule, evidence: Evidence, profile: EnvProfile, limits: Limits
) -> Violation | str | None:
    is_flaky = rule.shrinks and (rule.flaky or not evidence.repeatable)
    for _ in range(_FLAKY_TRIES if is_flaky else 1):
        result = retry(worker, rule, evidence.reproducer, profile, limits, float("inf"))
        if isinstance(result, str):
            return result
        for seen in result:
            if (seen.severity or rule.severity).rank <= evidence.severity.rank:
                return seen
    return None


def _impatient(limits: Limits, result: Violation | str | None, rule: Rule) -> Limits:
    """A hang that has just been confirmed need not be waited out again."""
    if rule.fault and isinstance(result, Violation):
        return replace(limits, step_timeout=min(2.0, limits.step_timeout))
    return limits


def _rule(path: Path, evidence: Evidence) -> Rule:
    if evidence.rule not in all_rules():
        hint = suggest(evidence.rule, all_rules())
        raise UsageError(f"{path} is for the rule {evidence.rule!r}, which this rlvet lacks.{hint}")
    rule = all_rules()[evidence.rule]
    if rule.shrinks and not evidence.episodes and not evidence.details:
        raise UsageError(f"{path} is not usable evidence: it has no episodes.")
    for key in ("study_seed", "study_steps"):
        value = evidence.details.get(key, 0)
        if type(value) is not int or not 0 <= value <= parsing.MOST_STEPS:
            raise UsageError(f'{path} is not usable evidence: "{key}" is {value!r}.')
    return rule
