"""The worker's side of `rlvet grpo`."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from rlvet.commands.grpo.environment import GrpoEnvironment
from rlvet.core.events import Event
from rlvet.core.grpo import GrpoOptions, OptimiserStep, RolloutGroup, TrainerSetup
from rlvet.rollout.context import RuleContext
from rlvet.runtime.task import Emit


@dataclass(frozen=True)
class ModelLoaded(Event):
    setup: TrainerSetup


@dataclass(frozen=True)
class RolledOut(Event):
    group: RolloutGroup


@dataclass(frozen=True)
class TakeOneStep:
    options: GrpoOptions

    def run(self, context: RuleContext, emit: Emit) -> OptimiserStep:
        _prepare_process(Path(context.target.directory))
        # This finds a bad target before the slow imports.
        environment = GrpoEnvironment(context, self.options)
        try:
            from rlvet.commands.grpo.training import GrpoTraining

            training = GrpoTraining(environment, self.options)
            emit(ModelLoaded(training.setup))
            return training.step(lambda group: emit(RolledOut(group)))
        finally:
            environment.close()


def _prepare_process(directory: Path) -> None:
    """Libraries read these when imported, and the user's module may be the first to import them."""
    sys.dont_write_bytecode = True
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
    # GRPOTrainer refuses several GPUs in one process.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    # A download into a relative cache would be lost with the scratch folder.
    for name in os.environ.keys() & {"HF_HOME", "HF_HUB_CACHE"}:
        os.environ[name] = str(directory / Path(os.environ[name]).expanduser())
