"""What a rule is, and the four ways to write one.

An episode rule scans episodes that were played for other purposes. An experiment plays its own.
An analysis reads the result of a job that several rules share. A profile rule reads the figures
of all the play, once it is over.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from math import inf
from typing import Any

from rlvet.core.episode import FaultKind
from rlvet.core.events import Event
from rlvet.core.kinds import WITH_SPACES, Kind
from rlvet.core.manual import Documented
from rlvet.core.profile import Profile
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.batch import Batch, Scan
from rlvet.rollout.context import RuleContext
from rlvet.rollout.explore import explore
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.lengths import Lengths

MOST_AGENT_VIEWS = 4
_OWN_SECONDS_A_STEP = 4e-6
_STEPS_A_FURTHER_AGENT = 2000  # A sound agent is cleared early, and leaves its share to the rest.


class NotApplicable(Exception):
    """The rule is skipped. The message is the reason."""


class Undecided(Exception):
    """The rule is inconclusive. The message is the reason."""


@dataclass(frozen=True, slots=True)
class Passed:
    """Nothing found, with an account of what was tried."""

    reason: str


class Stage(IntEnum):
    """The order of work."""

    REPEATABILITY = 0  # Later comparisons mean nothing unless these pass.
    EARLY = 1
    ORDINARY = 2
    RISKY = 3  # Does what a sound simulator may die of, so a death here is no finding.
    TRAINING = 4
    SEARCH = 5  # Last, as it can use whatever time the rest have left.


# An event in the list is passed on as it is.
Outcome = Violation | Sequence[Violation | Event] | Passed | None
ProfileJudge = Callable[[Profile, EnvTraits], Violation | Passed]
Recheck = Callable[[RuleContext, Reproducer], Violation | None]


@dataclass(frozen=True, eq=False)
class Job:
    """One task's worth of play."""

    name: str
    gather: Callable[[RuleContext], Any]
    steps: int | Callable[[EnvTraits], int]  # Its default budget.
    enough: int = 30  # With fewer steps, finding nothing is inconclusive.
    stage: Stage = Stage.ORDINARY
    compares: bool = False  # Needs an environment that repeats itself.
    wants_repeats: bool = False  # Works either way, but must be told which.
    needs_new_instance: bool = False  # It gets a new worker where only that gives one.
    # The class or module may hold state. Where start-up is slow, it gets one only if plays differ.
    needs_new_process: bool = False
    wants_ending: bool = False  # It must be told how long a whole episode is.
    wants_goal: bool = False
    seconds_a_step: float = 0.0  # Its own cost, for sharing out the time.
    fits_itself: bool = False  # To the time that it has, so its steps need not be cut beforehand.
    after: tuple[str, ...] = ()  # Rules whose findings would only show again here.
    watched: bool = True  # The episode rules scan what it plays.
    independent: bool = False  # Its episodes are not variations of one another.
    confirms_itself: bool = False  # On fresh seeds, so it need not be run twice.
    each_agent: bool = False  # With several agents, it is run on the view of each.
    sees_all_agents: bool = False  # There, an effect on anyone shows in the observation.
    publish: Callable[[Any], Event] | None = None  # What its result adds to the report.

    def shortfall(self, steps: int) -> str:
        return f"Too few steps to tell. It had {steps:,} and needs {self.enough:,}."

    def needs_new_worker(self, traits: EnvTraits) -> bool:
        if self.needs_new_process and (traits.starts_quickly or not traits.repeatable):
            return True
        return self.needs_new_instance and not (traits.rebuilds or traits.slow_to_build)

    def seconds_for(self, steps: int, traits: EnvTraits) -> float:
        """A rough guess. A job that compares plays has short episodes, and so many resets."""
        plays_on = self.independent or self.fits_itself
        step = min(traits.step_seconds, traits.whole_step_seconds if plays_on else inf)
        return steps * (step + _OWN_SECONDS_A_STEP + self.seconds_a_step)

    def default_steps(self, traits: EnvTraits) -> int:
        steps = self.steps(traits) if callable(self.steps) else self.steps
        views = min(traits.agent_count, MOST_AGENT_VIEWS) if self.each_agent else 1
        return steps + (views - 1) * min(steps, _STEPS_A_FURTHER_AGENT)


