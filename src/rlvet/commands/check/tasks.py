"""The work that `check` sends to a worker."""

from dataclasses import dataclass

from rlvet.core.budget import OutOfBudget
from rlvet.kinds.handler import CooperationTest
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import FoundGoal, find_goal
from rlvet.rollout.profile import EnvProfile
from rlvet.rollout.whole_episodes import play_to_the_end
from rlvet.rules.registry import all_rules
from rlvet.rules.running import run_job
from rlvet.rules.scanner import EpisodeScanner
from rlvet.runtime.task import Emit

_STEPS_TO_FIND_THE_GOAL = 2000


@dataclass(frozen=True)
class RunJob:
    """Returns whether it finished in its time."""

    job: str
    rules: tuple[str, ...]
    seed: int
    steps: int
    seconds: float
    profile: EnvProfile

    def run(self, context: RuleContext, emit: Emit) -> bool:
        rules = [all_rules()[name] for name in self.rules]
        job = next(rule.job for rule in all_rules().values() if rule.job.name == self.job)
        context.begin(self.profile, self.seed, self.steps, self.seconds)
        try:
            run_job(context, job, rules, emit)
        except OutOfBudget:
            return False
        return not context.budget.timed_out


@dataclass(frozen=True)
class PlayToTheEnd:
    """Returns the profile with an episode's length filled in, and whether it finished in time."""

    rules: tuple[str, ...]
    seed: int
    steps: int
    seconds: float
    further_seconds: float  # Once an episode has ended.
    most_bytes: int
    profile: EnvProfile

    def run(self, context: RuleContext, emit: Emit) -> tuple[EnvProfile, bool]:
        context.begin(self.profile, self.seed, self.steps, self.seconds)
        scanner = EpisodeScanner([all_rules()[name] for name in self.rules], emit)
        context.observe(scanner)
        try:
            play_to_the_end(context, self.most_bytes, self.further_seconds)
        except OutOfBudget:
            return context.profile, False
        finally:
            context.observe(None)
            scanner.flush()
        return context.profile, True


@dataclass(frozen=True)
class FindGoal:
    """Tries the goal, so that a bad one fails before the long work."""

    profile: EnvProfile
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> FoundGoal:
        context.begin(self.profile, seed=0, steps=_STEPS_TO_FIND_THE_GOAL, seconds=self.seconds)
        return find_goal(context)


@dataclass(frozen=True)
class CheckCooperation:
    """Returns why several agents cannot be treated as one team, or None if they can."""

    test: CooperationTest
    profile: EnvProfile
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> str | None:
        context.begin(self.profile, seconds=self.seconds)
        return self.test(context)
