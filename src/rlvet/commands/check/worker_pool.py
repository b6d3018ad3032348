"""Decides how many workers an audit gets, and keeps them."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from math import ceil
from operator import truediv
from typing import Self

from rlvet.commands.check.interference import Boot, Build, PlayAlone, PlayConcurrently, SoloPlay
from rlvet.commands.check.schedule import Schedule
from rlvet.commands.check.tasks import HelpTheSearch
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.options import CheckOptions, Limits
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rule import Job
from rlvet.runtime.backend import Backend
from rlvet.runtime.background_worker import BackgroundWorker, RunningTask, stop_all
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.task import Result

_SERVERS = ("http://", "https://", "ws://", "wss://")
_TICK = 0.05
_LEAST_GROWTH = 300 * 10**6  # Bytes. The learners and their compiler come after the inspection.
_MOST_SHARED_GROWTH = 500 * 10**6
_INTERFERENCE_SECONDS, _INTERFERENCE_STEPS = 0.15, 150
_SEARCH_PARTS = 4  # About how many workers the search can keep busy.
_FAILURES = (WorkerDied, UsageError, InternalError)
DISTURBED = "two instances disturb each other"


class WorkerPool:
    """A context manager. The lead does whatever must be done alone, and helpers share the rest."""

    def __init__(
        self, options: CheckOptions, backend: Backend, on_tick: Callable[[], None]
    ) -> None:
        self._options, self._backend, self._on_tick = options, backend, on_tick
        self._workers: list[BackgroundWorker] = []
        self.lead = self._new_worker()
        # Each with its start-up, once begun.
        self._helpers: dict[BackgroundWorker, RunningTask[None] | None] = {}
        self._most = min(options.jobs or backend.cores, backend.most_workers)
        self._held = 0  # Bytes, by one worker after the inspection.
        self.one_worker_because: str | None = None
        if self._most > 1 and options.target.source.text.lower().startswith(_SERVERS):
            self._most, self.one_worker_because = 1, "the target is a server"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.close()

    @property
    def size(self) -> int:
        return 1 + len(self._helpers)

    @property
    def at_once(self) -> int:
        """How many can be counted on to work at full speed."""
        return min(self.size, self._backend.cores)

    @property
    def output(self) -> str:
        return next(filter(None, (worker.output for worker in self._workers)), "")

    @property
    def is_growing(self) -> bool:
        """Whether several workers are growing, as with a leak, which their caps would multiply."""
        excess = (max(0, worker.memory - self._held - _LEAST_GROWTH) for worker in self._workers)
        return not self._options.limits.memory and sum(sorted(excess)[:-1]) > _MOST_SHARED_GROWTH

    def boot(self) -> None:
        """Start the first helper's Python now, so that it is ready after the inspection."""
        if self._most > 1:
            _ = self.lead.process  # It is needed first.
            helper = self._new_worker()
            self._helpers[helper] = helper.start(Boot())

    def add_helpers(self, traits: EnvTraits, schedule: Schedule) -> None:
        """Take on as many helpers as are of use, if they do not interfere with one another."""
        self._held = self.lead.memory
        size = self._useful_size(traits, schedule) if self._helpers else 1
        if size > 1:
            self.one_worker_because = self._test_interference(traits)
        if size == 1 or self.one_worker_because:
            self.use_one_worker(self.one_worker_because)
            return
        self._helpers |= {self._new_worker(): None for _ in range(size - 2)}

    def idle_helpers(self, traits: EnvTraits, limits: Limits) -> list[BackgroundWorker]:
        """Return those that have built an instance, so that no job waits for a start-up."""
        ready = []
        for worker, start_up in list(self._helpers.items()):
            if start_up is None:
                self._helpers[worker] = worker.start(Build(traits), limits)
            elif start_up.is_done and start_up.future.exception():
                del self._helpers[worker]  # Such as a licence with fewer seats than we have cores.
                worker.stop()
            elif worker.is_idle:
                ready.append(worker)
        return ready

    def can_help(self, job: Job, traits: EnvTraits) -> bool:
        return self._backend.has_links and HelpTheSearch.is_possible(job, traits)

    def halt(self) -> None:
        """End every worker. A helper starts again only when `idle_helpers` is next called."""
        stop_all(self._workers)
        self._helpers = dict.fromkeys(self._helpers)

    def use_one_worker(self, reason: str | None = None) -> None:
        stop_all(worker for worker in self._workers if worker is not self.lead)
        self._helpers, self.one_worker_because = {}, reason or self.one_worker_because

    def await_any(self, tasks: Iterable[RunningTask]) -> None:
        """Return when one ends, or after a moment."""
        wait([running.future for running in tasks], _TICK, FIRST_COMPLETED)
        self._on_tick()

    def await_end(self, running: RunningTask) -> None:
        while not running.is_done:
            self.await_any([running])

    def _new_worker(self) -> BackgroundWorker:
        target, limits = self._options.target, self._options.limits
        self._workers.append(
            BackgroundWorker(target, limits, self._on_tick, self._backend.new_process_starter())
        )
        return self._workers[-1]

    def _useful_size(self, traits: EnvTraits, schedule: Schedule) -> int:
        most, overhead = self._most, 1.5 * traits.start_seconds
        if not self._options.jobs:
            if not (traits.rebuilds and traits.repeatable):
                return 1
            room = self._backend.room_for(
                self._options.limits.memory or 2 * self._held + _LEAST_GROWTH
            )
            most = max(1, min(most, room))  # The lead takes a share too, as it has yet to grow.
            overhead += 2 * traits.build_seconds + _INTERFERENCE_SECONDS
            overhead += _INTERFERENCE_STEPS * traits.step_seconds
        costs = [schedule.cost(each.job, each.steps) for each in schedule.jobs]
        parts = [_SEARCH_PARTS if self.can_help(each.job, traits) else 1 for each in schedule.jobs]
        total, longest = sum(costs), max(map(truediv, costs, parts), default=0.0)
        saved = min(total, schedule.seconds_left) * (1 - max(longest / (total or 1), 1 / most))
        return min(most, ceil(total / longest)) if saved > overhead else 1

    def _test_interference(self, traits: EnvTraits) -> str | None:
        """Return why there can be only one worker, if so."""
        own = self._options.limits
        # A second instance may wait for ever for the first. Giving up early costs only speed.
        limits = replace(
            own,
            step_timeout=min(own.step_timeout, 2 + 50 * traits.step_seconds),
            start_timeout=own.start_timeout if traits.slow_resets else 3 + 4 * traits.start_seconds,
        )
        try:
            solo_play = self.lead.run(PlayAlone(traits), limits=limits)
        except _FAILURES:
            self.lead.end_process()
            return "it failed in a short test"
        if not (solo_play.repeats or self._options.jobs):
            return "it does not repeat itself"
        try:
            if self._play_together(solo_play, traits, limits):
                return None
            reason = DISTURBED
        except _FAILURES:
            reason = "it allows one instance at a time"
        self.halt()  # The lead's instance may have come to harm.
        return reason

    def _play_together(self, solo_play: SoloPlay, traits: EnvTraits, limits: Limits) -> bool:
        ((helper, booting),) = self._helpers.items()
        assert booting
        self._finish(booting)
        self._finish(helper.start(Build(traits, twice=not self._options.jobs), limits))
        lead = self.lead.start(PlayConcurrently(solo_play, traits, leads=True), limits)
        following = PlayConcurrently(solo_play, traits, leads=False)
        try:
            while (agreed := self._finish(helper.start(following, limits))) and not lead.is_done:
                pass
        finally:
            self._finish(lead)
        return agreed and lead.future.result()

    def _finish(self, running: RunningTask[Result]) -> Result:
        self.await_end(running)
        return running.future.result()
