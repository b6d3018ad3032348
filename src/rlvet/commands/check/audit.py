"""Runs an audit: meet the environment, run each study, prove what was seen, and report."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from rlvet.adapters.base import Occupied
from rlvet.commands.check.course import Course
from rlvet.commands.check.findings import finding_from
from rlvet.commands.check.knowledge import AFTER_THE_PLAN, BEFORE_THE_PLAN, Knowledge
from rlvet.commands.check.proof import Proof, Prover, is_certain_without_recurring
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.tasks import FindGoal, FindRivalry, PlayToTheEnd
from rlvet.commands.check.team import DISTURBED, Team
from rlvet.commands.meeting import could_not_start, meet
from rlvet.commands.retrial import as_played
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Event, Seen
from rlvet.core.kinds import Kind
from rlvet.core.report import Report
from rlvet.core.settings import Settings
from rlvet.core.trial import Severity, Sighting
from rlvet.rollout.journal import Call
from rlvet.rollout.session import LONGEST_EPISODE
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import EXPLORATION, Rule, Stage
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died, Overran
from rlvet.runtime.site import open_site
from rlvet.runtime.task import Emit

Progress = Callable[[str, float, int], None]  # What is going on, the share done, and the steps.
# Of --time, for the first whole episode, for one that is known to fit, and for those after it.
_ENDING_SHARE, _KNOWN_ENDING_SHARE, _FURTHER_SHARE = 1 / 3, 0.7, 0.1
_ENDING_BYTES = 150 * 10**6


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during an audit. `report` holds what had been found."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


class PartlyFailed(InternalError):
    """A study failed in rlvet's own code. `report` holds the results of the others."""

    def __init__(self, details: str, report: Report) -> None:
        super().__init__(details)
        self.report = report


