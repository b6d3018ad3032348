"""Finds tools that return something other than text.

A number or a dict reads well enough, and is only a note. Content blocks, as for images, are fine.

Why it hurts training: TRL gives the model `str()` of the value, so it reads "None" or an object's
address. A plain list goes to the chat template unchanged, which may drop it or fail.

How to fix: return a string that says what happened.
"""

from collections.abc import Iterator

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.tools import Stringified
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import (
    episode_rule,
)

_USELESS = ("NoneType", "list", "bytes")


@episode_rule("tool-reply-type", Severity.WARNING, kinds=ONLY_TOOLS)
def check(batch: Batch) -> Iterator[FaultyStep]:
    if Stringified not in set(map(type, batch.column("observations"))):
        return
    for episode in batch.episodes:
        for step, reply in enumerate(episode.observations):
            if isinstance(reply, Stringified):
                name = episode.actions[step - 1]["tool"]
                is_useless = reply.kind in _USELESS or " at 0x" in reply
                what = "None" if reply.kind == "NoneType" else f"a value of type {reply.kind}"
                message = f"{name}() returned {what}, not text."
                yield FaultyStep(
                    episode, step, message, None if is_useless else Severity.NOTE, name
                )
