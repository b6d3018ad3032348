"""Plays an environment's evidence again, and shows its steps."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rlvet.commands import options
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.meeting import meet
from rlvet.commands.replay.request import Replayed
from rlvet.commands.retrial import retry
from rlvet.commands.showing import Drawn, FindStranger, Said, Show
from rlvet.core.errors import UsageError, suggest
from rlvet.core.events import Event
from rlvet.core.evidence import Evidence
from rlvet.core.files import write_atomically
from rlvet.core.settings import Limits, Subject
from rlvet.core.trial import Sighting
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died

_FLAKY_TRIES = 20


def replay_episodes(
    path: Path,
    evidence: Evidence,
    subject: Subject,
    say: Callable[[str], None],
    *,
    render: bool = False,
    gif: Path | None = None,
) -> Replayed:
    """Show the evidence's steps through `say`, and return whether its fault is still there."""
    rule = _rule(path, evidence)
    try:
        memory = evidence.memory and options.memory(evidence.memory)
        limits = Limits.of(options.seconds(evidence.step_timeout, "step_timeout"), 60, memory)
    except UsageError as error:
        raise UsageError(f"{path} is not usable evidence: {error}") from None
    subject = with_named_rows(subject, limits)
    with Crew(subject, limits) as crew:
        traits, _ = meet(crew, subject, limits)
        traits.goal, traits.repeatable = subject.goal, evidence.repeatable
        labels = tuple(map(str, evidence.details.get("labels") or ()))
        show = Show(evidence.episodes, labels, traits, render, bool(gif))

        def relay(event: Event) -> None:
            if isinstance(event, Said):
                say(event.line)
            elif isinstance(event, Drawn) and gif:  # The worker's own write would be mirrored.
                write_atomically(gif, event.gif)

        if stranger := crew.worker.run(FindStranger(evidence.episodes)):
            return Replayed(None, f"The saved action {stranger} is no longer in the action space.")
        crew.dismiss()  # The meeting may have left state in the process.
        result = _judge(crew, rule, evidence, traits, limits)
        crew.dismiss()
        try:
            crew.worker.run(show, relay, limits=_impatient(limits, result, rule))
        except Died as death:
            say(f"{death.call.label} failed")
    if isinstance(result, str):
        raise UsageError(f"The evidence could not be played far enough to tell: {result}")
    if result is None and not evidence.repeatable and not rule.flaky:
        return Replayed(None, "The environment did not repeat itself then, so this may be luck.")
    return Replayed(result)


def _judge(
    crew: Crew, rule: Rule, evidence: Evidence, traits: Traits, limits: Limits
) -> Sighting | str | None:
    is_flaky = rule.shrinks and (rule.flaky or not evidence.repeatable)
    for _ in range(_FLAKY_TRIES if is_flaky else 1):
        result = retry(crew, rule, evidence.trial, traits, limits, float("inf"))
        if isinstance(result, str):
            return result
        for seen in result:
            if (seen.severity or rule.severity).rank <= evidence.severity.rank:
                return seen
    return None


def _impatient(limits: Limits, result: Sighting | str | None, rule: Rule) -> Limits:
    """A hang that has just been confirmed need not be waited out again."""
    if rule.fault and isinstance(result, Sighting):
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
        if type(value) is not int or not 0 <= value <= options.MOST_STEPS:
            raise UsageError(f'{path} is not usable evidence: "{key}" is {value!r}.')
    return rule
