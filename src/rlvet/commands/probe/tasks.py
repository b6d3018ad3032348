"""What a worker does for `rlvet probe`: load the trainer, and train it once on one probe."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from rlvet.core.errors import UsageError, blame, describe_error, user_frames
from rlvet.probes import counters as counts
from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.counters import StepCounters
from rlvet.probes.environment import BadAction, NotFinite, ProbeEnv, ProblemSetup
from rlvet.probes.local_ray import confine_ray_if_imported
from rlvet.probes.probe import Readings
from rlvet.probes.registry import PROBES
from rlvet.probes.trainers import Train, load_trainer
from rlvet.protection.scratch import SCRATCH
from rlvet.rollout import crash_log, global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog, UserCall
from rlvet.runtime.task import Emit

_PULSE_SECONDS = 0.05


@dataclass(frozen=True)
class TrainingResult:
    taken: int
    environments: int
    has_critic: bool
    recurrent: bool
    readings: Readings | None  # None if the agent lacks a method that the probe needs.


@dataclass(frozen=True)
class TrainingFailure:
    what: str  # A sentence without its full stop.
    frames: tuple[str, ...] = ()
    not_finite: bool = False
    early: bool = False  # Before half of the steps, so that too few of them may be the cause.


@dataclass(frozen=True)
class LoadTrainer:
    def run(self, context: RuleContext, emit: Emit) -> None:
        _trainer(context)


@dataclass(frozen=True)
class TrainOnce:
    probe: str
    setup: ProblemSetup
    gamma: float
    steps: int
    seed: int

    def run(self, context: RuleContext, emit: Emit) -> TrainingResult | TrainingFailure:
        train, probe = _trainer(context), PROBES[self.probe]
        folder = Path(tempfile.mkdtemp(prefix=".counts-", dir=os.environ[SCRATCH]))
        counters = StepCounters.create(folder / "counts", self.steps)
        given = {"gamma": self.gamma, "steps": self.steps, "seed": self.seed}
        global_random.pin(self.seed)
        doing = "train()"
        try:
            with (
                context.crash_log.calling(UserCall.USER_FUNCTION),
                _relay_heartbeat(counters, context.crash_log),
            ):
                make_env = partial(ProbeEnv, probe.problem, self.setup, counters)
                agent = train(make_env, **given, **context.target.kwargs)
                if not counters.cells[counts.STEPS]:
                    return TrainingFailure(
                        "train() stepped no environment from make_env()", early=True
                    )
                doing = "the trained agent"
                query = AgentQuery(agent, probe.problem, self.setup, counters)
                can = query.has_critic >= probe.critic and query.recurrent >= probe.recurrent
                readings = probe.measure(query) if can else None
        except (Exception, SystemExit) as error:
            if type(error) is UsageError and doing != "train()":
                raise
            is_ours = isinstance(error, BadAction | NotFinite)
            what = str(error) if is_ours else f"{doing} raised {describe_error(error).rstrip('.')}"
            early = counters.cells[counts.STEPS] < self.steps / 2
            return TrainingFailure(what, user_frames(error), isinstance(error, NotFinite), early)
        taken, environments = int(counters.cells[counts.STEPS]), int(counters.cells[counts.STEPPED])
        return TrainingResult(taken, environments, query.has_critic, query.recurrent, readings)


@cache
def _trainer(context: RuleContext) -> Train:
    target = context.target.source
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # More only slow networks this small.
    with context.crash_log.calling(UserCall.IMPORT, slow=True):
        try:
            confine_ray_if_imported()
            train = load_trainer(target, context.target.kwargs)
        except UsageError:
            raise
        except Exception as error:
            raise blame(f"Loading {target.text}", error) from None
    return train


@contextmanager
def _relay_heartbeat(counters: StepCounters, log: CrashLog) -> Iterator[None]:
    """Pass on signs of life to the supervisor, from whichever process the environments are in."""
    steps, done = log.steps, threading.Event()

    def relay() -> None:
        calls, is_last = 0.0, False
        while not is_last:
            is_last = done.wait(_PULSE_SECONDS)
            log.header[crash_log.STEPS] = steps + int(counters.cells[counts.STEPS])
            if calls != (calls := counters.cells[counts.CALLS]):
                log.header[crash_log.OTHER_CALLS] += 1

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
