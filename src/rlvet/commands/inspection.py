"""Inspects an environment before the audit: builds it, plays a little, and notes its traits."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from time import monotonic

from rlvet.adapters.importing import load_function
from rlvet.commands.deaths import could_not_start
from rlvet.core.episode import Ending
from rlvet.core.errors import UsageError
from rlvet.core.events import Event, Exceeded, ViolationSeen
from rlvet.core.options import Limits
from rlvet.core.reproducer import Script
from rlvet.core.target import Target
from rlvet.kinds.registry import handler_for
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.snapshot import bytes_in, snapshot
from rlvet.rollout.traits import EnvTraits
from rlvet.rollout.user_policy import user_policies
from rlvet.rules.registry import all_rules
from rlvet.rules.scanner import EpisodeScanner
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

_EPISODES, _STEPS = 10, 20
# Of --time, at most: for timing, for one build, and for playing out.
_TIMING_SHARE, _BUILD_SHARE, _FINISHING_SHARE = 0.01, 1 / 8, 1 / 3
_SLOW_RESET, _SLOW_RESET_STEPS = 0.02, 20  # In seconds, and in steps.
_RESETS_A_STEP = 0.06  # What the rules' mix of long and short episodes comes to.


@dataclass(frozen=True)
class TraitsUpdated(Event):
    traits: EnvTraits


@dataclass(frozen=True)
class Inspect:
    """Emits the traits as they grow, since any call may be the worker's last."""

    limits: Limits
    whole_episodes: int = 0  # If any, each is played to its end, and there are at least so many.

    def run(self, context: RuleContext, emit: Emit) -> bool | None:
        """Return whether the target is a ready-made instance, or None if no episode would end."""
        context.traits.finishes_episodes = bool(self.whole_episodes)
        started, is_instance = monotonic(), context.factory.is_instance
        imported, adapter, traits = monotonic(), context.adapter, context.traits
        traits.build_seconds, traits.start_seconds = monotonic() - imported, monotonic() - started
        traits.kind, traits.time_limit = adapter.kind, adapter.time_limit
        traits.declared_limits = adapter.declared_limits
        traits.nondeterministic = adapter.nondeterministic or context.target.nondeterministic
        traits.repeatable = not traits.nondeterministic
        traits.no_op_action = context.handler.no_op_action(context.action_space)
        traits.agent_count = len(adapter.roster)
        for invariant in context.target.invariants:
            context.call(UserCall.IMPORT, load_function, invariant, "--invariant")
        user_policies(context)
        emit(TraitsUpdated(traits))
        scanner = EpisodeScanner(
            [r for r in all_rules().values() if r.scan and adapter.kind in r.kinds], emit
        )
        context.observe(scanner)  # A fault that comes only once may come now.
        seconds = _FINISHING_SHARE * self.limits.time
        deadline = monotonic() + seconds if self.whole_episodes else None
        try:
            with context.budget.part(deadline=deadline) as play:
                self._time_some_play(context, lambda: emit(TraitsUpdated(traits)))
        finally:
            context.observe(None)
            scanner.flush()
        return None if play.ran_out else is_instance

    def _time_some_play(self, context: RuleContext, tell: Callable[[], None]) -> None:
        traits, marks = context.traits, list[float]()
        resets, steps, lengths = list[float](), list[float](), list[int]()
        for number in range(_EPISODES):
            spent = sum(resets[1:]) + sum(steps[3:])
            if number >= max(2, self.whole_episodes) and spent > _TIMING_SHARE * self.limits.time:
                break
            script = context.new_script(min(_STEPS, 3 * 2 ** max(0, number - 1)))
            context.session.hand_over()  # Before the clock starts.
            if self.whole_episodes and not context.session.finish():
                raise context.budget.out_of_time()
            marks[:] = [monotonic()]
            episode = context.play(script, between=lambda: marks.append(monotonic()))
            gaps = [later - earlier for earlier, later in pairwise(marks)]
            resets, steps = resets + gaps[:1], steps + gaps[1:]
            lengths.append(episode.length if episode.ending is not Ending.CONTINUES else 100)
            traits.slow_resets = max(resets, default=0) > self.limits.step_timeout / 3
            context.session.slow_resets = traits.slow_resets
            traits.step_bytes = max(traits.step_bytes, bytes_in(snapshot(context.session.returned)))
            if steps:
                share = max(_RESETS_A_STEP, 1 / statistics.fmean(lengths))
                reset_seconds = statistics.median_low(resets)
                traits.step_seconds = statistics.median_low(steps) + share * reset_seconds
            tell()
        if not resets and episode.fault:
            if context.target.reset_kwargs:
                raise UsageError(f"With these --reset-kwarg values, {episode.fault.message}")
            if advice := context.handler.advice_on_failed_reset(context.target, episode.fault):
                raise UsageError(advice)
        traits.playable = bool(steps)
        if steps and reset_seconds > max(_SLOW_RESET, _SLOW_RESET_STEPS * min(steps)):
            traits.seeding_is_slow = _seconds_for_unseeded_reset(context) < reset_seconds / 4
        tell()
        if traits.playable:
            context.handler.measure(context, self.limits)
            tell()


