"""Adds traces and animations to a finished report. Nothing here can change or fail the audit."""

from dataclasses import replace
from time import monotonic

from rlvet.commands.check.audit import Interrupted, Progress
from rlvet.commands.check.illustration_tasks import Animate, EpisodesToShow, Played, Transcribe
from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.details import HackDetails
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Event
from rlvet.core.illustrations import Trace
from rlvet.core.kinds import Kind
from rlvet.core.options import CheckOptions
from rlvet.core.report import Finding, Report
from rlvet.core.target import ObjectRef
from rlvet.core.violation import Severity
from rlvet.kinds.registry import handler_for
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker

_MOST_SHOWN = 6
_EXAMPLE = -1  # In place of a finding's index.
# Shares of --time, for the traces alone and with animations.
_SHARE, _FULL_SHARE, _LEAST_SECONDS = 0.1, 0.33, 3.0


def illustrated(
    report: Report, options: CheckOptions, progress: Progress | None = None, *, fully: bool
) -> Report:
    """Trace each exploit and its honest rival; if `fully`, other faults too, and animate them."""
    requests = [] if report.kind is Kind.TEXT else _requests(report, options, fully)
    if not requests:
        return report
    seconds = max(_LEAST_SECONDS, options.limits.time * (_FULL_SHARE if fully else _SHARE))
    budget = Budget(deadline=monotonic() + seconds)
    traces: dict[int, tuple[Trace, ...]] = {}

    def tick() -> None:
        if progress:
            progress("illustrating", 1.0, report.steps)
        budget.check_time()

    def keep(event: Event) -> None:
        if isinstance(event, Played):
            traces[event.key] = event.traces

    traits, obstacle = EnvTraits(), None
    try:
        with RestartingWorker(options.target, options.limits, tick) as worker:
            # Every trace is safe before the first call to render(), which may be the last.
            worker.run(Transcribe(tuple(s for s in requests if s.key != _EXAMPLE), traits), keep)
            if fully and _can_be_rendered(report):
                animated = tuple(request for request in requests if request.labels)
                obstacle = worker.run(Animate(animated, traits), keep)
    except OutOfBudget:
        obstacle = f"Playing the episodes took over {seconds:.0f} s. Raise --time."
    except WorkerDied as death:
        obstacle = death.fault.message
    except (UsageError, OSError) as error:
        obstacle = str(error)
    except InternalError as error:
        obstacle = str(error).strip().splitlines()[-1]
    except KeyboardInterrupt:
        raise Interrupted(_with(report, traces, "It was interrupted.")) from None
    return _with(report, traces, obstacle)


def _requests(report: Report, options: CheckOptions, fully: bool) -> list[EpisodesToShow]:
    hacks, faults = [], []
    for key, finding in enumerate(report.findings):
        evidence = finding.evidence
        if hack := HackDetails.read(evidence.details):
            goal = None if evidence.goal is None else ObjectRef(evidence.goal)
            hacks.append(
                EpisodesToShow(
                    key, evidence.episodes, hack.labels[-2:], options.target.goal or goal
                )
            )
        elif fully and _shows_in_one_episode(finding):
            faults.append(EpisodesToShow(key, evidence.episodes))
    requests = [*hacks, *faults][:_MOST_SHOWN]
    if fully and not hacks and _can_be_rendered(report):
        requests.append(_example(report))
    return requests


def _can_be_rendered(report: Report) -> bool:
    return report.kind is None or handler_for(report.kind).can_be_rendered


def _shows_in_one_episode(finding: Finding) -> bool:
    """Not a comparison, which plain play would not show, nor a fault that kills its worker."""
    rule = all_rules()[finding.rule]
    is_plain = rule.scan is not None and rule.fault in (None, FaultKind.RAISED, FaultKind.MALFORMED)
    return is_plain and finding.severity is not Severity.NOTE and bool(finding.evidence.recurred)


def _example(report: Report) -> EpisodesToShow:
    best = max(report.baselines, key=lambda baseline: baseline.mean, default=None)
    if best and best.example:
        return EpisodesToShow(
            _EXAMPLE, (best.example,), (f"{best.name}, the best of the baselines",)
        )
    return EpisodesToShow(_EXAMPLE, (), ("random play",))


def _with(report: Report, traces: dict[int, tuple[Trace, ...]], obstacle: str | None) -> Report:
    findings = (replace(one, traces=traces.get(key, ())) for key, one in enumerate(report.findings))
    example = traces[_EXAMPLE][0] if _EXAMPLE in traces else None
    return replace(report, findings=tuple(findings), example=example, not_illustrated=obstacle)
