"""Finds an agent that is listed as live, but never gets a turn.

An agent whose turn comes only late in the task looks the same to blind play.

Why it hurts training: its policy gets no samples, and the others learn a game without it.

How to fix: check the code that picks the next agent. In RLlib, an agent acts only after a step
that returns an observation for it.
"""

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.multi_agent import as_joint, named
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.rollout.batch import Batch
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import analysis


def _left_out(episodes: list[Episode]) -> list[object]:
    turns = [turn for episode in episodes for turn in as_joint(episode).turns]
    acted = {agent for turn in turns for agent in turn.to_act}
    listed = dict.fromkeys(agent for turn in turns for agent in turn.listed)
    return [agent for agent in listed if agent not in acted]


def _everyone_acts(batch: Batch) -> bool:
    return any(episode.length for episode in batch.episodes) and not _left_out(batch.episodes)


@analysis(
    "agent-never-acts",
    Severity.WARNING,
    of=EPISODE_SAMPLE,
    kinds=ONLY_MULTI_AGENT,
    refuted_by=_everyone_acts,
    explained_by="turn-order",
)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    steps, idle = sum(episode.length for episode in episodes), _left_out(episodes)
    if not idle or steps < EPISODE_SAMPLE.enough or any(episode.fault for episode in episodes):
        return None
    return Violation(
        f"In {count(len(episodes), 'episode')} and {steps:,} steps, no turn went to "
        f"{named(*idle)}, listed in env.agents.",
        Reproducer((context.session.script(episodes[0], 20),)),
    )