def _seconds_for_unseeded_reset(context: RuleContext) -> float:
    context.session.hand_over()
    started = monotonic()
    return inf if context.play(Script(None)).fault else monotonic() - started


@dataclass(frozen=True)
class TryRebuilding:
    """Returns the seconds that a second build takes, or None if the environment allows none."""

    def run(self, context: RuleContext, emit: Emit) -> float | None:
        old = context.adapter.inner
        worked_before = not context.play(Script(1)).fault
        context.close()
        started = monotonic()
        try:
            new = context.adapter.inner
        except UsageError:
            return None
        seconds = monotonic() - started
        return None if new is old or (context.play(Script(1)).fault and worked_before) else seconds


@dataclass(frozen=True)
class _Inspection:
    traits: EnvTraits
    events: list[Event]
    is_instance: bool | None = None
    death: WorkerDied | None = None

    @property
    def resets_until_one_failed(self) -> int:
        """0 if none failed."""
        if self.death and self.death.call is UserCall.RESET:
            return len(self.death.history)
        for event in self.events:
            if isinstance(event, ViolationSeen) and all_rules()[event.rule].fault:
                violation = event.violation
                if violation.step == 0 and violation.reproducer:
                    return len(violation.earlier) + len(violation.reproducer.episodes)
        return 0


def _try_to_inspect(worker: RestartingWorker, target: Target, task: Inspect) -> _Inspection:
    learned, events = list[EnvTraits](), list[Event]()

    def note(event: Event) -> None:
        if isinstance(event, TraitsUpdated):
            learned.append(event.traits)
        elif isinstance(event, ViolationSeen | Exceeded):
            events.append(event)

    try:
        is_instance = worker.run(task, note)
    except WorkerDied as death:
        if not learned:
            raise could_not_start(target, death) from None
        return _Inspection(learned[-1], events, death=death)
    return _Inspection(learned[-1], events, is_instance)


def inspect_environment(
    worker: RestartingWorker, target: Target, limits: Limits, on_event: Emit = lambda _: None
) -> tuple[EnvTraits, WorkerDied | None]:
    """Return the environment's traits, and the death that cut the inspection short if one did."""
    inspection = _try_to_inspect(worker, target, Inspect(limits))
    resets = inspection.resets_until_one_failed
    if resets > 1 and handler_for(inspection.traits.kind).cuts_episodes_short:
        # It may only refuse a reset in mid-episode, which a trainer never asks for.
        worker.end_process()
        patient = _try_to_inspect(worker, target, Inspect(limits, whole_episodes=resets))
        unfinished = patient.is_instance is None and not patient.death
        if unfinished and resets == 2:
            raise UsageError(
                f"The second reset() of {target.source.text} failed. It came in mid-episode, "
                "which may be all that is wrong, but no episode could be played to its end to "
                "tell. Allow early resets for the audit, or raise --time."
            )
        if unfinished or patient.resets_until_one_failed:
            worker.end_process()
        else:
            inspection = patient
    for event in inspection.events:
        on_event(event)
    traits = inspection.traits
    if inspection.death or inspection.is_instance:
        return traits, inspection.death
    if (time_to_rebuild := traits.build_seconds / _BUILD_SHARE) > limits.time:
        time_to_inspect = max(traits.time_to_inspect, time_to_rebuild)
        return replace(traits, slow_to_build=True, time_to_inspect=time_to_inspect), None
    try:
        seconds = worker.run(TryRebuilding(), limits=with_short_start_timeout(limits, traits))
    except WorkerDied:
        seconds = None
    if seconds is None:
        worker.end_process()
        return traits, None
    return replace(traits, rebuilds=True, build_seconds=seconds), None


def with_short_start_timeout(limits: Limits, traits: EnvTraits) -> Limits:
    """Limits for work that may well block, now that it is known how long start-up takes."""
    patience = max(limits.step_timeout, 4 * traits.start_seconds, 5.0)
    return limits if traits.slow_resets else replace(limits, start_timeout=patience)
