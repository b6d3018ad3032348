"""The work that `check` sends to a worker."""

from dataclasses import dataclass

from rlvet.core.settings import Reference
from rlvet.rollout.cooperation import why_not_cooperative
from rlvet.rollout.goal import DEFAULT_KEY, find_goal
from rlvet.rollout.lab import Lab
from rlvet.rollout.session import OutOfTime
from rlvet.rollout.traits import Traits
from rlvet.rollout.whole_episodes import play_to_the_end
from rlvet.rules.registry import all_rules
from rlvet.rules.running import run_study
from rlvet.rules.watch import Watch
from rlvet.runtime.task import Emit

_STEPS_TO_FIND_THE_GOAL = 2000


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
        study = next(rule.study for rule in all_rules().values() if rule.study.name == self.study)
        lab.begin(self.traits, self.seed, self.steps, self.seconds)
        try:
            run_study(lab, study, rules, emit)
        except OutOfTime:
            return False
        return not lab.ran_out_of_time


@dataclass(frozen=True)
class PlayToTheEnd:
    """Returns the traits with an episode's length filled in, and whether it finished in time."""

    rules: tuple[str, ...]
    seed: int
    steps: int
    seconds: float
    further_seconds: float  # Once an episode has ended.
    most_bytes: int
    traits: Traits

    def run(self, lab: Lab, emit: Emit) -> tuple[Traits, bool]:
        lab.begin(self.traits, self.seed, self.steps, self.seconds)
        watch = Watch([all_rules()[name] for name in self.rules], emit)
        lab.observe(watch)
        try:
            play_to_the_end(lab, self.most_bytes, self.further_seconds)
        except OutOfTime:
            return lab.traits, False
        finally:
            lab.observe(None)
            watch.flush()
        return lab.traits, True


@dataclass(frozen=True)
class FindGoal:
    """Returns the traits with the goal filled in, so that a bad one fails before the long work."""

    traits: Traits
    seconds: float

    def run(self, lab: Lab, emit: Emit) -> Traits:
        lab.begin(self.traits, seed=0, budget=_STEPS_TO_FIND_THE_GOAL, seconds=self.seconds)
        try:
            lab.traits.goal = find_goal(lab)
        except OutOfTime:
            info = lab.session.returned[1]
            offered = isinstance(info, dict) and DEFAULT_KEY in info
            lab.traits.goal = lab.subject.goal or (Reference(DEFAULT_KEY) if offered else None)
        return lab.traits


@dataclass(frozen=True)
class FindRivalry:
    """Returns why several agents cannot be treated as one team, or None if they can."""

    traits: Traits
    seconds: float

    def run(self, lab: Lab, emit: Emit) -> str | None:
        lab.begin(self.traits, seed=0, budget=0, seconds=self.seconds)
        return why_not_cooperative(lab)
