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
from rlvet.rollout.snapshot import bytes_in, snapshot
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules
from rlvet.rules.watch import Watch
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died
from rlvet.runtime.task import Emit

_EPISODES, _STEPS = 10, 20
_CHEAP_STEP, _SMALL_STEP = 2e-3, 4000  # Seconds and bytes.
_RESETS_A_STEP = 0.06  # What the rules' mix of long and short episodes comes to.


@dataclass(frozen=True)
class Learned(Event):
    traits: Traits


@dataclass(frozen=True)
class Meet:
    """Emits the traits as it learns them, since any call may be the worker's last."""

    limits: Limits

    def run(self, lab: Lab, emit: Emit) -> bool:
        """Return whether the target is a ready-made instance."""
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
        self._time_some_play(lab, lambda: emit(Learned(traits)))
        lab.observe(None)
        watch.flush()
        return is_instance

    def _time_some_play(self, lab: Lab, tell: Callable[[], None]) -> None:
        traits, marks = lab.traits, list[float]()
        resets, steps, lengths = list[float](), list[float](), list[int]()
        for number in range(_EPISODES):
            if number > 1 and sum(resets[1:]) + sum(steps[3:]) > self.limits.time / 100:
                break
            script = lab.draft(min(_STEPS, 3 * 2 ** max(0, number - 1)))
            lab.session.hand_over()  # Before the clock starts.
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
        else:
            traits.is_plain = 0 < traits.step_seconds < _CHEAP_STEP and _is_plain(lab)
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


def meet(
    crew: Crew, subject: Subject, limits: Limits, on_event: Emit = lambda _: None
) -> tuple[Traits, Died | None]:
    """Return the environment's traits, and the death that cut the meeting short if one did."""
    learned: list[Traits] = []

    def note(event: Event) -> None:
        if isinstance(event, Learned):
            learned.append(event.traits)
        elif isinstance(event, Seen | Exceeded):
            on_event(event)

    try:
        is_instance = crew.worker.run(Meet(limits), note)
    except Died as death:
        if not learned:
            raise could_not_start(subject, death) from None
        return learned[-1], death
    traits = learned[-1]
    if traits.build_seconds > limits.time / 8 or is_instance:
        return traits, None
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
