"""Finds a grader or a helper that is public, and so becomes one of the model's tools.

It goes by the tool's name, and by whether its reply is the episode's score.

Why it hurts training: the model can ask the grader until it is satisfied, read the answer, or
close the environment under the trainer.

How to fix: start the method's name with an underscore, or make it a property. A reward function
can still use it.
"""

import math
from itertools import chain, islice

from rlvet.adapters.tools.risk import words_in
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.tools import Tool
from rlvet.core.violation import Severity, Violation
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    experiment,
)
from rlvet.rules.trl_only import trl_adapter

_GRADING = {"grade", "grader", "reward", "rewards", "score", "oracle", "rubric", "judge"}
# With arguments these may be the task itself, as a calculator's evaluate() is.
_CHECKING = {"verify", "evaluate", "validate"}
_SECRETS = {"answer", "solution", "secret", "truth", "label", "correct", "solved"}
_ASKING = {"get", "is", "check", "show", "reveal", "ground", "expected"}
_PLUMBING = {"close", "render", "seed", "set_seed", "setup", "teardown", "cleanup", "shutdown"}
_PLUMBING |= {"to_dict", "state_dict", "get_metadata", "is_done", "model_dump", "copy"}
_LENGTH, _FEWEST_SCORES = 30, 2


@experiment("public-helper", Severity.WARNING, kinds=ONLY_TOOLS, steps=1000, enough=0)
def check(context: RuleContext) -> Violation | None:
    adapter = trl_adapter(context)
    telling = _tools_that_tell_the_score(context)
    found = []
    for tool in adapter.tools:
        if tool.name in telling:
            found.append(f"{tool.name}(), whose reply is the score")
        elif role := _role(tool):
            found.append(f"{tool.name}(), which is named like {role}")
    return Violation(f"The model is offered {'; '.join(found)}.") if found else None


def _role(tool: Tool) -> str | None:
    words = words_in(tool.name)
    is_bare = not any(parameter.required for parameter in tool.parameters)
    if tool.name in _PLUMBING:
        return "a helper"
    if words & _GRADING and (is_bare or words & {"compute", "calculate"} or words <= _GRADING):
        return "a grader"
    checks = words & _CHECKING and words <= _CHECKING | _SECRETS | {"episode", "task", "state"}
    tells = words & _SECRETS and words & _ASKING and words <= _SECRETS | _ASKING
    return "a grader" if is_bare and (checks or tells) else None


def _tools_that_tell_the_score(context: RuleContext) -> set[str]:
    """Call each tool that takes no argument last, and see whether it says what stopping pays."""
    bare = [t for t in context.tool_adapter.action_space.tools if not t.parameters]
    matched: dict[str, set[float]] = {tool.name: set() for tool in bare}
    while matched and context.steps_left > 0:
        name = context.sampler.random.choice(sorted(matched))
        plan = chain(islice(context.sampler.varied(), _LENGTH), [{"tool": name, "arguments": {}}])
        episode = context.play_new_episode(_LENGTH + 1, plan)
        score = score_of(episode)
        if episode.fault:
            break
        if math.isclose(_as_number(episode.observations[-2]), score, abs_tol=1e-3):
            matched[name].add(score)
        else:
            del matched[name]
    return {name for name, scores in matched.items() if len(scores) >= _FEWEST_SCORES}


def _as_number(reply: str) -> float:
    try:
        return float({"True": 1, "False": 0}.get(reply, reply))
    except ValueError:
        return math.nan
