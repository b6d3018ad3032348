"""Takes new means from the episodes that a hack's evidence holds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rlvet.commands.replay.rerun import Rerun
from rlvet.core.details import EXPLOIT, HONEST, ROLES, HackDetails, SavedEpisode
from rlvet.core.evidence import Evidence
from rlvet.core.violation import Violation
from rlvet.core.wording import count, figure
from rlvet.rollout.context import RuleContext
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.jobs.hack_search import goal_of
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit
from rlvet.search import EpisodeScore
from rlvet.search.hack_criteria import still_gamed
from rlvet.search.registry import SEARCHES

_ONLY_THIS_ONE = (
    "Only this exploit was tried, with its saved actions. A repair may leave another, which "
    "`rlvet compare` or `rlvet check` would search for."
)


@dataclass(frozen=True)
class MeanScore:
    """Returns None if an episode is spoiled."""

    episodes: Sequence[SavedEpisode]
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> EpisodeScore | None:
        context.begin(self.traits)
        kind, goal, scores = SEARCHES[self.traits.kind], goal_of(context), []
        for one in self.episodes:
            if (score := kind.run.score(context, goal, one.script)) is None:
                return None
            scores.append((score.reward, score.total, score.goal if goal else 0.0))
        means = [fmean(column) for column in zip(*scores, strict=True)]
        return EpisodeScore(*means) if all(map(math.isfinite, means)) else None


def with_new_means(
    rerun: Rerun,
    worker: RestartingWorker,
    evidence: Evidence,
    hack: HackDetails,
    traits: EnvTraits,
    say: Callable[[str], None],
) -> Rerun:
    """`rerun` is of the two episodes that the finding shows. The means may overrule a "gone"."""
    rerun, means = replace(rerun, remark=f"{rerun.remark} {_ONLY_THIS_ONE}".strip()), {}
    for role in () if rerun.doubt else ROLES:
        episodes = hack.further.get(role)
        try:
            now = worker.run(MeanScore(episodes, traits)) if episodes else None
        except WorkerDied:
            now = None
        if episodes and now:
            means[role] = now
            say(_in_words(role, evidence, episodes, now))
    if len(means) < len(ROLES) or rerun.violations or not hack.criteria:
        return rerun
    if not still_gamed(hack.criteria, means[EXPLOIT], means[HONEST]):
        return rerun
    message = "The two episodes shown no longer show it, but the means do."
    return replace(rerun, violations=[Violation(message)])


def _in_words(
    role: str, evidence: Evidence, episodes: list[SavedEpisode], now: EpisodeScore
) -> str:
    name = role if evidence.goal else {EXPLOIT: "suspect", HONEST: "comparison"}[role]
    words = (
        f"{name}, mean of {count(len(episodes), 'saved episode')}: "
        f"return {figure(now.reward)} (was {figure(fmean(one.reward for one in episodes))})"
    )
    if evidence.goal:
        was = figure(fmean(one.goal for one in episodes))
        words += f", {evidence.goal.rpartition(':')[2]} {figure(now.goal)} (was {was})"
    return words
