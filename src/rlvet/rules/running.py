"""Runs a job for its rules, and runs a rule's evidence again."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from rlvet.core.details import PlayDetails
from rlvet.core.episode import Episode
from rlvet.core.events import Concluded, Event, ViolationSeen
from rlvet.core.profile import Profile
from rlvet.core.report import Status
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Violation
from rlvet.core.wording import count
from rlvet.rollout.context import RuleContext
from rlvet.rollout.traits import EnvTraits
from rlvet.rollout.whole_episodes import LONG_EPISODE
from rlvet.rules.each_agent import for_each_agent
from rlvet.rules.rule import Job, NotApplicable, Outcome, Passed, Rule, Stage, Undecided
from rlvet.rules.scanner import EpisodeScanner

Emit = Callable[[Event], None]


def run_job(context: RuleContext, job: Job, rules: Sequence[Rule], emit: Emit) -> None:
    """Emit a violation or a conclusion for each rule that judges this job.

    Raises OutOfBudget, after handing over what was seen, if the clock stops it.
    """
    judges = [rule for rule in rules if rule.job is job and rule.judge]
    scanner = EpisodeScanner(rules, emit, context.counts)
    context.observe(scanner if job.watched and job.stage is not Stage.RISKY else None)
    try:
        result = for_each_agent(context, job) if job.each_agent else job.gather(context)
    except (NotApplicable, Undecided) as stop:
        for rule in judges:
            emit(_stopped(rule, stop))
        return
    finally:
        context.observe(None)
        scanner.flush()
    for rule in rules if job.independent else ():
        if rule.from_lengths and (violation := rule.from_lengths(context, scanner.lengths)):
            emit(ViolationSeen(rule.name, violation))
    if job.publish:
        emit(job.publish(result))
    for rule in judges:
        assert rule.judge
        try:
            _announce(context, rule, rule.judge(context, result), emit)
        except (NotApplicable, Undecided) as stop:
            emit(_stopped(rule, stop))


def judge_profile(rule: Rule, profile: Profile, traits: EnvTraits) -> Event:
    assert rule.from_profile
    try:
        outcome = rule.from_profile(profile, traits)
    except (NotApplicable, Undecided) as stop:
        return _stopped(rule, stop)
    if isinstance(outcome, Violation):
        return ViolationSeen(rule.name, outcome)
    return Concluded(rule.name, Status.PASSED, outcome.reason)


def recheck(context: RuleContext, rule: Rule, reproducer: Reproducer) -> list[Violation]:
    """Return what the rule sees when its evidence is played again.

    Raises Undecided if the evidence could not be played far enough to tell.
    """
    events: list[Event] = []
    if rule.scan:
        _scan_again(context, rule, reproducer, events.append)
    elif rule.recheck:
        try:
            violation = rule.recheck(context, reproducer)
        except NotApplicable as stop:
            raise Undecided(*stop.args) from None
        return [violation] if violation else []
    else:
        run_job(context, rule.job, [rule], events.append)
    violations = [event.violation for event in events if isinstance(event, ViolationSeen)]
    for event in () if violations else events:
        if isinstance(event, Concluded) and event.status is Status.INCONCLUSIVE:
            raise Undecided(event.reason)
    return violations


def _scan_again(context: RuleContext, rule: Rule, reproducer: Reproducer, emit: Emit) -> None:
    scanner, episode = EpisodeScanner([rule], emit), Episode(None)
    context.observe(scanner)
    try:
        for script in reproducer.episodes:
            is_long = len(script.actions) > LONG_EPISODE
            with context.session.keeping_little() if is_long else nullcontext():
                episode = context.play(script)
    finally:
        context.observe(None)
        scanner.flush()
    if episode.fault and episode.fault.kind is not rule.fault and not scanner.saw_any:
        emit(Concluded(rule.name, Status.INCONCLUSIVE, episode.fault.message))


def _stopped(rule: Rule, stop: Exception) -> Concluded:
    status = Status.SKIPPED if isinstance(stop, NotApplicable) else Status.INCONCLUSIVE
    return Concluded(rule.name, status, str(stop))


def _announce(context: RuleContext, rule: Rule, outcome: Outcome, emit: Emit) -> None:
    violations = [outcome] if isinstance(outcome, Violation) else outcome
    if isinstance(violations, list) and violations:
        for each in violations:
            if isinstance(each, Event):
                emit(each)
            else:
                emit(ViolationSeen(rule.name, each if rule.recheck else _with_job(context, each)))
    elif context.budget.steps < rule.job.enough:
        emit(Concluded(rule.name, Status.INCONCLUSIVE, rule.job.shortfall(context.budget.steps)))
    elif isinstance(outcome, Passed):
        emit(Concluded(rule.name, Status.PASSED, outcome.reason))
    else:
        effort = f" in {count(context.steps_taken, 'step')}" if context.steps_taken else ""
        emit(Concluded(rule.name, Status.PASSED, f"Not seen{effort}."))


def _with_job(context: RuleContext, violation: Violation) -> Violation:
    """A claim about many episodes is replayed by drawing the same ones again."""
    reproducer = violation.reproducer or Reproducer(())
    details = {**reproducer.details, **PlayDetails(context.seed, context.budget.steps).to_dict()}
    return replace(violation, reproducer=Reproducer(reproducer.episodes, details))
