"""Finds an `info` that is not a dict.

RLlib only stores an agent's info, so there it is a warning, but see `rllib-check`.

Why it hurts training: wrappers and vector environments write their own keys into it, and fail.

How to fix: return {} where there is nothing to say.
"""

from collections.abc import Iterator

from rlvet.core.violation import Severity
from rlvet.core.wording import moment, type_name
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("info-type", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    severity = None if batch.adapter.trainer_needs_dict_info else Severity.WARNING
    for episode, step, info in batch.of_odd_type("infos", lambda kind: issubclass(kind, dict)):
        message = f"{moment(step).capitalize()}, info is {type_name(info)} and not a dict."
        yield FaultyStep(episode, step, message, severity)
