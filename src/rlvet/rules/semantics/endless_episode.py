"""Finds tool environments whose episodes do not end.

TRL has no signal for the end, so an episode counts as ended when further calls change neither the
replies nor the score. It is a warning if the score was still rising after 200 calls, and otherwise
a note.

Why it hurts training: only the length limit stops a model that keeps calling, and if more calls
pay more, it learns to fill every completion.

How to fix: count the calls, and past a limit refuse them and freeze the score. Set
max_tool_calling_iterations in GRPOConfig too.
"""

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.tool_endings import ENDINGS, LongEpisode
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    analysis,
)


@analysis("endless-episode", Severity.WARNING, of=ENDINGS, kinds=ONLY_TOOLS)
def check(context: RuleContext, plays: list[LongEpisode]) -> Violation | Passed:
    blind = [play for play in plays if play.calls and not play.is_users]
    if not blind:
        raise NotApplicable("No episode with a call in it could be played and scored.")
    rising = max((p for p in blind if p.still_rising), key=lambda p: p.score, default=None)
    if rising and rising.score > 0:
        message = (
            f"After {rising.calls} calls the score was {figure(rising.score)}, and still rising."
        )
        return Violation(message, Reproducer((rising.script,)))
    ends = [play.end for play in blind if play.end is not None]
    if not ends:
        message = (
            f"In all {count(len(blind), 'episode')} of blind play, calls still had an effect after "
            f"{blind[0].calls} of them."
        )
        return Violation(message, severity=Severity.NOTE)
    return Passed(
        f"{len(ends)} of {len(blind)} episodes of blind play ended, within {max(ends)} calls."
    )
