"""Takes results in plan order, and believes no bad news that other workers may have caused."""

from collections.abc import Callable
from contextlib import suppress

from rlvet.adapters.base import Occupied
from rlvet.commands.check.dispatch import Attempt, Dispatcher
from rlvet.commands.check.knowledge import Knowledge, rule_for
from rlvet.commands.check.schedule import Schedule
from rlvet.commands.check.team import DISTURBED, Team
from rlvet.commands.retrial import retry, sighting_of
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Seen
from rlvet.core.report import Status
from rlvet.rules.rule import Stage
from rlvet.runtime.death import Died, Lost, Overran

_LIVES = 3  # How often one study may be started.


class Course:
    def __init__(self, team: Team, schedule: Schedule, known: Knowledge) -> None:
        self._team, self._schedule, self._known = team, schedule, known
        self._dispatcher = Dispatcher(team, schedule, known)
        self._place = 0
        self._steps: dict[int, int] = {}
        self._seen_in_company: dict[int, list[Seen]] = {}
        self.thrown_away: list[Seen] = []  # Seen beside other workers, in work that was done again.
        self.own_failures: list[str] = []

    @property
    def steps(self) -> int:
        """Work that was thrown away does not count."""
        under_way = (attempt.errand.steps for attempt in self._dispatcher.attempts.values())
        return sum(self._steps.values()) + sum(under_way)

    @property
    def progress(self) -> tuple[str, float]:
        """What is going on, and the share that is done."""
        jobs, attempts = self._schedule.jobs, self._dispatcher.attempts.values()
        done = sum(job.steps for job in jobs[: self._place])
        done += sum(min(each.errand.steps, each.job.steps) for each in attempts)
        names = {each.job.study.name: None for each in attempts if not each.errand.future.done()}
        return ", ".join(names), done / (sum(job.steps for job in jobs) or 1)

    def run(self) -> None:
        self._schedule.fit({}, [0.0] * self._team.at_once)
        while self._place < len(self._schedule.jobs):
            self._take(self._place)
            self._place += 1

    def run_the_short_jobs_again(self) -> None:
        """Replace their results while time lasts. The team must have gone alone."""
        for place, job in enumerate(self._schedule.jobs):
            if self._schedule.seconds_left <= 0:
                self._schedule.stopped_by_clock = True
            elif job.study.stage < Stage.TRAINING:
                self._forget(place)
                self._take(place)
        self._known.recount()

    def salvage(self) -> None:
        """Keep what the unfinished jobs had told. Call it once their workers have ended."""
        for place, attempt in sorted(self._dispatcher.attempts.items()):
            self._known.note(place, attempt.errand.events)
        self._known.recount()

    def saw_in_company(self, matches: Callable[[Seen], bool]) -> list[int]:
        """Return the places of the jobs that, beside other workers, saw such a thing."""
        return [place for place, seen in self._seen_in_company.items() if any(map(matches, seen))]

    def run_again(self, place: int) -> None:
        """Replace a job's results. The team must have gone alone."""
        self.thrown_away += self._seen_in_company[place]
        self._forget(place)
        self._see_through(place)
        self._known.recount()

    def _forget(self, place: int) -> None:
        self._seen_in_company.pop(place, None)
        self._steps.pop(place, None)
        self._known.retract(place)

    def _take(self, place: int) -> None:
        study = self._schedule.jobs[place].study
        if obstacle := self._known.obstacle(study):
            self._known.conclude(place, study, *obstacle)
        else:
            self._see_through(place)
        self._known.learn_from_study(study)

    def _see_through(self, place: int) -> None:
        alone = False
        for life in range(_LIVES):
            attempt = self._dispatcher.result(place, life, alone=alone)
            if attempt and attempt.in_company and attempt.is_momentous:
                alone = True
                for early in self._dispatcher.attempts.values():
                    self.thrown_away += early.sightings
                self._dispatcher.start_afresh()
                if not self._stands_alone(attempt):
                    self.thrown_away += attempt.sightings
                    attempt = self._dispatcher.result(place, life, alone=True)
                    if attempt and not attempt.is_momentous:
                        self._team.go_alone(DISTURBED)
            if attempt is None:
                self._schedule.stopped_by_clock = True
            if attempt is None or not self._accept(place, attempt):
                return

    def _stands_alone(self, attempt: Attempt) -> bool:
        """Whether it died, and not because of the others. This is quicker than the whole job."""
        death, known = attempt.error, self._known
        if not isinstance(death, Died):
            return False
        if death.fault.kind is FaultKind.OUT_OF_MEMORY:
            return True  # The cap is on a worker's own size.
        trial, crew = sighting_of(death).trial, self._team.lead.crew
        assert trial
        seconds = max(3.0, self._schedule.seconds_left / 2)
        with suppress(UsageError, InternalError):
            again = retry(crew, rule_for(death), trial, known.traits, known.limits, seconds)
            return not isinstance(again, str) and bool(again)
        return False

    def _accept(self, place: int, attempt: Attempt) -> bool:
        """Record an attempt. Return whether the study is worth starting again."""
        study, errand, known = attempt.job.study, attempt.errand, self._known
        known.note(place, errand.events)
        self._steps[place] = self._steps.get(place, 0) + errand.steps
        if attempt.in_company:
            self._seen_in_company[place] = [e for e in errand.events if isinstance(e, Seen)]
        try:
            self._schedule.stopped_by_clock |= not errand.future.result()
        except Overran:
            self._schedule.stopped_by_clock = True
        except Lost as loss:
            known.conclude(place, study, Status.INCONCLUSIVE, str(loss))
        except Occupied as refusal:
            known.learn_from_refusal(refusal)
            known.conclude(place, study, Status.INCONCLUSIVE, str(refusal))
        except InternalError as error:
            self.own_failures.append(str(error))
            reason = f"rlvet itself failed here: {str(error).strip().splitlines()[-1]}"
            known.conclude(place, study, Status.INCONCLUSIVE, reason)
            self._team.lead.crew.dismiss()
        except Died as death:
            return known.survive(place, study, death)
        return False
