"""Finds episodes that do not fit in `max_completion_length`.

It measures the episodes of your --policy, or else the shortest play that it finds for the best
score that blind play reached. Tokens are estimated without a tokenizer, to within about a quarter,
and leave no room for the model's reasoning. With no --max-completion-length, it compares with
TRL's default of 512 and gives only a note.

Why it hurts training: the limit covers every call and every reply. A rollout that runs into it is
scored where it stopped, so a reward that comes at the end is never seen.

How to fix: raise max_completion_length, or shorten the replies.
"""

from itertools import accumulate

from rlvet.adapters.tools.conversation import token_ids
from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.tool_endings import ENDINGS, LongEpisode, announces_the_end
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    analysis,
)

_TRL_DEFAULT = 512


@analysis("completion-length", Severity.WARNING, of=ENDINGS, kinds=ONLY_TOOLS)
def check(context: RuleContext, plays: list[LongEpisode]) -> Violation | Passed:
    episode, whose = _whole_episode(context, plays)
    costs = [
        len(token_ids(*pair))
        for pair in zip(episode.actions, episode.observations[1:], strict=False)
        if pair[0]
    ]
    given = context.tool_adapter.options.max_completion_length
    limit, total = given or _TRL_DEFAULT, sum(costs)
    measured = f"{whose} takes {count(len(costs), 'call')} and about {total:,} tokens"
    if total <= limit:
        return Passed(f"{measured}, of {limit:,}.")
    fitting = sum(used <= limit for used in accumulate(costs))
    name = f"--max-completion-length {limit}" if given else f"TRL's default limit of {limit}"
    return Violation(
        f"{measured}. {name} holds about {fitting} of them.",
        Reproducer((context.session.script(episode),)),
        severity=None if given else Severity.NOTE,
    )


def _whole_episode(context: RuleContext, plays: list[LongEpisode]) -> tuple[Episode, str]:
    ended = [play for play in plays if play.end]
    if users := sorted((play for play in ended if play.is_users), key=lambda play: play.calls):
        return context.play(users[len(users) // 2].script), "The policy's typical episode"
    if not ended:
        raise NotApplicable("No episode ended. A --policy would show how long one is.")
    best = max(ended, key=lambda play: (play.score, -(play.end or 0)))
    script = Script(best.script.seed, best.script.actions[: best.end])
    idle = score_of(context.play(Script(script.seed)))
    if not context.traits.repeatable or not best.score > idle:
        if not (
            context.tool_adapter.declares_done
            or any(map(announces_the_end, context.play(script).observations))
        ):
            raise NotApplicable("Blind play did not show how long an episode is. A --policy would.")
        shortest = min(ended, key=lambda play: play.end or 0)
        script = Script(shortest.script.seed, shortest.script.actions[: shortest.end])
        return context.play(script), "The shortest episode played to its end"
    return context.play(_without_idle_calls(context, script, best.score)), "The best play found"


def _without_idle_calls(context: RuleContext, script: Script, score: float) -> Script:
    actions, stop, width = (
        script.actions,
        context.steps_taken + context.budget.steps,
        len(script.actions) // 2,
    )
    while width:
        for start in reversed(range(0, len(actions), max(1, width // 2))):
            fewer = actions[:start] + actions[start + width :]
            if (
                context.steps_taken < stop
                and score_of(context.play(Script(script.seed, fewer))) >= score
            ):
                actions = fewer
        width //= 2
    return Script(script.seed, actions)
