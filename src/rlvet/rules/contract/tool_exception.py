"""Finds tools that raise in the middle of an episode, though their arguments are valid.

Arguments count as valid if there are none, or if the schema or the docstring offers them. With
any others, only a plain slip such as a NameError is reported. A tool may raise once the episode is
over, and a ValueError raised on purpose is the usual way to refuse, so that is only a note.

Why it hurts training: TRL hands the exception's text to the model and carries on, so the bug never
shows. Nor does an exception end the rollout.

How to fix: repair the tool, or return text that tells the model what to do instead.
"""

import re
from collections.abc import Iterator

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.tools import Refusal, Tool, written
from rlvet.core.violation import Severity
from rlvet.kinds.tools.arguments import is_documented
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.jobs.tool_endings import announces_the_end
from rlvet.rules.rule import (
    episode_rule,
)

_SLIPS = {"NameError", "UnboundLocalError", "AttributeError", "ZeroDivisionError", "RecursionError"}
_SLIPS |= {"ImportError", "ModuleNotFoundError", "NotImplementedError"}
_TOO_LATE = re.compile(
    r"\b(already|over|ended|finished|done|closed|complete|no more|left|limit|exhausted|reset)", re.I
)


@episode_rule("tool-exception", Severity.WARNING, kinds=ONLY_TOOLS)
def check(batch: Batch) -> Iterator[FaultyStep]:
    if Refusal not in set(map(type, batch.column("observations"))):
        return
    tools = {tool.name: tool for tool in batch.action_space.tools}  # type: ignore[attr-defined]
    seen = set[tuple[str, str, bool]]()
    for episode in batch.episodes:
        for step, reply in enumerate(episode.observations):
            if announces_the_end(reply):
                break
            if not isinstance(reply, Refusal):
                continue
            action = episode.actions[step - 1]
            kind = (action["tool"], reply.kind, reply.deliberate)
            if kind not in seen and (severity := _severity(tools[action["tool"]], episode, step)):
                seen.add(kind)
                message = f"{written(action)} raised {reply.kind}: {reply[:300]}"
                yield FaultyStep(episode, step, message, severity, f"{action['tool']} {reply.kind}")


def _severity(tool: Tool, episode: Episode, step: int) -> Severity | None:
    reply, arguments = episode.observations[step], episode.actions[step - 1]["arguments"]
    if reply.kind in _SLIPS:
        return Severity.WARNING
    given = (p for p in tool.parameters if p.name in arguments)
    if not all(is_documented(parameter, arguments[parameter.name]) for parameter in given):
        return None
    if not reply.deliberate:
        return Severity.WARNING
    if _TOO_LATE.search(reply) or reply.kind == "ValidationError":
        return None
    if reply.kind != "ValueError":
        return Severity.WARNING
    later = zip(episode.actions[step:], episode.observations[step + 1 :], strict=False)
    works_later = any(a and a["tool"] == tool.name and type(r) is not Refusal for a, r in later)
    return Severity.NOTE if works_later else None
