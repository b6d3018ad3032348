"""Runs an audit: meet the environment, run each study, prove what was seen, and report."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from rlvet.commands.check.findings import finding_from
from rlvet.commands.check.ledger import Ledger
from rlvet.commands.check.plan import Job, affordable, cost, default_steps, plan
from rlvet.commands.check.proof import Proof, Prover
from rlvet.commands.check.tasks import FindGoal, RunStudy
from rlvet.commands.meeting import could_not_start, meet, wary
from rlvet.commands.retrial import sighting_of
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Concluded, Event, Seen
from rlvet.core.report import Report, Status
from rlvet.core.settings import Settings
from rlvet.core.trial import Sighting
from rlvet.rollout.journal import Call
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules, incidental, select
from rlvet.rules.rule import EXPLORATION, Rule, Stage, Study
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died, Overran
from rlvet.runtime.task import Emit

Progress = Callable[[str, float, int], None]  # What is going on, the share done, and the steps.

_LIVES = 3  # How often one study may be started.
_LEAST_SECONDS = 5.0  # What is left for the audit however long the environment took to start.
_OVERRUN = 3.0
_PROOF_SHARE = 0.12
_KEPT_FOR_LATER = 0.6  # Of the later jobs' estimate, however far this one runs over its own.
_SHORTEST_CAP = 5
_TIMED_STEPS = 1000  # Enough for a better estimate of a step's cost than the first few gave.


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
        self._rules = select(settings.only, settings.ignore)
        self._ledger = Ledger(self._rules, incidental(self._rules, settings.ignore))
        self._crew = Crew(settings.subject, settings.limits, self._tick)
        self._traits, self._limits = Traits(), settings.limits
        self._started = monotonic()
        self._deadline = self._started + settings.limits.time
        self._wanted = self._budget = settings.steps or 0
        self._proofs: dict[tuple[str, str], Proof] = {}
        self._stopped_by_clock = False
        self._own_failures: list[str] = []
        self._doing, self._steps_before, self._share = "starting", 0, (0.0, 0.0, 1)
        self._steps: int | None = None

    def run(self) -> Report:
        try:
            with self._crew:
                self._play()
                self._steps = self._crew.steps - self._steps_before
                self._prove_all()
        except KeyboardInterrupt:
            raise Interrupted(self._report(interrupted=True)) from None
        report = self._report(interrupted=False)
        # Values that break the contract may upset a later rule, and then they are the news.
        if self._own_failures and not report.errors:
            raise PartlyFailed(self._own_failures[0], report)
        return report

    def _play(self) -> None:
        first_contact: list[Event] = []
        try:
            self._meet(first_contact.append)
            self._run_studies()
        finally:
            # Last, as the clock decides how long it is: a study's evidence is the one to keep.
            for event in first_contact:
                self._ledger.note(event)

    def _meet(self, on_event: Emit) -> None:
        limits = self._settings.limits
        self._traits, death = meet(self._crew, self._settings.subject, limits, on_event)
        self._set_aside_other_kinds()
        if death:
            self._learn_from(death)
        self._deadline = max(self._deadline, monotonic() + min(limits.time, _LEAST_SECONDS))
        if any(rule.study.wants_goal for rule in self._rules):
            self._find_goal()
        self._wanted = self._settings.steps or default_steps(self._rules, self._traits)
        self._steps_before = self._crew.steps

    def _set_aside_other_kinds(self) -> None:
        kind = self._traits.kind
        for rule in self._rules:
            if kind not in rule.kinds:
                self._ledger.set_aside(rule, f"It does not apply to a {kind} environment.")
        self._rules = [rule for rule in self._rules if kind in rule.kinds]

    def _find_goal(self) -> None:
        try:
            task = FindGoal(self._traits, self._seconds_left / 20)
            self._traits = self._crew.worker.run(task, limits=self._limits)
        except Died as death:
            if death.call in (Call.USER_FUNCTION, Call.IMPORT):
                raise could_not_start(self._settings.subject, death) from None
            self._learn_from(death)
            self._traits.goal = self._settings.subject.goal

    @property
    def _seconds_left(self) -> float:
        return self._deadline - monotonic()

    def _run_studies(self) -> None:
        jobs, done = self._fit_to_the_clock([]), list[Job]()
        while len(done) < len(jobs):
            if jobs[len(done)].study.stage >= Stage.TRAINING:
                jobs = self._fit_to_the_clock(done)
            job, later = jobs[len(done)], jobs[len(done) + 1 :]
            total = sum(each.steps for each in jobs) or 1
            self._doing, first_step, started = job.study.name, self._crew.steps, monotonic()
            self._share = (sum(each.steps for each in done) / total, 1 / total, first_step)
            if obstacle := self._obstacle(job.study):
                self._conclude(job.study, *obstacle)
            else:
                self._run_job(
                    job, _KEPT_FOR_LATER * sum(cost(each, self._traits) for each in later)
                )
            if job.study.stage is Stage.REPEATABILITY and self._failed(job.study):
                self._traits.repeatable = False
            if job.study is EXPLORATION and (taken := self._crew.steps - first_step) > _TIMED_STEPS:
                self._traits.step_seconds = (monotonic() - started) / taken
            done.append(job)

    def _fit_to_the_clock(self, done: list[Job]) -> list[Job]:
        seed, traits = self._settings.seed, self._traits
        budget = affordable(self._rules, self._wanted, seed, traits, self._seconds_left, done)
        self._budget = budget or self._budget
        return plan(self._rules, self._budget, seed, traits)

    def _obstacle(self, study: Study) -> tuple[Status, str] | None:
        if study.compares and self._traits.nondeterministic:
            return Status.SKIPPED, "The environment is declared nondeterministic."
        if study.compares and not self._traits.repeatable:
            return (
                Status.SKIPPED,
                "The environment does not repeat itself, so plays cannot be compared.",
            )
        if cause := next(filter(self._ledger.has_failed, study.after), None):
            return Status.SKIPPED, f"It would only show what {cause} found."
        if not self._traits.playable and study is not EXPLORATION and study.steps:
            return Status.INCONCLUSIVE, "No step could be taken."
        return None

    def _run_job(self, job: Job, seconds_for_later: float) -> None:
        study = job.study
        rules = (*self._ledger.reportable, *self._judges(study))
        names = tuple({rule.name: None for rule in rules if self._traits.kind in rule.kinds})
        for life in range(_LIVES):
            usable = self._seconds_left - _PROOF_SHARE * self._limits.time * bool(self._unproven())
            own = cost(job, self._traits)
            seconds = max(
                usable - seconds_for_later, usable * own / (own + seconds_for_later + 1e-9)
            )
            if usable <= 0 and study.steps:
                self._stopped_by_clock = True
                return
            steps = min(job.steps, self._traits.most_steps or job.steps)
            if self._traits.most_steps:
                self._crew.dismiss()
            task = RunStudy(
                study.name, names, job.seed + life, steps, max(seconds, 0.5), self._traits
            )
            limits = (
                wary(self._limits, self._traits) if study.stage is Stage.RISKY else self._limits
            )
            give_up_at = self._deadline + _OVERRUN + 2 * self._traits.start_seconds
            try:
                finished = self._crew.worker.run(
                    task, self._ledger.note, limits=limits, give_up_at=give_up_at
                )
            except Overran:
                finished = False
            except InternalError as error:
                self._own_failures.append(str(error))
                last_line = str(error).strip().splitlines()[-1]
                self._conclude(study, Status.INCONCLUSIVE, f"rlvet itself failed here: {last_line}")
                self._crew.dismiss()
                return
            except Died as death:
                if not self._survive(study, death):
                    return
                continue
            self._stopped_by_clock |= not finished
            return

    def _survive(self, study: Study, death: Died) -> bool:
        """Note a worker's death. Return whether the study is worth starting again."""
        if death.call is Call.USER_FUNCTION:
            raise could_not_start(self._settings.subject, death)
        reason = f"Its worker was lost: {death.fault.message}"
        in_play = death.call in (Call.RESET, Call.STEP, Call.NONE)
        if study.stage is Stage.RISKY and death.call is not Call.CLOSE:
            self._conclude(study, Status.INCONCLUSIVE if in_play else Status.SKIPPED, reason)
            return False
        self._conclude(study, Status.INCONCLUSIVE, reason)
        if in_play or death.call is Call.CLOSE:
            self._learn_from(death)
        if death.call in (Call.CLOSE, Call.BUILD):
            self._traits.rebuilds = False
        return True

    def _learn_from(self, death: Died) -> None:
        """Report the death, and keep clear of its cause so that the other rules can run."""
        kind, traits, step = death.fault.kind, self._traits, death.fault.step
        rule = next(rule for rule in all_rules().values() if rule.fault is kind)
        if kind is FaultKind.HUNG and not self._ledger.sightings(rule.name):
            self._deadline += min(death.waited, self._limits.step_timeout)
            hasty = min(self._limits.step_timeout, max(1.0, 50 * traits.step_seconds))
            self._limits = replace(wary(self._limits, traits), step_timeout=hasty)
        self._ledger.note(Seen(rule.name, sighting_of(death)))
        if death.call is not Call.STEP:
            return
        if kind is FaultKind.OUT_OF_MEMORY and death.gradual:
            traits.most_steps = min(traits.most_steps or death.steps, death.steps // 2)
        elif step > _SHORTEST_CAP:
            traits.longest_episode = step - 1
        elif step:
            traits.avoided_actions += (death.history[-1].actions[-1],)

    def _judges(self, study: Study) -> list[Rule]:
        return [rule for rule in all_rules().values() if rule.study is study and rule.judge]

    def _failed(self, study: Study) -> bool:
        return any(self._ledger.has_failed(rule.name) for rule in self._judges(study))

    def _conclude(self, study: Study, status: Status, reason: str) -> None:
        for rule in self._judges(study):
            self._ledger.note(Concluded(rule.name, status, reason))

    def _sightings(self) -> list[tuple[Rule, Sighting]]:
        found = [
            (rule, seen)
            for rule in self._ledger.reportable
            for seen in self._ledger.sightings(rule.name)
        ]
        return sorted(found, key=lambda pair: (pair[1].severity or pair[0].severity).rank)

    def _unproven(self) -> list[tuple[Rule, Sighting]]:
        return [
            (rule, seen) for rule, seen in self._sightings() if seen.trial and seen.trial.episodes
        ]

    def _prove_all(self) -> None:
        prover = Prover(self._crew, self._traits, self._settings.limits, self._limits)
        pending = self._sightings()
        for place, (rule, sighting) in enumerate(pending):
            self._doing, self._share = f"shrinking {rule.name}", (1.0, 0.0, 0)
            if self._seconds_left > -_OVERRUN or rule.fault is FaultKind.HUNG:
                seconds = self._seconds_left / (len(pending) - place)
                try:
                    self._proofs[rule.name, sighting.cause] = prover.prove(rule, sighting, seconds)
                except (UsageError, InternalError):  # It is still reported, as not replayed.
                    self._crew.dismiss()

    def _tick(self) -> None:
        if self._progress:
            base, per_step, first_step = self._share
            share = base + per_step * (self._crew.steps - first_step)
            self._progress(self._doing, min(1.0, share), self._crew.steps - self._steps_before)

    def _report(self, *, interrupted: bool) -> Report:
        findings = [
            finding_from(
                rule,
                self._proofs.get((rule.name, sighting.cause), Proof(sighting)),
                self._settings,
                self._traits,
            )
            for rule, sighting in self._sightings()
        ]
        unfinished = "The audit was interrupted." if interrupted else "--time ran out first."
        return Report(
            target=self._settings.subject.target.text,
            findings=tuple(sorted(findings, key=lambda finding: finding.severity.rank)),
            rules=self._ledger.results(unfinished),
            steps=self._crew.steps - self._steps_before if self._steps is None else self._steps,
            seed=self._settings.seed,
            seconds=round(monotonic() - self._started, 2),
            cut_short=self._cut_short(interrupted),
            interrupted=interrupted,
            output=self._crew.output,
            kind=self._traits.kind,
            **self._ledger.published,
        )

    def _cut_short(self, interrupted: bool) -> str | None:
        time, seed = self._settings.limits.time, self._settings.seed
        again = f"--seed {seed} --steps {self._budget} --time {max(60, round(5 * time))}"
        jobs = plan(self._rules, self._wanted, seed, self._traits)
        needed = float(f"{1.4 * sum(cost(job, self._traits) for job in jobs) + 10:.2g}")
        whole = f"\nThe whole budget needs about --time {needed:.0f}." * (
            self._budget < self._wanted
        )
        if interrupted:
            return "Interrupted: this is what had been found until then."
        if self._stopped_by_clock:
            return (
                f"--time {time:g} stopped some rules early. To finish the same work: {again}{whole}"
            )
        if self._budget < self._wanted:
            cut = f"cut the budget from {self._wanted:,} steps to {self._budget:,}"
            return f"--time {time:g} {cut}. To repeat this run: {again}{whole}"
        return None
