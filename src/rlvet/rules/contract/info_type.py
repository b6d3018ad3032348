"""Finds an `info` that is not a dict.

RLlib only stores an agent's info, so there it is a warning, but see `rllib-check`.

Why it hurts training: wrappers and vector environments write their own keys into it, and fail.

How to fix: return {} where there is nothing to say.
"""

from collections.abc import Iterator

from rlvet.core.multi_agent import Protocol
from rlvet.core.violation import Severity
from rlvet.core.wording import moment, type_name
from rlvet.rules.agent_batch import AgentBatch
from rlvet.rules.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("info-type", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    is_tolerated = isinstance(batch, AgentBatch) and batch.protocol is Protocol.RLLIB
    for episode, step, info in batch.of_odd_type("infos", lambda kind: issubclass(kind, dict)):
        message = f"{moment(step).capitalize()}, info is {type_name(info)} and not a dict."
        yield FaultyStep(episode, step, message, Severity.WARNING if is_tolerated else None)
