"""What an audit has learned so far, and what that means for the studies still to come."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from rlvet.adapters.base import Occupied
from rlvet.commands.check.ledger import Ledger
from rlvet.commands.check.schedule import Schedule
from rlvet.commands.meeting import could_not_start, wary
from rlvet.commands.retrial import sighting_of
from rlvet.core.episode import FaultKind
from rlvet.core.events import Concluded, Event, NewInstancesAgree, Seen
from rlvet.core.report import Status
from rlvet.core.settings import Settings
from rlvet.core.trial import Severity
from rlvet.rollout.journal import Call
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules, incidental, select
from rlvet.rules.rule import EXPLORATION, Rule, Stage, Study
from rlvet.runtime.death import Died

BEFORE_THE_PLAN, AFTER_THE_PLAN = -1, 2**31  # Places for events that no job made.
_SHORTEST_CAP = 5
_BUILDS_IN_THE_TIME = 200  # With fewer, the rules that compare plays cannot give each its own.


def judges(study: Study) -> list[Rule]:
    return [rule for rule in all_rules().values() if rule.study is study and rule.judge]


def rule_for(death: Died) -> Rule:
    return next(rule for rule in all_rules().values() if rule.fault is death.fault.kind)


def is_excused(study: Study, death: Died) -> bool:
    """Whether the study did what a sound simulator may die of."""
    return study.stage is Stage.RISKY and death.call not in (Call.CLOSE, Call.USER_FUNCTION)


def may_steer(study: Study) -> bool:
    """Whether it is among those likeliest to change what later studies are told."""
    return study.stage <= Stage.EARLY or any(map(_is_awaited, judges(study)))


def _is_awaited(rule: Rule) -> bool:
    return any(rule.name in other.study.after for other in all_rules().values())


def steers_later_studies(event: Event) -> bool:
    if not isinstance(event, Seen):
        return False
    rule = all_rules()[event.rule]
    is_serious = (event.sighting.severity or rule.severity) is not Severity.NOTE
    return is_serious and (_is_awaited(rule) or rule.study.stage is Stage.REPEATABILITY)


class Knowledge:
    def __init__(self, settings: Settings, schedule: Schedule) -> None:
        self.rules = select(settings.only, settings.ignore)
        self.ledger = Ledger(self.rules, incidental(self.rules, settings.ignore))
        self.traits, self.limits = Traits(), settings.limits
        self._subject, self._schedule = settings.subject, schedule
        self._events: defaultdict[int, list[Event]] = defaultdict(list)
        self._new_instances_agree = False
        self._occupied: str | None = None  # Why nothing more can be played.

    def introduce(self, traits: Traits) -> None:
        """Take the first contact's traits, and set aside the rules for other kinds."""
        self.traits, kind = traits, traits.kind
        for rule in self.rules:
            if kind not in rule.kinds:
                self.ledger.set_aside(rule, f"It does not apply to a {kind} environment.")
        self.rules = [rule for rule in self.rules if kind in rule.kinds]

    def note(self, place: int, events: Iterable[Event]) -> None:
        """Record what came of the job at this place in the plan."""
        for event in events:
            self._events[place].append(event)
            self._new_instances_agree |= isinstance(event, NewInstancesAgree)
            self.ledger.note(event)

    def retract(self, place: int) -> None:
        self._events.pop(place, None)
        self.recount()

    def forget(self, rule: Rule, cause: str) -> None:
        """Drop every sighting of one fault."""
        for events in self._events.values():
            events[:] = [
                event
                for event in events
                if not isinstance(event, Seen)
                or (event.rule, event.sighting.cause) != (rule.name, cause)
            ]
        self.recount()

    def recount(self) -> None:
        """Put the events back in plan order, which decides the sighting that is kept."""
        self.ledger.clear()
        for place in sorted(self._events):
            for event in self._events[place]:
                self.ledger.note(event)

    def conclude(self, place: int, study: Study, status: Status, reason: str) -> None:
        self.note(place, (Concluded(rule.name, status, reason) for rule in judges(study)))

    def names_for(self, study: Study) -> tuple[str, ...]:
        """Return the rules that are to see a study's play."""
        rules = (*self.ledger.reportable, *judges(study))
        return tuple({rule.name: None for rule in rules if self.traits.kind in rule.kinds})

    def traits_for(self, study: Study) -> Traits:
        """Return a copy to send with a study, or with a replay of what it saw."""
        isolates = self._new_instances_agree and study.stage is not Stage.REPEATABILITY
        return replace(self.traits, isolates_episodes=study.compares and isolates)

    def obstacle(self, study: Study) -> tuple[Status, str] | None:
        if self._occupied:
            return Status.INCONCLUSIVE, self._occupied
        if study.compares and self.traits.nondeterministic:
            return Status.SKIPPED, "The environment is declared nondeterministic."
        if study.compares and not self.traits.repeatable:
            if not self.traits_for(study).isolates_episodes:
                return Status.INCONCLUSIVE, (
                    "The environment does not repeat itself, so plays cannot be compared. "
                    "If that is meant, pass --nondeterministic."
                )
            if self.traits.build_seconds * _BUILDS_IN_THE_TIME > self.limits.time:
                return (
                    Status.INCONCLUSIVE,
                    "--time leaves no room for a new instance for each play.",
                )
        if cause := next(filter(self.ledger.has_failed, study.after), None):
            if all_rules()[cause] in self.rules:
                return Status.SKIPPED, f"It would only show what {cause} found."
            return (
                Status.INCONCLUSIVE,
                f"What {cause} finds, which is left out, would hide its fault.",
            )
        if not self.traits.playable and study is not EXPLORATION and study.steps:
            return Status.INCONCLUSIVE, "No step could be taken."
        return None

    def learn_from_study(self, study: Study) -> None:
        if study.stage is Stage.REPEATABILITY:
            telling = (rule for rule in all_rules().values() if rule.study.stage is study.stage)
            if any(self.ledger.has_failed(rule.name) for rule in telling):
                self.traits.repeatable = False

    def play_whole_episodes(self) -> None:
        """From now on, and whether it repeats itself is open again."""
        self.traits.finishes_episodes, self._new_instances_agree = True, False
        self.traits.repeatable = not self.traits.nondeterministic

    def learn_from_refusal(self, refusal: Occupied) -> None:
        """A server that a hang has left busy ends the play. Raises the refusal if none hung."""
        if not self.ledger.sightings("hang"):
            raise refusal
        self._occupied = str(refusal)

    def survive(self, place: int, study: Study, death: Died) -> bool:
        """Note a worker's death. Return whether the study is worth starting again."""
        if death.call is Call.USER_FUNCTION:
            raise could_not_start(self._subject, death)
        reason = f"Its worker was lost: {death.fault.message}"
        in_play = death.call in (Call.RESET, Call.STEP, Call.NONE)
        if is_excused(study, death):
            self.conclude(place, study, Status.INCONCLUSIVE if in_play else Status.SKIPPED, reason)
            return False
        self.conclude(place, study, Status.INCONCLUSIVE, reason)
        if in_play or death.call is Call.CLOSE:
            self.learn_from_death(place, death)
        if death.call in (Call.CLOSE, Call.BUILD):
            self.traits.rebuilds = False
        return True

    def learn_from_death(self, place: int, death: Died) -> None:
        """Report the death, and keep clear of its cause so that the other rules can run."""
        kind, traits, step, rule = death.fault.kind, self.traits, death.fault.step, rule_for(death)
        if kind is FaultKind.HUNG and not self.ledger.sightings(rule.name):
            self._schedule.deadline += min(death.waited, self.limits.step_timeout)
            hasty = min(self.limits.step_timeout, max(1.0, 50 * traits.step_seconds))
            self.limits = replace(wary(self.limits, traits), step_timeout=hasty)
        self.note(place, [Seen(rule.name, sighting_of(death))])
        if death.call is not Call.STEP:
            return
        if kind is FaultKind.OUT_OF_MEMORY and death.gradual:
            traits.most_steps = min(traits.most_steps or death.steps, death.steps // 2)
        elif step > _SHORTEST_CAP:
            traits.longest_episode = step - 1
        elif step:
            traits.avoided_actions += (death.history[-1].actions[-1],)
