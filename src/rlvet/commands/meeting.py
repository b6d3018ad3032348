"""The first contact with an environment: build it, play a little, and learn its traits."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from time import monotonic
from typing import Any

from rlvet.adapters.references import load_function
from rlvet.core.episode import Ending, FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.events import Event, Exceeded, Seen
from rlvet.core.kinds import Kind
from rlvet.core.settings import Limits, Subject
from rlvet.core.trial import Script
from rlvet.rollout import global_random
from rlvet.rollout.actions import to_plain
from rlvet.rollout.difference import difference
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rollout.peeking import peeking_is_harmless
from rlvet.rollout.policy import UserPolicy
from rlvet.rollout.sampling import calmest
from rlvet.rollout.session import OutOfTime
from rlvet.rollout.snapshot import bytes_in, snapshot
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules
from rlvet.rules.watch import Watch
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died
from rlvet.runtime.task import Emit

_EPISODES, _STEPS = 10, 20
_SMALL_STEP = 4000  # Bytes.
# Of --time, at most: for timing, for the test of plainness, for one build, and for playing out.
_TIMING_SHARE, _PLAIN_SHARE, _BUILD_SHARE, _FINISHING_SHARE = 0.01, 0.02, 1 / 8, 1 / 3
_RESETS_A_STEP = 0.06  # What the rules' mix of long and short episodes comes to.


@dataclass(frozen=True)
class Learned(Event):
    traits: Traits


@dataclass(frozen=True)
class Meet:
    """Emits the traits as it learns them, since any call may be the worker's last."""

    limits: Limits
    whole_episodes: int = 0  # If any, each is played to its end, and there are at least so many.

    def run(self, lab: Lab, emit: Emit) -> bool | None:
        """Return whether the target is a ready-made instance, or None if no episode would end."""
        lab.traits.finishes_episodes = bool(self.whole_episodes)
        started, is_instance = monotonic(), lab.target.is_instance
        imported, adapter, traits = monotonic(), lab.adapter, lab.traits
        traits.build_seconds, traits.start_seconds = monotonic() - imported, monotonic() - started
        traits.kind, traits.time_limit = adapter.kind, adapter.time_limit
        traits.nondeterministic = adapter.nondeterministic or lab.subject.nondeterministic
        traits.repeatable = not traits.nondeterministic
        traits.calmest_action = to_plain(lab.action_space, calmest(lab.action_space))
        for invariant in lab.subject.invariants:
            lab.call(Call.IMPORT, load_function, invariant, "--invariant")
        if lab.subject.policy:
            UserPolicy(lab, lab.subject.policy)
        emit(Learned(traits))
        watch = Watch([r for r in all_rules().values() if r.scan and adapter.kind in r.kinds], emit)
        lab.observe(watch)  # A fault that comes only once may come now.
        if self.whole_episodes:
            lab.session.deadline = monotonic() + _FINISHING_SHARE * self.limits.time
        try:
            self._time_some_play(lab, lambda: emit(Learned(traits)))
        except OutOfTime:
            return None
        finally:
            lab.session.deadline = lab.deadline
            lab.observe(None)
            watch.flush()
        return is_instance

    def _time_some_play(self, lab: Lab, tell: Callable[[], None]) -> None:
        traits, marks = lab.traits, list[float]()
        resets, steps, lengths = list[float](), list[float](), list[int]()
        for number in range(_EPISODES):
            spent = sum(resets[1:]) + sum(steps[3:])
            if number >= max(2, self.whole_episodes) and spent > _TIMING_SHARE * self.limits.time:
                break
            script = lab.draft(min(_STEPS, 3 * 2 ** max(0, number - 1)))
            lab.session.hand_over()  # Before the clock starts.
            if self.whole_episodes and not lab.session.finish():
                raise OutOfTime
            marks[:] = [monotonic()]
            episode = lab.play(script, between=lambda: marks.append(monotonic()))
            gaps = [later - earlier for earlier, later in pairwise(marks)]
            resets, steps = resets + gaps[:1], steps + gaps[1:]
            lengths.append(episode.length if episode.ending is not Ending.CONTINUES else 100)
            traits.slow_resets = max(resets, default=0) > self.limits.step_timeout / 3
            lab.session.slow_resets = traits.slow_resets
            traits.step_bytes = max(traits.step_bytes, bytes_in(snapshot(lab.session.returned)))
            if steps:
                share = max(_RESETS_A_STEP, 1 / statistics.fmean(lengths))
                reset_seconds = statistics.median_low(resets)
                traits.step_seconds = statistics.median_low(steps) + share * reset_seconds
            tell()
        if not resets and lab.subject.reset_kwargs and episode.fault:
            raise UsageError(f"With these --reset-kwarg values, {episode.fault.message}")
        if (
            not resets
            and traits.kind is Kind.TOOLS
            and episode.fault
            and episode.fault.kind is FaultKind.RAISED
            and not lab.subject.tools.rows
        ):
            raise UsageError(
                f"With no dataset, {episode.fault.message}\n"
                "If it needs columns, give --dataset FILE or --reset-kwarg NAME=VALUE."
            )
        traits.playable = bool(steps)
        if traits.kind is Kind.TOOLS:
            tell()
            lab.observe(None)  # What peeking breaks is no fault of the environment.
            traits.score_can_be_peeked = traits.playable and peeking_is_harmless(lab)
        elif traits.playable:
            traits.time_to_meet = _STEPS * traits.step_seconds / _PLAIN_SHARE
            traits.is_plain = traits.time_to_meet <= self.limits.time and _is_plain(lab)
        tell()


