"""The command's side of a cluster: workers that look like local ones."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, Self

import ray
from ray.exceptions import ActorDiedError, GetTimeoutError, RayError, RayTaskError

from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Event
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.runtime.cautions import note_caution
from rlvet.runtime.cluster import pickling
from rlvet.runtime.cluster.actor import actor_class
from rlvet.runtime.cluster.node_supervisor import TaskUpdate
from rlvet.runtime.cluster.project_files import own_source, pack
from rlvet.runtime.death import WorkerLost
from rlvet.runtime.restarting_worker import StartProcess
from rlvet.runtime.task import Emit, Finished, Result, Task

_TRIES = 3
_TICK, _SECONDS_TO_LEAVE = 0.1, 10.0


class RayBackend:
    """A context manager, for a process that has joined. Each worker gets an actor with one CPU."""

    has_links = False

    def __init__(self, target: Target, limits: Limits) -> None:
        self._free = ray.available_resources()
        self.cores = self.most_workers = max(1, int(self._free.get("CPU", 0)))
        things = own_source(), pickle.dumps(pack(target)), pickling.to_node((target, limits))
        arguments = [ray.put(thing) for thing in things]
        actor = ray.remote(num_cpus=1)(actor_class())
        self._new_actor = lambda: actor.remote(*arguments)
        self._slots: list[ActorSlot] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for slot in self._slots:
            slot.close()

    def room_for(self, size: int) -> int:
        return int(self._free.get("memory", 0) // size)

    def new_process_starter(self) -> StartProcess:
        self._slots.append(slot := ActorSlot(self._new_actor))
        return lambda target, limits: RemoteWorker(slot, target, limits)


class ActorSlot:
    """One worker's actor, which outlives its processes, and is replaced if Ray loses it."""

    def __init__(self, new_actor: Callable[[], Any]) -> None:
        self._new_actor = new_actor
        self._actor: Any = None
        self.has_answered = False

    def start(self) -> None:
        self._actor = self._actor or self._new_actor()

    def ask(self, request: tuple[Any, ...], patience: float, on_tick: Callable[[], None]) -> Any:
        self.start()
        reply, until = self._actor.serve.remote(pickling.to_node(request)), monotonic() + patience
        while monotonic() < until:
            with suppress(GetTimeoutError):
                answer = pickling.at_home(ray.get(reply, timeout=_TICK))
                self.has_answered = True
                return answer
            on_tick()
        self.kill()
        raise WorkerLost(f"No Ray node had a free CPU and answered within {patience:g} s.")

    def close(self) -> None:
        if self.has_answered:
            with suppress(RayError):
                ray.get(self._actor.leave.remote(), timeout=_SECONDS_TO_LEAVE)
        self.kill()

    def kill(self) -> None:
        """End the actor. Its worker's reaper then ends the rest."""
        if self._actor:
            ray.kill(self._actor)
        self._actor, self.has_answered = None, False


class RemoteWorker:
    def __init__(self, slot: ActorSlot, target: Target, limits: Limits) -> None:
        self._target = target.source.text
        self._slot, self._patience = slot, limits.start_timeout
        self.on_tick: Callable[[], None] = lambda: None
        self.alive, self.steps, self.output, self.memory = True, 0, "", 0
        slot.start()

    def run(
        self,
        task: Task[Result],
        on_event: Emit = lambda _: None,
        *,
        limits: Limits | None = None,
        give_up_at: float = float("inf"),
    ) -> Result:
        """A worker's death is raised as it is locally. Only the loss of the actor is retried."""
        steps_before, events = self.steps, list[Event]()
        try:
            for _ in range(_TRIES):
                self.steps, events = steps_before, []
                try:
                    return self._follow(("start", task, limits, give_up_at - monotonic()), events)
                except RayTaskError as error:
                    raise InternalError(str(error)) from None
                except RayError as error:
                    self._slot.kill()
                    cause = str(error).strip().splitlines()[-1]
                    if isinstance(error, ActorDiedError) and error.actor_init_failed:
                        advice = "Each node needs rlvet's dependencies and the environment's."
                        raise UsageError(f"A Ray node could not start: {cause}\n{advice}") from None
            raise WorkerLost(f"Ray lost the worker {_TRIES} times over: {cause}")
        finally:
            for event in events:  # Only now, as those of a lost attempt must not count.
                on_event(event)

    def close(self) -> None:
        self.alive = False
        if not self._slot.has_answered:
            self._slot.kill()
            return
        try:
            self._slot.ask(("end_process",), _SECONDS_TO_LEAVE, lambda: None)
        except (RayError, WorkerLost):
            self._slot.kill()

    def _follow(self, request: tuple[Any, ...], events: list[Event]) -> Any:
        steps_before = self.steps
        while True:
            update: TaskUpdate = self._slot.ask(request, self._patience, self.on_tick)
            events += update.events
            for caution in update.cautions:
                note_caution(self._target, caution)
            self.steps, self.output, self.memory = (
                steps_before + update.steps,
                update.output,
                update.memory,
            )
            if update.outcome is not None:
                self.alive = update.alive
                if isinstance(update.outcome, Finished):
                    return update.outcome.result
                raise update.outcome
            self.on_tick()
            request = ("update",)
