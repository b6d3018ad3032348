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
from rlvet.probes import tally as counts
from rlvet.probes.examiner import Examiner
from rlvet.probes.local_ray import confine_ray_if_imported
from rlvet.probes.probe import Readings
from rlvet.probes.registry import PROBES
from rlvet.probes.tally import Tally
from rlvet.probes.trainers import Train, load_trainer
from rlvet.probes.world import BadAction, NotFinite, ProbeEnv, Setup
from rlvet.protection.scratch import SCRATCH
from rlvet.rollout import global_random, journal
from rlvet.rollout.journal import Call, Journal
from rlvet.rollout.lab import Lab
from rlvet.runtime.task import Emit

_PULSE_SECONDS = 0.05


@dataclass(frozen=True)
class Trained:
    taken: int
    environments: int
    has_critic: bool
    recurrent: bool
    readings: Readings | None  # None if the agent lacks a method that the probe needs.


@dataclass(frozen=True)
class Failure:
    what: str  # A sentence without its full stop.
    frames: tuple[str, ...] = ()
    not_finite: bool = False
    early: bool = False  # Before half of the steps, so that too few of them may be the cause.


@dataclass(frozen=True)
class Load:
    def run(self, lab: Lab, emit: Emit) -> None:
        _trainer(lab)


@dataclass(frozen=True)
class Training:
    probe: str
    setup: Setup
    gamma: float
    steps: int
    seed: int

    def run(self, lab: Lab, emit: Emit) -> Trained | Failure:
        train, probe = _trainer(lab), PROBES[self.probe]
        folder = Path(tempfile.mkdtemp(prefix=".tally-", dir=os.environ[SCRATCH]))
        tally = Tally.create(folder / "counts", self.steps)
        given = {"gamma": self.gamma, "steps": self.steps, "seed": self.seed}
        global_random.pin(self.seed)
        doing = "train()"
        try:
            with lab.journal.calling(Call.USER_FUNCTION), _pulse(tally, lab.journal):
                make_env = partial(ProbeEnv, probe.problem, self.setup, tally)
                agent = train(make_env, **given, **lab.subject.kwargs)
                if not tally.cells[counts.STEPS]:
                    return Failure("train() stepped no environment from make_env()", early=True)
                doing = "the trained agent"
                examiner = Examiner(agent, probe.problem, self.setup, tally)
                can = examiner.has_critic >= probe.critic and examiner.recurrent >= probe.recurrent
                readings = probe.measure(examiner) if can else None
        except (Exception, SystemExit) as error:
            if type(error) is UsageError and doing != "train()":
                raise
            is_ours = isinstance(error, BadAction | NotFinite)
            what = str(error) if is_ours else f"{doing} raised {describe_error(error).rstrip('.')}"
            early = tally.cells[counts.STEPS] < self.steps / 2
            return Failure(what, user_frames(error), isinstance(error, NotFinite), early)
        taken, environments = int(tally.cells[counts.STEPS]), int(tally.cells[counts.STEPPED])
        return Trained(taken, environments, examiner.has_critic, examiner.recurrent, readings)


@cache
def _trainer(lab: Lab) -> Train:
    target = lab.subject.target
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # More only slow networks this small.
    with lab.journal.calling(Call.IMPORT, slow=True):
        try:
            confine_ray_if_imported()
            train = load_trainer(target, lab.subject.kwargs)
        except UsageError:
            raise
        except Exception as error:
            raise blame(f"Loading {target.text}", error) from None
    return train


@contextmanager
def _pulse(tally: Tally, log: Journal) -> Iterator[None]:
    """Pass on signs of life to the supervisor, from whichever process the environments are in."""
    steps, done = log.steps, threading.Event()

    def relay() -> None:
        calls, is_last = 0.0, False
        while not is_last:
            is_last = done.wait(_PULSE_SECONDS)
            log.header[journal.STEPS] = steps + int(tally.cells[counts.STEPS])
            if calls != (calls := tally.cells[counts.CALLS]):
                log.header[journal.OTHER_CALLS] += 1

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
