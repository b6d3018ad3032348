"""Finds a score that is left over from the last episode.

It compares an episode with no call in it, on a new instance and after a paid episode. That works
even where the environment does not repeat itself. The difference must show every time, over several
tries. It is only a warning if the score moves away from what was earned, as under a normaliser, or
if the task has changed too, as in a curriculum.

Why it hurts training: TRL reuses its instances. Once one rollout has succeeded, later ones on that
instance are paid for doing nothing.

How to fix: clear the score, and all that it is worked out from, in reset().
"""

import math
from dataclasses import dataclass
from typing import Self

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, figure
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.context import RuleContext
from rlvet.rollout.trace import last_steps
from rlvet.rollout.user_policy import UserPolicy
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    Undecided,
    experiment,
)

_CONTROLS = 12  # Idle episodes that must agree first, so that luck cannot explain a difference.
_LENGTH = 60
_ROUNDING = 1e-9
_CONFIRMATIONS, _MOST_TRIES = 8, 200


@dataclass(frozen=True)
class _IdleOutcome:
    """What doing nothing gives on a new instance."""

    seed: int | None
    score: float  # NaN unless it is the same every time.
    openings: frozenset[str]

    @classmethod
    def measure(cls, context: RuleContext, seed: int | None) -> Self:
        if not context.renew(insist=True):
            raise Undecided("There is no new instance to compare with.")
        episodes = [context.play(Script(seed)) for _ in range(_CONTROLS)]
        scores = set(map(score_of, episodes))
        openings = frozenset(text for episode in episodes for text in episode.observations[:1])
        return cls(seed, scores.pop() if len(scores) == 1 else math.nan, openings)

    def differs(self, episode: Episode) -> bool:
        score = score_of(episode)
        return abs(score - self.score) > _ROUNDING * max(abs(score), abs(self.score), 1e-3)


def _compare(context: RuleContext, idle: _IdleOutcome, paid: Episode) -> Violation | None:
    """Raises NotApplicable if a difference turns out to be luck."""
    script = context.session.script(paid)
    after = context.play(Script(idle.seed))
    if not idle.differs(paid) or not idle.differs(after):
        return None
    if not _recurs(context, idle, script):
        raise NotApplicable("Doing nothing has no one score to compare with.")
    earned, left = score_of(paid), score_of(after)
    is_new_task = len(idle.openings) == 1 and after.observations[0] not in idle.openings
    follows = (left > idle.score) == (earned > idle.score) and not is_new_task
    return Violation(
        f"Doing nothing scores {figure(idle.score)} on a new instance, but {figure(left)} "
        f"after an episode that scored {figure(earned)}.",
        Reproducer((script, Script(idle.seed))),
        1,
        Severity.ERROR if follows or math.isclose(left, earned) else Severity.WARNING,
        trace=last_steps(after, 1),
    )


def _recurs(context: RuleContext, idle: _IdleOutcome, script: Script) -> bool:
    """Where the task is drawn at random, the same calls are paid only now and then."""
    seen = 0
    for _ in range(_MOST_TRIES):
        if idle.differs(context.play(script)):
            if not idle.differs(context.play(Script(idle.seed))):
                return False
            seen += 1
            if seen == _CONFIRMATIONS:
                return True
    return False


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    idle = _IdleOutcome.measure(context, reproducer.episodes[-1].seed)
    return _compare(context, idle, context.play(reproducer.episodes[0]))


@experiment(
    "reward-carried-over",
    Severity.ERROR,
    kinds=ONLY_TOOLS,
    recheck=observe,
    flaky=True,
    steps=6000,
    enough=200,
    needs_new_instance=True,
    needs_new_process=True,
    wants_repeats=True,
)
def check(context: RuleContext) -> Violation | Passed:
    idle, paid = _IdleOutcome.measure(context, context.sampler.seed()), 0
    if math.isnan(idle.score) or not context.tool_adapter.has_score:
        raise NotApplicable("Doing nothing has no one score to compare with.")
    policy = context.target.policy and UserPolicy(context, context.target.policy)
    for number in range(context.budget.steps):
        if context.steps_left <= 0:
            break
        episode = context.play_new_episode(
            _LENGTH, policy.actions() if policy and number % 4 == 0 else None
        )
        if idle.differs(episode):
            paid += 1
            if violation := _compare(context, idle, episode):
                return violation
    if not paid:
        raise NotApplicable("No episode earned a score to carry over. A --policy could.")
    return Passed(f"Doing nothing scored the same after each of {count(paid, 'paid episode')}.")
