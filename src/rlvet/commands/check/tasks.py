"""The work that `check` sends to a worker."""

from dataclasses import dataclass

from rlvet.rollout.lab import Lab
from rlvet.rollout.session import OutOfTime
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules
from rlvet.rules.running import run_study
from rlvet.runtime.task import Emit


@dataclass(frozen=True)
class RunStudy:
    """Returns whether it finished in its time."""

    study: str
    rules: tuple[str, ...]
    seed: int
    steps: int
    seconds: float
    traits: Traits

    def run(self, lab: Lab, emit: Emit) -> bool:
        rules = [all_rules()[name] for name in self.rules]
        study = next(rule.study for rule in rules if rule.study.name == self.study)
        lab.begin(self.traits, self.seed, self.steps, self.seconds)
        try:
            run_study(lab, study, rules, emit)
        except OutOfTime:
            return False
        return True
