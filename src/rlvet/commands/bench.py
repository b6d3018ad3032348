"""`rlvet bench`: times the reference agents, and an environment's own calls."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from rlvet import agents
from rlvet.adapters.base import Adapter
from rlvet.commands.deaths import could_not_start
from rlvet.commands.inspection import inspect_environment
from rlvet.core.errors import blame
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.core.timings import Bench, Timing
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.masks import legalise
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rollout.traits import EnvTraits
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit
from rlvet.search.estimates import interval_95

RING = "rlvet/Ring-v0"
_SAMPLE_SECONDS = 0.03
Work = Callable[[int], float]  # Does so many iterations, and returns the seconds that count.


def bench(target: Target, repeats: int, seed: int) -> Bench:
    limits = Limits()
    with RestartingWorker(target, limits) as worker:
        try:
            traits, death = inspect_environment(worker, target, limits)
            if death:
                raise death
            return worker.run(_TimeEverything(traits, repeats, seed))
        except WorkerDied as death:
            raise could_not_start(target, death) from None


@dataclass(frozen=True)
class _TimeEverything:
    traits: EnvTraits
    repeats: int
    seed: int

    def run(self, context: RuleContext, emit: Emit) -> Bench:
        context.begin(self.traits, self.seed)
        loop, rows = _Loop(context.adapter, self.seed), []
        for name in agents.NAMES:
            try:
                actor = agents.make(name, PlainEnv(context, 1), self.seed).actor("evaluation")
            except agents.UnsupportedSpace as reason:
                rows.append(Timing(name, skipped=str(reason)))
            else:
                rows.append(self._measure(context, name, loop.under(actor.act, actor.reset)))
        if context.target.source.text == RING:
            return Bench(RING, self.repeats, tuple(rows))
        plan, loop = context.sampler.uniform(), _Loop(context.adapter, self.seed)
        step = self._measure(context, "step", loop.under(lambda *_: next(plan), lambda: None))
        resets_a_step = loop.endings / loop.steps
        reset = self._measure(context, "reset", loop.resets)
        assert step.microseconds is not None
        assert reset.microseconds is not None
        hours = (step.microseconds + resets_a_step * reset.microseconds) / 3600
        return Bench(
            context.target.source.text, self.repeats, tuple(rows), step, reset, resets_a_step, hours
        )

    def _measure(self, context: RuleContext, name: str, work: Work) -> Timing:
        def timed(iterations: int) -> float:
            try:
                return context.call(UserCall.STEP, work, iterations) / iterations
            except (Exception, SystemExit) as error:
                raise blame(f"Timing {name} (`rlvet check` will say more)", error) from None

        timed(1)
        iterations = 1
        while True:  # This is also the warm-up.
            started = perf_counter()
            timed(iterations)
            if perf_counter() - started > _SAMPLE_SECONDS / 2:
                break
            iterations *= 2
        each = interval_95([1e6 * timed(iterations) for _ in range(self.repeats)])
        return Timing(name, each.mean, max(0.0, each.low), each.high, iterations * self.repeats)


class _Loop:
    """Steps the environment with nothing recorded. Its state carries over between samples."""

    def __init__(self, adapter: Adapter, seed: int) -> None:
        self._adapter, self._seed = adapter, seed
        self._state: tuple[Any, Any] | None = None
        self.steps = self.endings = 0

    def under(self, act: Callable[[Any, Any], Any], forget: Callable[[], None]) -> Work:
        adapter = self._adapter
        step, read_mask, space = adapter.step, adapter.read_mask, adapter.action_space

        def work(iterations: int) -> float:
            observation, info = self._state or adapter.reset(self._seed)
            masked = read_mask(observation, info) is not None
            started = perf_counter()
            for _ in range(iterations):
                if masked:
                    mask = read_mask(observation, info)
                    action = legalise(space, act(observation, mask), mask, 0)
                else:
                    action = act(observation, None)
                observation, _, terminated, truncated, info = step(action)
                if terminated or truncated:
                    paused = perf_counter()
                    observation, info = adapter.reset(None)
                    forget()
                    self.endings += 1
                    started += perf_counter() - paused
            seconds = perf_counter() - started
            self._state, self.steps = (observation, info), self.steps + iterations
            return seconds

        return work

    def resets(self, iterations: int) -> float:
        started = perf_counter()
        for _ in range(iterations):
            self._state = self._adapter.reset(None)
        return perf_counter() - started
