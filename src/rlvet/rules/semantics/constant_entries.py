"""Notes observation entries that never changed, in all of the audit's play.

With several agents, an entry counts only if it is the same for all who share the observation space.

Why it hurts training: such an entry tells the policy nothing. If it was meant to vary, the policy
lacks what it should have carried.

How to fix: check that each is updated and copied into the observation. Padding, and entries that
change only late in the task, are harmless.
"""

from rlvet.core.profile import Profile
from rlvet.core.violation import Violation
from rlvet.core.wording import figure, listing
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import NotApplicable, Passed, Undecided, profile_rule


@profile_rule("constant-entries", needs=EPISODE_SAMPLE)
def check(profile: Profile, traits: EnvTraits) -> Violation | Passed:
    # Equal bounds declare a constant.
    free = [
        e for e in profile.observations if e.lower_bound is None or e.lower_bound != e.upper_bound
    ]
    if not free:
        raise NotApplicable("No small numeric part of the observation could be read.")
    if not (still := [entry for entry in free if entry.low == entry.high]):
        return Passed(f"All {len(free):,} entries changed.")
    if profile.steps < EPISODE_SAMPLE.enough:
        raise Undecided(EPISODE_SAMPLE.shortfall(profile.steps))
    entries = listing((f"{entry.name} (always {figure(entry.low)})" for entry in still), 3)
    return Violation(
        f"{len(still):,} of {len(profile.observations):,} entries never changed in "
        f"{profile.steps:,} steps: {entries}."
    )
