"""Plays an environment's evidence again, and shows its steps."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rlvet.commands import parsing
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.inspection import inspect_environment
from rlvet.commands.replay.hack import with_new_means
from rlvet.commands.replay.rerun import Rerun, blaming_file
from rlvet.commands.replay_task import retry
from rlvet.commands.showing import FindInvalidAction, GifMade, LinePrinted, ShowEpisodes
from rlvet.core.details import HackDetails, PlayDetails
from rlvet.core.events import Event
from rlvet.core.evidence import Evidence
from rlvet.core.files import write_atomically
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker

_FLAKY_TRIES = 20


def rerun_episodes(
    path: Path,
    evidence: Evidence,
    target: Target,
    say: Callable[[str], None],
    *,
    render: bool = False,
    gif: Path | None = None,
) -> Rerun:
    """Show the evidence's steps through `say`, and return what its rule sees in them now."""
    rule = all_rules()[evidence.rule]
    with blaming_file(path):
        _require_playable(rule, evidence)
        memory = evidence.memory and parsing.memory(evidence.memory)
        limits = Limits.of(parsing.seconds(evidence.step_timeout, "step_timeout"), 60, memory)
    target = with_named_rows(target, limits)
    with RestartingWorker(target, limits) as worker:
        traits, _ = inspect_environment(worker, target, limits)
        traits.goal, traits.repeatable = target.goal, evidence.repeatable
        hack = HackDetails.read(evidence.details)
        show = ShowEpisodes(
            evidence.episodes, hack.labels if hack else (), traits, render, bool(gif)
        )

        def relay(event: Event) -> None:
            if isinstance(event, LinePrinted):
                say(event.line)
            elif isinstance(event, GifMade) and gif:  # The worker's own write would be mirrored.
                write_atomically(gif, event.gif)

        further = [one for each in hack.further.values() for one in each] if hack else []
        scripts = (*evidence.episodes, *(one.script for one in further))
        if invalid := worker.run(FindInvalidAction(scripts)):
            return Rerun(remark=f"The saved action {invalid} is no longer in the action space.")
        worker.end_process()  # The inspection may have left state in the process.
        rerun = _play(worker, rule, evidence, traits, limits)
        worker.end_process()
        if rule.fault and rerun.recurrence(evidence):
            # A hang that has just been confirmed need not be waited out again.
            limits = replace(limits, step_timeout=min(2.0, limits.step_timeout))
        try:
            worker.run(show, relay, limits=limits)
        except WorkerDied as death:
            say(f"{death.call.label} failed")
        if hack:
            worker.end_process()
            rerun = with_new_means(rerun, worker, evidence, hack, traits, say)
    return rerun


def _play(
    worker: RestartingWorker, rule: Rule, evidence: Evidence, traits: EnvTraits, limits: Limits
) -> Rerun:
    is_flaky = rule.shrinks and (rule.flaky or not evidence.repeatable)
    for _ in range(_FLAKY_TRIES if is_flaky else 1):
        result = retry(worker, rule, evidence.reproducer, traits, limits, float("inf"))
        if isinstance(result, str):
            return Rerun(doubt=f"The evidence could not be played far enough to tell: {result}")
        rerun = Rerun(result)
        if rerun.recurrence(evidence):
            return rerun
    if not evidence.repeatable and not rule.flaky:
        return Rerun(remark="The environment did not repeat itself then, so this may be luck.")
    return Rerun(remark="Only what was saved was played, so audit again to be sure.")


def _require_playable(rule: Rule, evidence: Evidence) -> None:
    if rule.shrinks and not evidence.episodes and not evidence.details:
        raise ValueError("it has no episodes")
    played = PlayDetails.read(evidence.details)
    for key, value in (("study_seed", played.study_seed), ("study_steps", played.study_steps)):
        if value is not None and value > parsing.MOST_STEPS:
            raise ValueError(f'"{key}" is {value}')
