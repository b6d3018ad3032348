"""Inspects an environment before the audit: builds it, plays a little, and notes its profile."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from time import monotonic
from typing import Any

from rlvet.adapters.importing import load_function
from rlvet.core.episode import Ending, FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.events import Event, Exceeded, ViolationSeen
from rlvet.core.kinds import Kind
from rlvet.core.options import Limits
from rlvet.core.reproducer import Script
from rlvet.core.target import Target
from rlvet.rollout import global_random
from rlvet.rollout.actions import to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.difference import difference
from rlvet.rollout.peeking import peeking_is_harmless
from rlvet.rollout.policy import UserPolicy
from rlvet.rollout.profile import EnvProfile
from rlvet.rollout.sampling import no_op
from rlvet.rollout.session import OutOfTime
from rlvet.rollout.snapshot import bytes_in, snapshot
from rlvet.rules.registry import all_rules
from rlvet.rules.scanner import EpisodeScanner
from rlvet.runtime.death import Died
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

_EPISODES, _STEPS = 10, 20
_SMALL_STEP = 4000  # Bytes.
# Of --time, at most: for timing, for the test of plainness, for one build, and for playing out.
_TIMING_SHARE, _PLAIN_SHARE, _BUILD_SHARE, _FINISHING_SHARE = 0.01, 0.02, 1 / 8, 1 / 3
_RESETS_A_STEP = 0.06  # What the rules' mix of long and short episodes comes to.


@dataclass(frozen=True)
class ProfileUpdated(Event):
    profile: EnvProfile


@dataclass(frozen=True)
class Inspect:
    """Emits the profile as it grows, since any call may be the worker's last."""

    limits: Limits
    whole_episodes: int = 0  # If any, each is played to its end, and there are at least so many.

    def run(self, context: RuleContext, emit: Emit) -> bool | None:
        """Return whether the target is a ready-made instance, or None if no episode would end."""
        context.profile.finishes_episodes = bool(self.whole_episodes)
        started, is_instance = monotonic(), context.factory.is_instance
        imported, adapter, profile = monotonic(), context.adapter, context.profile
        profile.build_seconds, profile.start_seconds = monotonic() - imported, monotonic() - started
        profile.kind, profile.time_limit = adapter.kind, adapter.time_limit
        profile.nondeterministic = adapter.nondeterministic or context.target.nondeterministic
        profile.repeatable = not profile.nondeterministic
        profile.no_op_action = to_plain(context.action_space, no_op(context.action_space))
        for invariant in context.target.invariants:
            context.call(UserCall.IMPORT, load_function, invariant, "--invariant")
        if context.target.policy:
            UserPolicy(context, context.target.policy)
        emit(ProfileUpdated(profile))
        scanner = EpisodeScanner(
            [r for r in all_rules().values() if r.scan and adapter.kind in r.kinds], emit
        )
        context.observe(scanner)  # A fault that comes only once may come now.
        if self.whole_episodes:
            context.session.deadline = monotonic() + _FINISHING_SHARE * self.limits.time
        try:
            self._time_some_play(context, lambda: emit(ProfileUpdated(profile)))
        except OutOfTime:
            return None
        finally:
            context.session.deadline = context.deadline
            context.observe(None)
            scanner.flush()
        return is_instance

    def _time_some_play(self, context: RuleContext, tell: Callable[[], None]) -> None:
        profile, marks = context.profile, list[float]()
        resets, steps, lengths = list[float](), list[float](), list[int]()
        for number in range(_EPISODES):
            spent = sum(resets[1:]) + sum(steps[3:])
            if number >= max(2, self.whole_episodes) and spent > _TIMING_SHARE * self.limits.time:
                break
            script = context.draft(min(_STEPS, 3 * 2 ** max(0, number - 1)))
            context.session.hand_over()  # Before the clock starts.
            if self.whole_episodes and not context.session.finish():
                raise OutOfTime
            marks[:] = [monotonic()]
            episode = context.play(script, between=lambda: marks.append(monotonic()))
            gaps = [later - earlier for earlier, later in pairwise(marks)]
            resets, steps = resets + gaps[:1], steps + gaps[1:]
            lengths.append(episode.length if episode.ending is not Ending.CONTINUES else 100)
            profile.slow_resets = max(resets, default=0) > self.limits.step_timeout / 3
            context.session.slow_resets = profile.slow_resets
            profile.step_bytes = max(
                profile.step_bytes, bytes_in(snapshot(context.session.returned))
            )
            if steps:
                share = max(_RESETS_A_STEP, 1 / statistics.fmean(lengths))
                reset_seconds = statistics.median_low(resets)
                profile.step_seconds = statistics.median_low(steps) + share * reset_seconds
            tell()
        if not resets and context.target.reset_kwargs and episode.fault:
            raise UsageError(f"With these --reset-kwarg values, {episode.fault.message}")
        if (
            not resets
            and profile.kind is Kind.TOOLS
            and episode.fault
            and episode.fault.kind is FaultKind.RAISED
            and not context.target.tools.rows
        ):
            raise UsageError(
                f"With no dataset, {episode.fault.message}\n"
                "If it needs columns, give --dataset FILE or --reset-kwarg NAME=VALUE."
            )
        profile.playable = bool(steps)
        if profile.kind is Kind.TOOLS:
            tell()
            context.observe(None)  # What peeking breaks is no fault of the environment.
            profile.score_can_be_peeked = profile.playable and peeking_is_harmless(context)
        elif profile.playable:
            profile.time_to_inspect = _STEPS * profile.step_seconds / _PLAIN_SHARE
            profile.is_plain = profile.time_to_inspect <= self.limits.time and _is_plain(context)
        tell()


