"""Finds state that `reset` leaves in place, so that one episode changes the next.

An episode is played on a new instance, and again after other episodes. Gymnasium's
`NormalizeObservation` and `NormalizeReward` are frozen throughout an audit, so they do not count.

It is a warning, since a curriculum or a normaliser of your own lasts on purpose. The other rules
that compare plays then give each play a new instance.

Why it hurts training: episodes are not independent, and the task drifts as the run goes on. What
a policy scores depends on what was played before it.

How to fix: set every field that play changes in reset(), not only in the constructor. Copy any
starting array before using it, and reseed any generator of your own. If the state is meant to last,
ignore this rule.
"""

from collections.abc import Sequence
from dataclasses import replace

from rlvet.core.episode import Episode
from rlvet.core.events import Concluded, NewInstancesAgree, ViolationSeen
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.report import Status
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rules.contract import unseeded_randomness
from rlvet.rules.paired_play import compare_plays
from rlvet.rules.rule import Outcome, Stage, Undecided, experiment

_ROUNDS = 6  # Each has a new instance, where that is cheap.
_CONTROLS, _CONTROL_STEPS = 3, 30
_SHORT_PROBE = 3  # For the last round: what is left over may show on only one start in twenty.
_NO_NEW_INSTANCE = "No unused instance could be had, so state that is set only once would not show."


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    if not context.renew(insist=True):
        raise Undecided(_NO_NEW_INSTANCE)
    *earlier, probe = reproducer.episodes
    first = context.play(probe)
    if earlier and context.renew(insist=True):
        if violation := _after(context, earlier, probe, first):
            return violation
        context.renew(insist=True)
        context.play(probe)
    # The first play is itself part of the history here, so none of it can be left out.
    violation = _after(context, earlier, probe, first)
    return violation and replace(violation, reproducer=reproducer)


def _after(
    context: RuleContext, earlier: Sequence[Script], probe: Script, first: Episode
) -> Violation | None:
    played = [context.session.script(context.play(script)) for script in earlier]
    then = f"after {count(len(played), 'other episode')}" if played else "once more on it"
    situation = f"The same seed and actions were played on a new instance, and then {then}"
    return compare_plays(context, first, context.play(probe), situation, earlier=played)


@experiment(
    "state-survives-reset",
    Severity.WARNING,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=4200,
    stage=Stage.REPEATABILITY,
    compares=True,
    needs_new_instance=True,
)
def check(context: RuleContext) -> Outcome:
    was_unused = context.renew(insist=True)
    for round_number in range(_ROUNDS):
        share = context.steps_left // (_ROUNDS - round_number)
        is_short = round_number == _ROUNDS - 1 and not context.traits.seeding_is_slow
        length = _SHORT_PROBE if is_short else max(1, share // 4)
        if share > 0 and (violation := _round(context, share, length)):
            return _with_its_cause(context, violation)
    if not was_unused:
        raise Undecided(_NO_NEW_INSTANCE)
    return None


def _with_its_cause(context: RuleContext, violation: Violation) -> Outcome:
    """A difference that shows with no earlier episode is randomness, which was too rare to see."""
    assert violation.reproducer
    probe = violation.reproducer.episodes[-1]
    if _new_instances_agree(context, violation.reproducer):
        return [violation, NewInstancesAgree()]
    again = (unseeded_randomness.observe(context, Reproducer((probe,))) for _ in range(_CONTROLS))
    seen = next(filter(None, again), None)
    if seen and (seen := unseeded_randomness.unless_earlier_state(context, probe, seen)):
        reason = "New instances differ too, by randomness that the seed does not control."
        return [
            ViolationSeen(unseeded_randomness.check.name, seen),
            Concluded(check.name, Status.INCONCLUSIVE, reason),
        ]
    return violation


def _new_instances_agree(context: RuleContext, reproducer: Reproducer) -> bool:
    """Each plays on afterwards, which shows state that is kept in the class or the module."""
    if not (context.traits.rebuilds and context.has_time_for(builds=1 + _CONTROLS)):
        return False
    *earlier, probe = reproducer.episodes
    plays = []
    for number in range(1 + _CONTROLS):
        context.renew(insist=True)
        plays.append(context.play(probe))
        for script in earlier if number == 0 else [context.new_script(_CONTROL_STEPS)]:
            context.play(script)
    return not any(divergence(plays[0], other) for other in plays[1:])


def _round(context: RuleContext, share: int, probe_length: int) -> Violation | None:
    """Play some probes on a new instance, then others, and then each probe again."""
    context.renew()
    stop = context.steps_left - share
    firsts, history = list[Episode](), list[Script]()
    while not firsts or (context.steps_left - stop > share * 0.7 and len(firsts) < share):
        firsts.append(context.play_new_episode(probe_length))
        history.append(context.session.script(firsts[-1]))
    repeats = sum(len(script.actions) for script in history)
    for _ in range(share):
        if (room := context.steps_left - stop - repeats) <= 0:
            break
        history.append(context.session.script(context.play_new_episode(room)))
    # In the same order, each would follow the same episode as before.
    for place in (0, *range(len(firsts) - 1, 0, -1)):
        first = firsts[place]
        probe = context.session.script(first)
        situation = (
            "The same seed and actions were played twice, with others between, on one instance"
        )
        if violation := compare_plays(
            context, first, context.play(probe), situation, earlier=history
        ):
            return _as_it_recurs(context, violation, history[:place])
        history.append(probe)
    return None


def _as_it_recurs(
    context: RuleContext, violation: Violation, before_the_first: list[Script]
) -> Violation:
    """Both plays had a history, and either may be the one that a new instance does not match."""
    assert violation.reproducer
    if before_the_first and context.traits.rebuilds and context.has_time_for(builds=3):
        shorter = Reproducer((*before_the_first, violation.reproducer.episodes[-1]))
        return observe(context, shorter) or violation
    return violation
