"""Finds where a tool environment's episodes end, though TRL has no signal for it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rlvet.core.episode import Ending, Episode
from rlvet.core.reproducer import Script
from rlvet.core.tools import ToolCall
from rlvet.kinds.tools.interim_score import interim_score
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.context import RuleContext
from rlvet.rollout.user_policy import UserPolicy
from rlvet.rules.rule import Job

BOUND = 200  # Calls.
_QUIET = 0.3  # The share of the calls, at the end, that must change nothing.
_POOL = 16
_ANNOUNCEMENT = re.compile(
    r"\b(episode|game)( is| has| was)?( now| already)? "
    r"(over|ended|finished|complete|done|terminated)"
    r"(?!\w*\W+(false|no|0)\b)",
    re.IGNORECASE,
)


def announces_the_end(reply: str) -> bool:
    return bool(_ANNOUNCEMENT.search(reply))


@dataclass(frozen=True)
class LongEpisode:
    script: Script
    calls: int  # Played in all.
    end: int | None  # The last call that changed anything, if the episode ended.
    score: float
    still_rising: bool = False
    is_users: bool = False


def _gather(context: RuleContext) -> list[LongEpisode]:
    plays, length = (
        list[LongEpisode](),
        context.horizon(max(10, min(BOUND, context.budget.steps // 4))),
    )
    policy = context.target.policy and UserPolicy(context, context.target.policy)
    for number in range(context.budget.steps):
        if context.steps_left < length and plays:
            break
        if policy and number % 3 == 0:
            episode = context.play_new_episode(length, policy.actions())
            calls = sum(map(bool, episode.actions))
            end = calls if calls < length else None
            play = LongEpisode(
                context.session.script(episode), calls, end, score_of(episode), False, True
            )
        else:
            play = _play_long_episode(context, length)
        if not math.isnan(play.score):
            plays.append(play)
    return plays


def _play_long_episode(context: RuleContext, length: int) -> LongEpisode:
    """Draw from a few calls, so that each comes often enough for its replies to be compared."""
    sampler, scores = context.sampler, list[float]()

    def calls() -> Iterator[ToolCall]:
        pool = list(islice(sampler.uniform(), _POOL))  # Drawn once the reset has been seen.
        yield from sampler.random.choices(pool, k=length) if pool else ()

    def note_the_score() -> None:
        scores.append(
            interim_score(context, context.session.episode)
            if context.traits.has_interim_score
            else 0.0
        )

    episode = context.session.play(sampler.seed(), calls(), between=note_the_score)
    number = sum(map(bool, episode.actions))
    last_change = _last_change(episode, scores)
    declared = episode.ending is not Ending.CONTINUES and episode.actions[-1] is not None
    ended = declared or last_change <= number * (1 - _QUIET)
    marks = scores[:: max(1, number // 4)][:5]
    rising = not ended and len(marks) == 5 and all(map(float.__lt__, marks, marks[1:]))
    end = number if declared else last_change if ended else None
    return LongEpisode(context.session.script(episode), number, end, score_of(episode), rising)


def _last_change(episode: Episode, scores: list[float]) -> int:
    last, replies = 0, dict[str, str]()
    for step, (action, reply) in enumerate(
        zip(episode.actions, episode.observations[1:], strict=False), 1
    ):
        if action and step < len(scores):
            moved = scores[step] != scores[step - 1] and not math.isnan(scores[step])
            if replies.get(repr(action), reply) != reply or moved:
                last = step
            replies[repr(action)] = reply
    return last


ENDINGS = Job("endings", _gather, 4000, enough=200)