def require_rebuilds(context: RuleContext, reason: str) -> None:
    """Stop a rule that cannot do without a second build. `reason` is for when there is none."""
    if context.traits.slow_to_build:
        raise Undecided("--time leaves no room to start another instance.")
    if not context.traits.rebuilds:
        raise NotApplicable(reason)


EXPLORATION = Job(
    "exploration",
    explore,
    30_000,
    enough=1000,
    stage=Stage.EARLY,
    independent=True,
    fits_itself=True,
)


@dataclass(frozen=True, eq=False)
class Rule(Documented):
    name: str
    severity: Severity
    module: str
    job: Job
    kinds: frozenset[Kind] = WITH_SPACES  # Of environment. It is skipped for the others.
    scan: Scan | None = None
    scans_each_agent: bool = False  # With several, `scan` is given each one's part by itself.
    judge: Callable[[RuleContext, Any], Outcome] | None = None
    recheck: Recheck | None = None  # Without one, evidence is replayed by repeating the job.
    shrinks: bool = True
    flaky: bool = False  # Its fault need not show on every play.
    fault: FaultKind | None = None  # The kind of failed call that it reports.
    refuted_by: Callable[[Batch], bool] | None = None  # Any watched episode may clear it.
    # Judges the lengths of any job's episodes.
    from_lengths: Callable[[RuleContext, Lengths], Violation | None] | None = None
    from_profile: ProfileJudge | None = None
    explained_by: str | None = None  # A rule whose finding makes this one's a mere symptom.

    @property
    def family(self) -> str:
        return self.module.split(".")[-2]

    @property
    def docstring(self) -> str:  # type: ignore[override]
        return sys.modules[self.module].__doc__ or ""


def episode_rule(
    name: str,
    severity: Severity,
    *,
    fault: FaultKind | None = None,
    kinds: frozenset[Kind] = WITH_SPACES,
) -> Callable[[Scan], Rule]:
    """Decorates a function that takes a `Batch` of episodes and yields each `FaultyStep` in it."""
    each_agent = fault is None  # A failed call is the whole environment's.
    return lambda scan: Rule(
        name,
        severity,
        scan.__module__,
        EXPLORATION,
        kinds,
        scan=scan,
        scans_each_agent=each_agent,
        fault=fault,
    )


def experiment(
    name: str,
    severity: Severity,
    *,
    recheck: Recheck | None = None,
    flaky: bool = False,
    kinds: frozenset[Kind] = WITH_SPACES,
    explained_by: str | None = None,
    **job: Any,
) -> Callable[[Callable[[RuleContext], Outcome]], Rule]:
    """Decorates a function that plays through a `RuleContext` and returns an `Outcome`.

    The remaining options are those of `Job`.
    """

    def define(run: Callable[[RuleContext], Outcome]) -> Rule:
        rule = Rule(name, severity, run.__module__, Job(name, run, **job), kinds, flaky=flaky)
        return replace(
            rule,
            judge=lambda _, outcome: outcome,
            recheck=recheck,
            shrinks=bool(recheck),
            explained_by=explained_by,
        )

    return define


def analysis(
    name: str, severity: Severity, *, of: Job, **options: Any
) -> Callable[[Callable[[RuleContext, Any], Outcome]], Rule]:
    """Decorates a function of the context and the result of a job in `rules/jobs`.

    It returns an `Outcome`. The remaining options are those of `Rule`.
    """
    options = {"shrinks": False} | options
    return lambda judge: Rule(name, severity, judge.__module__, of, judge=judge, **options)


def profile_rule(name: str, *, needs: Job) -> Callable[[ProfileJudge], Rule]:
    """Decorates a function of the profile and the traits. `needs` is play that must be among it.

    It gives only notes, as it has no episode to replay.
    """
    return lambda judge: Rule(
        name, Severity.NOTE, judge.__module__, needs, from_profile=judge, shrinks=False
    )
