"""What an audit has learned so far, and what that means for the jobs still to come."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from rlvet.adapters.base import ServerBusy
from rlvet.commands.check.rule_results import RuleResults
from rlvet.commands.check.schedule import Schedule
from rlvet.commands.deaths import could_not_start
from rlvet.commands.inspection import with_short_start_timeout
from rlvet.commands.replay_task import violation_of
from rlvet.core.episode import FaultKind
from rlvet.core.events import Concluded, Event, NewInstancesAgree, ViolationSeen
from rlvet.core.options import CheckOptions
from rlvet.core.profile import Profile
from rlvet.core.report import OTHER_KIND, Status
from rlvet.core.violation import Severity
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules, incidental, rule_manuals, select
from rlvet.rules.rule import EXPLORATION, Job, Rule, Stage
from rlvet.rules.running import judge_profile
from rlvet.runtime.death import WorkerDied

BEFORE_THE_PLAN, AFTER_THE_PLAN = -1, 2**31  # Places for events that no job made.
_SHORTEST_CAP = 5
_BUILDS_IN_THE_TIME = 200  # With fewer, the rules that compare plays cannot give each its own.


def judges(job: Job) -> list[Rule]:
    return [rule for rule in all_rules().values() if rule.job is job and rule.judge]


def rule_for(death: WorkerDied) -> Rule:
    return next(rule for rule in all_rules().values() if rule.fault is death.fault.kind)


def is_excused(job: Job, death: WorkerDied) -> bool:
    """Whether the job did what a sound simulator may die of."""
    return job.stage is Stage.RISKY and death.call not in (UserCall.CLOSE, UserCall.USER_FUNCTION)


def _is_awaited(rule: Rule) -> bool:
    return any(rule.name in other.job.after for other in all_rules().values())


def steers_later_jobs(event: Event) -> bool:
    if not isinstance(event, ViolationSeen):
        return False
    rule = all_rules()[event.rule]
    is_serious = (event.violation.severity or rule.severity) is not Severity.NOTE
    return is_serious and (_is_awaited(rule) or rule.job.stage is Stage.REPEATABILITY)


class AuditState:
    def __init__(self, options: CheckOptions, schedule: Schedule) -> None:
        # The choice may hold only rules for text, until the target proves to be an environment.
        self._chosen = options.only, options.ignore
        names = (manual.name for manual in select(*self._chosen, rule_manuals()))
        self.rules = [all_rules()[name] for name in names if name in all_rules()]
        self.results = RuleResults(self.rules, incidental(self.rules, options.ignore))
        self.traits, self.limits = EnvTraits(), options.limits
        self._target, self._schedule = options.target, schedule
        self._events: defaultdict[int, list[Event]] = defaultdict(list)
        self._new_instances_agree = False
        self._server_busy: str | None = None  # Why nothing more can be played.

    def introduce(self, traits: EnvTraits) -> None:
        """Take the inspection's traits, and set aside the rules for other kinds."""
        self.traits, kind = traits, traits.kind
        self.rules = select(*self._chosen, all_rules())
        for rule in self.rules:
            if kind not in rule.kinds:
                self.results.set_aside(rule, f"{OTHER_KIND}{kind} environment.")
        self.rules = [rule for rule in self.rules if kind in rule.kinds]

    def note(self, place: int, events: Iterable[Event]) -> None:
        """Record what came of the job at this place in the plan."""
        for event in events:
            self._events[place].append(event)
            self._new_instances_agree |= isinstance(event, NewInstancesAgree)
            self.results.note(event)

    def retract(self, place: int) -> None:
        self._events.pop(place, None)
        self.recount()

    def forget(self, rule: Rule, cause: str) -> None:
        """Drop every violation of one fault."""
        for events in self._events.values():
            events[:] = [
                event
                for event in events
                if not isinstance(event, ViolationSeen)
                or (event.rule, event.violation.cause) != (rule.name, cause)
            ]
        self.recount()

    def recount(self) -> None:
        """Put the events back in plan order, which decides the violation that is kept."""
        self.results.clear()
        for place in sorted(self._events):
            for event in self._events[place]:
                self.results.note(event)

    def conclude(self, place: int, job: Job, status: Status, reason: str) -> None:
        self.note(place, (Concluded(rule.name, status, reason) for rule in judges(job)))

    def judge(self, profile: Profile) -> None:
        """Run the rules that read the profile, once there is no more play to come."""
        for rule in self.rules:
            if rule.from_profile:
                self.note(AFTER_THE_PLAN, [judge_profile(rule, profile, self.traits)])

    def names_for(self, job: Job) -> tuple[str, ...]:
        """Return the rules that are to see a job's play."""
        rules = (*self.results.reportable, *judges(job))
        return tuple({rule.name: None for rule in rules if self.traits.kind in rule.kinds})

    def traits_for(self, job: Job) -> EnvTraits:
        """Return a copy to send with a job, or with a replay of what it saw."""
        isolates = self._new_instances_agree and job.stage is not Stage.REPEATABILITY
        return replace(self.traits, isolates_episodes=job.compares and isolates)

    def obstacle(self, job: Job) -> tuple[Status, str] | None:
        if self._server_busy:
            return Status.INCONCLUSIVE, self._server_busy
        if job.compares and self.traits.nondeterministic:
            return Status.SKIPPED, "The environment is declared nondeterministic."
        if job.compares and not self.traits.repeatable:
            if not self.traits_for(job).isolates_episodes:
                return Status.INCONCLUSIVE, (
                    "The environment does not repeat itself, so plays cannot be compared. "
                    "If that is meant, pass --nondeterministic."
                )
            if self.traits.build_seconds * _BUILDS_IN_THE_TIME > self.limits.time:
                return (
                    Status.INCONCLUSIVE,
                    "--time leaves no room for a new instance for each play.",
                )
        if cause := next(filter(self.results.has_failed, job.after), None):
            if all_rules()[cause] in self.rules:
                return Status.SKIPPED, f"It would only show what {cause} found."
            return (
                Status.INCONCLUSIVE,
                f"What {cause} finds, which is left out, would hide its fault.",
            )
        if not self.traits.playable and job is not EXPLORATION and job.steps:
            return Status.INCONCLUSIVE, "No step could be taken."
        return None

    def learn_from_job(self, job: Job) -> None:
        if job.stage is Stage.REPEATABILITY:
            telling = (rule for rule in all_rules().values() if rule.job.stage is job.stage)
            if any(self.results.has_failed(rule.name) for rule in telling):
                self.traits.repeatable = False

    def play_whole_episodes(self) -> None:
        """From now on, and whether it repeats itself is open again."""
        self.traits.finishes_episodes, self._new_instances_agree = True, False
        self.traits.repeatable = not self.traits.nondeterministic

    def learn_from_refusal(self, refusal: ServerBusy) -> None:
        """A server that a hang has left busy ends the play. Raises the refusal if none hung."""
        if not self.results.violations("hang"):
            raise refusal
        self._server_busy = str(refusal)

    def survive(self, place: int, job: Job, death: WorkerDied) -> bool:
        """Note a worker's death. Return whether the job is worth starting again."""
        if death.call is UserCall.USER_FUNCTION:
            raise could_not_start(self._target, death)
        reason = f"Its worker was lost: {death.fault.message}"
        in_play = death.call in (UserCall.RESET, UserCall.STEP, UserCall.NONE)
        if is_excused(job, death):
            self.conclude(place, job, Status.INCONCLUSIVE if in_play else Status.SKIPPED, reason)
            return False
        self.conclude(place, job, Status.INCONCLUSIVE, reason)
        if in_play or death.call is UserCall.CLOSE:
            self.learn_from_death(place, death)
        if death.call in (UserCall.CLOSE, UserCall.BUILD):
            self.traits.rebuilds = False
        return True

    def learn_from_death(self, place: int, death: WorkerDied) -> None:
        """Report the death, and keep clear of its cause so that the other rules can run."""
        kind, traits, step, rule = (
            death.fault.kind,
            self.traits,
            death.fault.step,
            rule_for(death),
        )
        if kind is FaultKind.HUNG and not self.results.violations(rule.name):
            self._schedule.budget.deadline += min(death.waited, self.limits.step_timeout)
            quick_limits = min(self.limits.step_timeout, max(1.0, 50 * traits.step_seconds))
            self.limits = replace(
                with_short_start_timeout(self.limits, traits), step_timeout=quick_limits
            )
        self.note(place, [ViolationSeen(rule.name, violation_of(death))])
        if death.call is not UserCall.STEP:
            return
        if kind is FaultKind.OUT_OF_MEMORY and death.gradual:
            traits.most_steps = min(traits.most_steps or death.steps, death.steps // 2)
        elif step > _SHORTEST_CAP:
            traits.longest_episode = step - 1
        elif step:
            traits.avoided_actions += (death.history[-1].actions[-1],)
