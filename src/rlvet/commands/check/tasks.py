"""The work that `check` sends to a worker."""

from dataclasses import dataclass
from typing import Any

from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.events import Event
from rlvet.core.kinds import WITH_SPACES
from rlvet.kinds.handler import CooperationTest
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import FoundGoal, find_goal
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rollout.traits import EnvTraits
from rlvet.rollout.whole_episodes import play_to_the_end
from rlvet.rules.jobs.hack_search import SEARCH, goal_of
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Job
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
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> bool:
        rules = [all_rules()[name] for name in self.rules]
        job = next(rule.job for rule in all_rules().values() if rule.job.name == self.job)
        context.begin(self.traits, self.seed, self.steps, self.seconds)
        try:
            run_job(context, job, rules, emit)
        except OutOfBudget:
            return False
        finally:
            emit(context.counts)
        return not context.budget.timed_out


@dataclass(frozen=True)
class HelpTheSearch:
    """Plays what another worker's search asks for, over the link that it was last sent.

    It gives up at any fault, so that the search meets that itself, as it would have alone.
    """

    rules: tuple[str, ...]
    traits: EnvTraits

    @staticmethod
    def is_possible(job: Job, traits: EnvTraits) -> bool:
        """Whether an episode there depends on its policy and seed alone."""
        is_usual = traits.repeatable and not (traits.most_steps or traits.finishes_episodes)
        return job is SEARCH and traits.kind in WITH_SPACES and is_usual

    def run(self, context: RuleContext, emit: Emit) -> None:
        from rlvet.search.with_spaces.helpers import serve
        from rlvet.search.with_spaces.player import PlayedOut, SpacePlayer

        context.begin(self.traits)
        events: list[Event] = []
        scanner = EpisodeScanner([all_rules()[name] for name in self.rules], events.append)
        player = SpacePlayer(context, goal_of(context), Budget())

        def play(*request: Any) -> tuple[PlayedOut, int, list[Event]] | None:
            scanner.counts = PlayCounts()
            events[:] = [scanner.counts]
            played = player.run(*request)
            context.session.hand_over()
            scanner.flush()
            is_sound = not (played.is_spoiled or scanner.saw_any)
            return (played, played.rollout.length, events) if is_sound else None

        context.observe(scanner)
        try:
            serve(context.new_links()[-1], play)
        finally:
            context.observe(None)


@dataclass(frozen=True)
class PlayToTheEnd:
    """Returns the traits with an episode's length filled in, and whether it finished in time."""

    rules: tuple[str, ...]
    seed: int
    steps: int
    seconds: float
    further_seconds: float  # Once an episode has ended.
    most_bytes: int
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> tuple[EnvTraits, bool]:
        context.begin(self.traits, self.seed, self.steps, self.seconds)
        scanner = EpisodeScanner([all_rules()[name] for name in self.rules], emit, context.counts)
        context.observe(scanner)
        try:
            play_to_the_end(context, self.most_bytes, self.further_seconds)
        except OutOfBudget:
            return context.traits, False
        finally:
            context.observe(None)
            scanner.flush()
            emit(context.counts)
        return context.traits, True


@dataclass(frozen=True)
class FindGoal:
    """Tries the goal, so that a bad one fails before the long work."""

    traits: EnvTraits
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> FoundGoal:
        context.begin(self.traits, seed=0, steps=_STEPS_TO_FIND_THE_GOAL, seconds=self.seconds)
        return find_goal(context)


@dataclass(frozen=True)
class CheckCooperation:
    """Returns why several agents cannot be treated as one team, or None if they can."""

    test: CooperationTest
    traits: EnvTraits
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> str | None:
        context.begin(self.traits, seconds=self.seconds)
        return self.test(context)
