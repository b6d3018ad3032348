"""The way to write a rule about which agents a multi-agent environment reports on."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.multi_agent import MultiAgentEpisode
from rlvet.core.violation import Severity
from rlvet.core.wording import moment
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import Rule, episode_rule

# The step, what completes "At step 3, ...", and a severity other than the rule's usual one.
FaultyTurn = tuple[int, str, Severity | None]
ScanEpisode = Callable[[MultiAgentBatch, MultiAgentEpisode], Iterator[FaultyTurn]]


def multi_agent_rule(name: str, severity: Severity) -> Callable[[ScanEpisode], Rule]:
    def define(scan_episode: ScanEpisode) -> Rule:
        def scan(batch: Batch) -> Iterator[FaultyStep]:
            assert isinstance(batch, MultiAgentBatch)
            for episode in batch.joint_episodes:
                reported = set()
                for step, text, own in scan_episode(batch, episode):
                    if own not in reported:
                        reported.add(own)
                        yield FaultyStep(episode, step, f"{moment(step).capitalize()}, {text}", own)

        scan.__module__ = scan_episode.__module__
        rule = episode_rule(name, severity, kinds=ONLY_MULTI_AGENT)(scan)
        return replace(rule, scans_each_agent=False)

    return define
