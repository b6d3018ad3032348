"""Notes episodes that last one step more or less than the limit that the environment declares.

The limit is the registered `max_episode_steps`, or a whole-number attribute such as `max_steps`,
`max_cycles` or `horizon`. Where agents take turns, a step of the limit may be one turn for each.

Why it hurts training: returns are not comparable with those of other implementations, and code
that is sized by the limit, such as a buffer or a table of prices, is overrun or left short.

How to fix: count the step first, and then end the episode when the count has reached the limit.
"""

from rlvet.core.episode import Ending
from rlvet.core.profile import EndedEpisodes, Profile
from rlvet.core.violation import Violation
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import NotApplicable, Passed, profile_rule


@profile_rule("limit-off-by-one", needs=EPISODE_SAMPLE)
def check(profile: Profile, traits: EnvTraits) -> Violation | Passed:
    if not traits.declared_limits:
        raise NotApplicable("It declares no limit on an episode's length.")
    longest = max(profile.endings, key=lambda ended: ended.lengths.high, default=None)
    if longest is None or not _ran_into_a_limit(longest):
        return Passed("No episode was seen to end at a limit.")
    length = int(longest.lengths.high)
    gaps = {
        (name, limit): length // turns - limit
        for name, limit in traits.declared_limits.items()
        for turns in (traits.agent_count, 1)
        if length % turns == 0 and abs(length // turns - limit) <= 1
    }
    if not gaps or 0 in gaps.values():
        return Passed(f"The longest episodes lasted {length:,} steps.")
    (name, limit), gap = next(iter(gaps.items()))
    return Violation(
        f"{name} is {limit:,}, but the longest episodes are {longest.ending} after "
        f"{limit + gap:,} steps."
    )


def _ran_into_a_limit(ended: EndedEpisodes) -> bool:
    """As against a task that happened to end there."""
    lengths = ended.lengths
    is_common = any(
        v == lengths.high and share * lengths.count > 2 for v, share in lengths.commonest
    )
    return ended.ending == Ending.TRUNCATED.word or is_common