def _is_plain(lab: Lab) -> bool:
    session, returned = lab.session, list[Any]()
    before = global_random.state()
    actions = islice(lab.behaviours.uniform(), lab.horizon(_STEPS))
    episode = session.play(
        1, actions, between=lambda: returned.append(session.returned[0]), global_seed=None
    )
    session.reset(2, global_seed=None)
    return (
        lab.traits.step_bytes < _SMALL_STEP
        and global_random.state() == before
        and all(mask is None for mask in episode.masks)
        and difference(snapshot(returned), episode.observations) is None
        and len(set(map(repr, returned))) > 1  # Or an overwrite could not have shown.
    )


@dataclass(frozen=True)
class TryRebuilding:
    """Returns the seconds that a second build takes, or None if the environment allows none."""

    def run(self, lab: Lab, emit: Emit) -> float | None:
        old = lab.adapter.inner
        worked_before = not lab.play(Script(1)).fault
        lab.close()
        started = monotonic()
        try:
            new = lab.adapter.inner
        except UsageError:
            return None
        seconds = monotonic() - started
        return None if new is old or (lab.play(Script(1)).fault and worked_before) else seconds


@dataclass(frozen=True)
class _Meeting:
    traits: Traits
    events: list[Event]
    is_instance: bool | None = None
    death: Died | None = None

    @property
    def resets_until_one_failed(self) -> int:
        """0 if none failed."""
        if self.death and self.death.call is Call.RESET:
            return len(self.death.history)
        for event in self.events:
            if isinstance(event, Seen) and all_rules()[event.rule].fault:
                sighting = event.sighting
                if sighting.step == 0 and sighting.trial:
                    return len(sighting.earlier) + len(sighting.trial.episodes)
        return 0


def _try_to_meet(crew: Crew, subject: Subject, task: Meet) -> _Meeting:
    learned, events = list[Traits](), list[Event]()

    def note(event: Event) -> None:
        if isinstance(event, Learned):
            learned.append(event.traits)
        elif isinstance(event, Seen | Exceeded):
            events.append(event)

    try:
        is_instance = crew.worker.run(task, note)
    except Died as death:
        if not learned:
            raise could_not_start(subject, death) from None
        return _Meeting(learned[-1], events, death=death)
    return _Meeting(learned[-1], events, is_instance)


def meet(
    crew: Crew, subject: Subject, limits: Limits, on_event: Emit = lambda _: None
) -> tuple[Traits, Died | None]:
    """Return the environment's traits, and the death that cut the meeting short if one did."""
    met = _try_to_meet(crew, subject, Meet(limits))
    if (resets := met.resets_until_one_failed) > 1 and met.traits.kind is not Kind.TOOLS:
        # It may only refuse a reset in mid-episode, which a trainer never asks for.
        crew.dismiss()
        patient = _try_to_meet(crew, subject, Meet(limits, whole_episodes=resets))
        unfinished = patient.is_instance is None and not patient.death
        if unfinished and resets == 2:
            raise UsageError(
                f"The second reset() of {subject.target.text} failed. It came in mid-episode, "
                "which may be all that is wrong, but no episode could be played to its end to "
                "tell. Allow early resets for the audit, or raise --time."
            )
        if unfinished or patient.resets_until_one_failed:
            crew.dismiss()
        else:
            met = patient
    for event in met.events:
        on_event(event)
    traits = met.traits
    if met.death or met.is_instance:
        return traits, met.death
    if (time_to_rebuild := traits.build_seconds / _BUILD_SHARE) > limits.time:
        time_to_meet = max(traits.time_to_meet, time_to_rebuild)
        return replace(traits, slow_to_build=True, time_to_meet=time_to_meet), None
    try:
        seconds = crew.worker.run(TryRebuilding(), limits=wary(limits, traits))
    except Died:
        seconds = None
    if seconds is None:
        crew.dismiss()
        return traits, None
    return replace(traits, rebuilds=True, build_seconds=seconds), None


def wary(limits: Limits, traits: Traits) -> Limits:
    """Limits for work that may well block, now that it is known how long start-up takes."""
    patience = max(limits.step_timeout, 4 * traits.start_seconds, 5.0)
    return limits if traits.slow_resets else replace(limits, start_timeout=patience)


def could_not_start(subject: Subject, death: Died) -> UsageError:
    advice = {
        FaultKind.HUNG: " If it needs longer, raise --time.",
        FaultKind.OUT_OF_MEMORY: " If it needs more, raise --memory.",
    }.get(death.fault.kind, "")
    lines = [f"Could not run {subject.target.text}: {death.fault.message}{advice}"]
    lines += [f"  at {frame}" for frame in death.fault.frames[-3:]]
    lines += [f"  printed: {line}" for line in death.output.splitlines()[-5:]]
    return UsageError("\n".join(lines))
