"""The way to write a rule about which agents a multi-agent environment reports on."""

from collections.abc import Callable, Iterator

from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.team import TeamEpisode
from rlvet.core.trial import Severity
from rlvet.core.wording import moment
from rlvet.rules.agent_batch import TeamBatch
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import Rule, episode_rule

# The step, what completes "At step 3, ...", and a severity other than the rule's usual one.
Slip = tuple[int, str, Severity | None]
Audit = Callable[[TeamBatch, TeamEpisode], Iterator[Slip]]


def bookkeeping_rule(name: str, severity: Severity) -> Callable[[Audit], Rule]:
    def define(audit: Audit) -> Rule:
        def scan(batch: Batch) -> Iterator[Spot]:
            assert isinstance(batch, TeamBatch)
            for episode in batch.team_episodes:
                reported = set()
                for step, text, own in audit(batch, episode):
                    if own not in reported:
                        reported.add(own)
                        yield Spot(episode, step, f"{moment(step).capitalize()}, {text}", own)

        scan.__module__ = audit.__module__
        return episode_rule(name, severity, kinds=ONLY_MULTI_AGENT)(scan)

    return define
