"""Finds a score that still changes after the environment has said that the episode is over.

It says so with a reply or exception such as "Game over", a true `done` attribute, or OpenEnv's
done flag. It is only a warning, as those words may not mean that the rollout is over.

Why it hurts training: TRL does not end a rollout when a tool raises. The model carries on, and can
earn or lose reward after the end.

How to fix: once the episode has ended, make every tool refuse before it changes anything.
"""

from itertools import islice

from rlvet.core.episode import Ending, Episode
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.tools import Refusal
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, figure, show
from rlvet.kinds.tools.session import as_score, score_of
from rlvet.rollout.action_sampler import ActionStream
from rlvet.rollout.context import RuleContext
from rlvet.rollout.trace import last_steps
from rlvet.rules.jobs.tool_endings import announces_the_end
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    experiment,
)

_LENGTH, _EXTRA = 120, 12


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    script = reproducer.episodes[-1]
    episode, end = _play(context, script.seed, iter(script.actions))
    return _judge(context, episode, end) if end else None


def _play(context: RuleContext, seed: int | None, plan: ActionStream) -> tuple[Episode, int | None]:
    """Go on calling for a while past the announced end, and return the step of that too."""
    session, end = context.session, None
    episode = session.reset(seed)
    for action in () if episode.fault else plan:
        if action is None or session.step(action) is None:
            break
        if end is None and _is_over(context, episode):
            end = episode.length
        if end and episode.length >= end + _EXTRA:
            break
    if not episode.fault:
        session.step(None)
    return episode, end


def _is_over(context: RuleContext, episode: Episode) -> bool:
    if context.tool_adapter.declares_done:
        return episode.ending is not Ending.CONTINUES
    is_flagged = getattr(context.adapter.env, "__dict__", {}).get("done") is True
    return is_flagged or announces_the_end(episode.observations[-1])


def _judge(context: RuleContext, episode: Episode, end: int) -> Violation | None:
    script, after = context.session.script(episode), score_of(episode)
    reply, declared = episode.observations[end], context.tool_adapter.declares_done
    if context.tool_adapter.pays_by_step:
        before = as_score(*episode.rewards[:end])
    elif declared:  # The whole score was read at each step from the end on.
        before, after = as_score(episode.rewards[end - 1]), as_score(episode.rewards[-1])
    else:
        before = score_of(context.play(Script(script.seed, script.actions[:end])))
    # A client stops at the done flag, so there only a gain is worth a word.
    if not (after > before + 1e-9 or (after < before - 1e-9 and not declared)):
        return None
    raised = isinstance(reply, Refusal) and announces_the_end(reply)
    sign = (
        "set done"
        if not announces_the_end(reply)
        else f"{'raised' if raised else 'said'} {show(str(reply))}"
    )
    return Violation(
        f"At step {end} the environment {sign}, with the score at {figure(before)}. "
        f"After {count(episode.length - end - 1, 'more call')} it was {figure(after)}.",
        Reproducer((script,)),
        episode.length,
        trace=last_steps(episode, episode.length),
    )


@experiment(
    "calls-after-end",
    Severity.WARNING,
    kinds=ONLY_TOOLS,
    recheck=observe,
    steps=4000,
    enough=100,
    watched=False,
)
def check(context: RuleContext) -> Violation | Passed:
    if not context.traits.repeatable and not context.tool_adapter.pays_by_step:
        raise NotApplicable("The environment does not repeat itself, so plays cannot be compared.")
    ended = 0
    for number in range(context.budget.steps):
        if context.steps_left <= 0:
            break
        style = context.sampler.biased if number % 2 else context.sampler.uniform
        episode, end = _play(
            context, context.sampler.seed(), islice(style(), context.horizon(_LENGTH))
        )
        ended += bool(end)
        if end and (violation := _judge(context, episode, end)):
            return violation
    if not ended:
        raise NotApplicable("It never said that an episode was over.")
    return Passed(f"In {count(ended, 'episode')}, calls after the end gained nothing.")