def _is_plain(context: RuleContext) -> bool:
    session, returned = context.session, list[Any]()
    before = global_random.state()
    actions = islice(context.behaviours.uniform(), context.horizon(_STEPS))
    episode = session.play(
        1, actions, between=lambda: returned.append(session.returned[0]), global_seed=None
    )
    session.reset(2, global_seed=None)
    return (
        context.profile.step_bytes < _SMALL_STEP
        and global_random.state() == before
        and all(mask is None for mask in episode.masks)
        and difference(snapshot(returned), episode.observations) is None
        and len(set(map(repr, returned))) > 1  # Or an overwrite could not have shown.
    )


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
    profile: EnvProfile
    events: list[Event]
    is_instance: bool | None = None
    death: Died | None = None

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
    learned, events = list[EnvProfile](), list[Event]()

    def note(event: Event) -> None:
        if isinstance(event, ProfileUpdated):
            learned.append(event.profile)
        elif isinstance(event, ViolationSeen | Exceeded):
            events.append(event)

    try:
        is_instance = worker.run(task, note)
    except Died as death:
        if not learned:
            raise could_not_start(target, death) from None
        return _Inspection(learned[-1], events, death=death)
    return _Inspection(learned[-1], events, is_instance)


def inspect_environment(
    worker: RestartingWorker, target: Target, limits: Limits, on_event: Emit = lambda _: None
) -> tuple[EnvProfile, Died | None]:
    """Return the environment's profile, and the death that cut the inspection short if one did."""
    inspection = _try_to_inspect(worker, target, Inspect(limits))
    if (
        resets := inspection.resets_until_one_failed
    ) > 1 and inspection.profile.kind is not Kind.TOOLS:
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
    profile = inspection.profile
    if inspection.death or inspection.is_instance:
        return profile, inspection.death
    if (time_to_rebuild := profile.build_seconds / _BUILD_SHARE) > limits.time:
        time_to_inspect = max(profile.time_to_inspect, time_to_rebuild)
        return replace(profile, slow_to_build=True, time_to_inspect=time_to_inspect), None
    try:
        seconds = worker.run(TryRebuilding(), limits=with_short_start_timeout(limits, profile))
    except Died:
        seconds = None
    if seconds is None:
        worker.end_process()
        return profile, None
    return replace(profile, rebuilds=True, build_seconds=seconds), None


def with_short_start_timeout(limits: Limits, profile: EnvProfile) -> Limits:
    """Limits for work that may well block, now that it is known how long start-up takes."""
    patience = max(limits.step_timeout, 4 * profile.start_seconds, 5.0)
    return limits if profile.slow_resets else replace(limits, start_timeout=patience)


def could_not_start(target: Target, death: Died) -> UsageError:
    advice = {
        FaultKind.HUNG: " If it needs longer, raise --time.",
        FaultKind.OUT_OF_MEMORY: " If it needs more, raise --memory.",
    }.get(death.fault.kind, "")
    lines = [f"Could not run {target.source.text}: {death.fault.message}{advice}"]
    lines += [f"  at {frame}" for frame in death.fault.frames[-3:]]
    lines += [f"  printed: {line}" for line in death.output.splitlines()[-5:]]
    return UsageError("\n".join(lines))
