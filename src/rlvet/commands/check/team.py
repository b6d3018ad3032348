"""Decides how many workers an audit gets, and keeps them."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from typing import Self

from rlvet.commands.check.plan import duration
from rlvet.commands.check.rehearsal import Boot, Build, Part, PlayAlone, PlayAlong
from rlvet.commands.check.schedule import Schedule
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.settings import Limits, Settings
from rlvet.rollout.traits import Traits
from rlvet.runtime.death import Died
from rlvet.runtime.lane import Errand, Lane, stop_all
from rlvet.runtime.site import Site
from rlvet.runtime.task import Result

_SERVERS = ("http://", "https://", "ws://", "wss://")
_TICK = 0.05
_LEAST_GROWTH = 300 * 10**6  # Bytes. The learners and their compiler come after the first contact.
_MOST_SHARED_GROWTH = 500 * 10**6
_REHEARSAL_SECONDS, _REHEARSAL_STEPS = 0.15, 150
_NEARLY_AS_QUICK = 1.05
_FAILURES = (Died, UsageError, InternalError)
DISTURBED = "two instances disturb each other"


class Team:
    """A context manager. The lead does whatever must be done alone, and helpers share the rest."""

    def __init__(self, settings: Settings, site: Site, on_tick: Callable[[], None]) -> None:
        self._settings, self._site, self._on_tick = settings, site, on_tick
        self._lanes: list[Lane] = []
        self.lead = self._new_lane()
        self._helpers: dict[Lane, Errand[None] | None] = {}  # Each with its start-up, once begun.
        self._most = min(settings.jobs or site.cores, site.most_workers)
        self._held = 0  # Bytes, by one worker after the first contact.
        self.alone_because: str | None = None
        if self._most > 1 and settings.subject.target.text.lower().startswith(_SERVERS):
            self._most, self.alone_because = 1, "the target is a server"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for lane in self._lanes:
            lane.stop()
        for lane in self._lanes:
            lane.close()

    @property
    def size(self) -> int:
        return 1 + len(self._helpers)

    @property
    def at_once(self) -> int:
        """How many can be counted on to work at full speed."""
        return min(self.size, self._site.cores)

    @property
    def output(self) -> str:
        return next(filter(None, (lane.crew.output for lane in self._lanes)), "")

    @property
    def is_swelling(self) -> bool:
        """Whether several workers are growing, as with a leak, which their caps would multiply."""
        excess = (max(0, lane.crew.memory - self._held - _LEAST_GROWTH) for lane in self._lanes)
        return not self._settings.limits.memory and sum(sorted(excess)[:-1]) > _MOST_SHARED_GROWTH

    def boot(self) -> None:
        """Start the first helper's Python now, so that it is ready after the first contact."""
        if self._most > 1:
            _ = self.lead.crew.worker  # It is needed first.
            helper = self._new_lane()
            self._helpers[helper] = helper.start(Boot())

    def staff(self, traits: Traits, schedule: Schedule) -> None:
        """Take on as many helpers as are of use, if they pass a rehearsal."""
        self._held = self.lead.crew.memory
        size = self._useful_size(traits, schedule) if self._helpers else 1
        if size > 1:
            self.alone_because = self._rehearse(traits)
        if size == 1 or self.alone_because:
            self.go_alone(self.alone_because)
            return
        self._helpers |= {self._new_lane(): None for _ in range(size - 2)}

    def idle_helpers(self, traits: Traits, limits: Limits) -> list[Lane]:
        """Return those that have built an instance, so that no job waits for a start-up."""
        ready = []
        for lane, start_up in list(self._helpers.items()):
            if start_up is None:
                self._helpers[lane] = lane.start(Build(traits), limits)
            elif start_up.future.done() and start_up.future.exception():
                del self._helpers[lane]  # Such as a licence with fewer seats than we have cores.
                lane.stop()
            elif lane.is_idle:
                ready.append(lane)
        return ready

    def halt(self) -> None:
        """End every worker. A helper starts again only when `idle_helpers` is next called."""
        stop_all(self._lanes)
        self._helpers = dict.fromkeys(self._helpers)

    def go_alone(self, reason: str | None = None) -> None:
        stop_all(lane for lane in self._lanes if lane is not self.lead)
        self._helpers, self.alone_because = {}, reason or self.alone_because

    def await_any(self, errands: Iterable[Errand]) -> None:
        """Return when one ends, or after a moment."""
        wait([errand.future for errand in errands], _TICK, FIRST_COMPLETED)
        self._on_tick()

    def _new_lane(self) -> Lane:
        subject, limits = self._settings.subject, self._settings.limits
        self._lanes.append(Lane(subject, limits, self._on_tick, self._site.bench()))
        return self._lanes[-1]

    def _useful_size(self, traits: Traits, schedule: Schedule) -> int:
        most, overhead = min(self._most, len(schedule.jobs)), 1.5 * traits.start_seconds
        if not self._settings.jobs:
            if not (traits.rebuilds and traits.repeatable):
                return 1
            room = self._site.room_for(
                self._settings.limits.memory or 2 * self._held + _LEAST_GROWTH
            )
            most = max(1, min(most, room))  # The lead takes a share too, as it has yet to grow.
            overhead += 2 * traits.build_seconds + _REHEARSAL_SECONDS
            overhead += _REHEARSAL_STEPS * traits.step_seconds
        schedule.fit({}, [0.0] * most)
        times = [duration(schedule.jobs, traits, [0.0] * size) for size in range(1, most + 1)]
        saved = min(times[0], schedule.seconds_left) * (1 - times[-1] / (times[0] + 1e-9))
        if saved <= overhead:
            return 1
        return next(n for n, time in enumerate(times, 1) if time <= _NEARLY_AS_QUICK * times[-1])

    def _rehearse(self, traits: Traits) -> str | None:
        """Return why there can be only one worker, if so."""
        own = self._settings.limits
        # A second instance may wait for ever for the first. Giving up early costs only speed.
        limits = replace(
            own,
            step_timeout=min(own.step_timeout, 2 + 50 * traits.step_seconds),
            start_timeout=own.start_timeout if traits.slow_resets else 3 + 4 * traits.start_seconds,
        )
        try:
            part = self.lead.crew.worker.run(PlayAlone(traits), limits=limits)
        except _FAILURES:
            self.lead.crew.dismiss()
            return "it failed in a short rehearsal"
        if not (part.repeats or self._settings.jobs):
            return "it does not repeat itself"
        try:
            if self._play_together(part, traits, limits):
                return None
            reason = DISTURBED
        except _FAILURES:
            reason = "it allows one instance at a time"
        self.go_alone()
        if not self._lead_is_unharmed(part, traits, limits):
            self.halt()
        return reason

    def _play_together(self, part: Part, traits: Traits, limits: Limits) -> bool:
        ((helper, booting),) = self._helpers.items()
        assert booting
        self._finish(booting)
        self._finish(helper.start(Build(traits, twice=not self._settings.jobs), limits))
        lead, agreed = self.lead.start(PlayAlong(part, traits, leads=True), limits), True
        try:
            while agreed:
                agreed = self._finish(helper.start(PlayAlong(part, traits, leads=False), limits))
                if lead.future.done():
                    break
        finally:
            self._finish(lead)
        return agreed and lead.future.result()

    def _lead_is_unharmed(self, part: Part, traits: Traits, limits: Limits) -> bool:
        try:
            return self.lead.crew.worker.run(PlayAlong(part, traits, leads=True), limits=limits)
        except _FAILURES:
            return False

    def _finish(self, errand: Errand[Result]) -> Result:
        while not errand.future.done():
            self.await_any([errand])
        return errand.future.result()