class Audit:
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self._settings, self._progress = settings, progress
        self._started = monotonic()
        self._schedule = Schedule(settings)
        self._known = Knowledge(settings, self._schedule)
        self._team: Team | None = None
        self._course: Course | None = None
        self._proofs: dict[tuple[str, str], tuple[Sighting, Proof]] = {}
        self._early_steps = 0  # Before the plan.
        self._doing, self._share = "starting", 0.0

    def run(self) -> Report:
        first_contact: list[Event] = []
        try:
            with open_site(self._settings) as site, Team(self._settings, site, self._tick) as team:
                self._team = team
                team.boot()
                self._meet(team.lead.crew, first_contact.append)
                team.staff(self._known.traits, self._schedule)
                self._course = course = Course(team, self._schedule, self._known)
                course.run()
                # Last, as the clock decides how long it is: a study's evidence is the one to keep.
                self._known.note(AFTER_THE_PLAN, first_contact)
                if self._known.ledger.worst_first() or course.thrown_away:
                    team.go_alone()
                    self._prove_all(team.lead.crew)
                    self._clear_doubts(team, course)
                    self._recall_what_came_once(team.lead.crew, course)
                    self._excuse_early_resets(team.lead.crew, course)
        except KeyboardInterrupt:
            self._known.note(AFTER_THE_PLAN, first_contact)
            if self._course:
                self._course.salvage()
            raise Interrupted(self._report(interrupted=True)) from None
        report = self._report(interrupted=False)
        # Values that break the contract may upset a later rule, and then they are the news.
        if course.own_failures and not report.errors:
            raise PartlyFailed(course.own_failures[0], report)
        return report

    def _meet(self, crew: Crew, on_event: Emit) -> None:
        known = self._known
        traits, death = meet(crew, self._settings.subject, self._settings.limits, on_event)
        known.introduce(traits)
        if death:
            known.learn_from_death(BEFORE_THE_PLAN, death)
        self._schedule.allow_for_start_up()
        if known.traits.kind is not Kind.TOOLS:  # Every episode of calls is played to its score.
            self._play_to_the_end(crew)
        if any(rule.study.wants_goal for rule in known.rules):
            self._find_goal(crew)
        if known.traits.kind is Kind.MULTI_AGENT:
            self._require_a_team(crew)
        self._schedule.draw_up(known.rules, known.traits)

    def _play_to_the_end(self, crew: Crew) -> None:
        """Before the plan and beside its budget, as no share of that is sure to be long enough."""
        known, settings, traits = self._known, self._settings, self._known.traits
        if not traits.playable or not any(r.scan or r.study.wants_ending for r in known.rules):
            return
        left, limit = self._schedule.seconds_left, traits.time_limit or 0
        fits = 0 < limit * traits.step_seconds < _KNOWN_ENDING_SHARE * left
        seconds = left * (_KNOWN_ENDING_SHARE if fits else _ENDING_SHARE)
        task = PlayToTheEnd(
            known.names_for(EXPLORATION),
            settings.seed,
            max(LONGEST_EPISODE, 2 * limit, settings.steps or 0),
            seconds,
            left * _FURTHER_SHARE,
            (settings.limits.memory or 10 * _ENDING_BYTES) // 10,
            traits,
        )
        first_step, events, in_time = crew.steps, list[Event](), True
        try:
            known.traits, in_time = crew.worker.run(
                task,
                events.append,
                limits=known.limits,
                give_up_at=self._schedule.deadline + OVERRUN,
            )
        except Died as death:
            known.learn_from_death(BEFORE_THE_PLAN, death)
        except Overran:
            in_time = False
        finally:
            known.note(BEFORE_THE_PLAN, events)
            self._early_steps = crew.steps - first_step
        self._schedule.stopped_by_clock |= not in_time

    def _require_a_team(self, crew: Crew) -> None:
        """Before the plan, so that no time is kept for a search that would be skipped."""
        known = self._known
        for_teams = [rule for rule in known.rules if rule.study.stage >= Stage.TRAINING]
        if not for_teams:
            return
        try:
            task = FindRivalry(known.traits, self._schedule.seconds_left / 5)
            reason = crew.worker.run(task, limits=known.limits)
        except Died as death:
            known.learn_from_death(BEFORE_THE_PLAN, death)
            reason = f"The test for cooperation lost its worker: {death.fault.message}"
        if reason:
            for rule in for_teams:
                known.ledger.set_aside(rule, reason)
            known.rules = [rule for rule in known.rules if rule not in for_teams]

    def _find_goal(self, crew: Crew) -> None:
        known = self._known
        try:
            task = FindGoal(known.traits, self._schedule.seconds_left / 20)
            known.traits = crew.worker.run(task, limits=known.limits)
        except Died as death:
            if death.call in (Call.USER_FUNCTION, Call.IMPORT):
                raise could_not_start(self._settings.subject, death) from None
            known.learn_from_death(BEFORE_THE_PLAN, death)
            known.traits.goal = self._settings.subject.goal
        except Occupied as refusal:
            known.learn_from_refusal(refusal)

    def _prove_all(self, crew: Crew) -> None:
        found = self._known.ledger.worst_first()
        pending = [(rule, seen) for rule, seen in found if not self._proof(rule.name, seen)]
        for place, (rule, sighting) in enumerate(pending):
            self._doing, self._share = f"shrinking {rule.name}", 1.0
            if self._schedule.seconds_left > -OVERRUN or self._must_replay(rule, sighting):
                seconds = self._schedule.seconds_left / (len(pending) - place)
                try:
                    prover = self._prover(crew, rule)
                    proof = prover.prove(rule, sighting, seconds)
                    proof = replace(proof, sighting=as_played(proof.sighting, prover.traits))
                    self._proofs[rule.name, sighting.cause] = sighting, proof
                except (UsageError, InternalError):  # It is still reported, as not replayed.
                    crew.dismiss()

    def _prover(self, crew: Crew, rule: Rule) -> Prover:
        known = self._known
        return Prover(crew, known.traits_for(rule.study), self._settings.limits, known.limits)

    def _excuse_early_resets(self, crew: Crew, course: Course) -> None:
        """A fault that only rlvet's habit of cutting episodes short brings about is a note."""
        known, excused = self._known, []
        for rule, seen in known.ledger.worst_first():
            proof, seconds = self._proof(rule.name, seen), max(3.0, self._schedule.seconds_left / 8)
            try:
                if proof and self._prover(crew, rule).needs_an_early_reset(rule, proof, seconds):
                    excused.append((rule, proof))
            except (UsageError, InternalError):
                crew.dismiss()
        if not excused:
            return
        for rule, proof in excused:
            known.forget(rule, proof.sighting.cause)
        known.play_whole_episodes()
        crew.dismiss()
        course.run_the_short_jobs_again()
        self._prove_all(crew)
        for rule, proof in excused:
            remark = "It takes a reset in mid-episode, which a trainer does not make unasked."
            self._add_lesser(rule.name, proof, Severity.NOTE, remark)

    def _add_lesser(self, rule: str, proof: Proof, severity: Severity, remark: str) -> None:
        """Report a sighting that was set aside, unless its fault has been seen again."""
        cause, message = proof.sighting.cause, f"{proof.sighting.message} {remark}"
        if all(seen.cause != cause for seen in self._known.ledger.sightings(rule)):
            lesser = replace(proof.sighting, message=message, severity=severity)
            self._known.note(AFTER_THE_PLAN, [Seen(rule, lesser)])
            self._proofs[rule, cause] = lesser, replace(proof, sighting=lesser)

    def _must_replay(self, rule: Rule, sighting: Sighting) -> bool:
        """However late it is: a stalled machine or another worker may have caused this error."""
        assert self._course
        in_company = self._course.saw_in_company(lambda seen: seen.rule == rule.name)
        is_error = sighting.severity is Severity.ERROR
        return rule.fault is FaultKind.HUNG or (is_error and bool(in_company))

    def _proof(self, rule: str, sighting: Sighting) -> Proof | None:
        proved, proof = self._proofs.get((rule, sighting.cause), (None, None))
        return proof if proved == sighting else None

    def _clear_doubts(self, team: Team, course: Course) -> None:
        """What was seen beside other workers and does not recur alone may have been their doing."""
        recurred = {key: proof.recurred for key, (_, proof) in self._proofs.items()}

        def outcome(seen: Seen) -> bool | None:
            return recurred.get((seen.rule, seen.sighting.cause))

        if not course.saw_in_company(lambda seen: outcome(seen) is False):
            return
        for place in course.saw_in_company(lambda seen: not outcome(seen)):
            course.run_again(place)
        left = {(rule.name, seen.cause) for rule, seen in self._known.ledger.worst_first()}
        if recurred.keys() - left:
            team.go_alone(DISTURBED)
        self._prove_all(team.lead.crew)

    def _recall_what_came_once(self, crew: Crew, course: Course) -> None:
        """One worker would have reported such a fault, so doing the work again must not hide it."""
        ledger = self._known.ledger
        done = {(rule.name, seen.cause) for rule, seen in ledger.worst_first()}
        for seen in course.thrown_away:
            rule, key = all_rules()[seen.rule], (seen.rule, seen.sighting.cause)
            sighting = replace(seen.sighting, severity=seen.sighting.severity or rule.severity)
            if key in done or not rule.scan or sighting.severity is Severity.NOTE:
                continue
            done.add(key)
            try:
                proof = self._prover(crew, rule).prove(rule, sighting, seconds=0)
            except (UsageError, InternalError):
                crew.dismiss()
                continue
            if proof.recurred is False:
                remark = "Another worker had an instance at the time, which may be the cause."
                self._add_lesser(rule.name, proof, Severity.WARNING, remark)

    @property
    def _steps(self) -> int:
        return self._early_steps + (self._course.steps if self._course else 0)

    def _tick(self) -> None:
        if self._progress:
            doing, share = self._course.progress if self._course else ("", 0.0)
            self._doing = doing or self._doing
            self._progress(self._doing, min(1.0, max(share, self._share)), self._steps)

    def _as_reported(self, rule: Rule, seen: Sighting) -> Proof:
        ledger, traits = self._known.ledger, self._known.traits_for(rule.study)
        proof = self._proof(rule.name, seen) or Proof(as_played(seen, traits))
        sighting = ledger.with_worst_excess(rule.name, proof.sighting)
        is_doubtful = proof.recurred is False and sighting.severity is Severity.ERROR
        if is_doubtful and not is_certain_without_recurring(rule, seen.cause, traits, ledger):
            sighting = replace(sighting, severity=Severity.WARNING)
        return replace(proof, sighting=sighting)

    def _report(self, *, interrupted: bool) -> Report:
        ledger, traits = self._known.ledger, self._known.traits
        findings = [
            finding_from(rule, self._as_reported(rule, seen), self._settings, traits)
            for rule, seen in ledger.worst_first()
        ]
        unfinished = "The audit was interrupted." if interrupted else "--time ran out first."
        return Report(
            target=self._settings.subject.target.text,
            findings=tuple(sorted(findings, key=lambda finding: finding.severity.rank)),
            rules=ledger.results(unfinished),
            steps=self._steps,
            seed=self._settings.seed,
            seconds=round(monotonic() - self._started, 2),
            cut_short=self._cut_short(interrupted),
            interrupted=interrupted,
            output=self._team.output if self._team else "",
            kind=traits.kind,
            **ledger.published,
        )

    def _cut_short(self, interrupted: bool) -> str | None:
        if interrupted:
            return "Interrupted: this is what had been found until then."
        shortfall = self._schedule.shortfall()
        if shortfall and self._team and self._team.alone_because:
            return f"{shortfall}\nOne worker did the work, as {self._team.alone_because}."
        return shortfall
