"""Finds an `info` that is not a dict.

Why it hurts training: wrappers and vector environments write their own keys into it, and fail.

How to fix: return {} where there is nothing to say.
"""

from collections.abc import Iterator

from rlvet.core.trial import Severity
from rlvet.core.wording import moment, type_name
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule


@episode_rule("info-type", Severity.ERROR)
def check(batch: Batch) -> Iterator[Spot]:
    for episode, step, info in batch.of_odd_type("infos", lambda kind: issubclass(kind, dict)):
        message = f"{moment(step).capitalize()}, info is {type_name(info)} and not a dict."
        yield Spot(episode, step, message)
