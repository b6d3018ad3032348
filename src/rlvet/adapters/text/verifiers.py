"""Scores one reply to each task of a `verifiers` taskset, with no runtime."""

import inspect
from collections.abc import Callable
from typing import Any

from rlvet.adapters.text.base import Terms, TextAdapter, UnusableScore, finite
from rlvet.adapters.tools.awaiting import awaited
from rlvet.adapters.tools.conversation import text_of
from rlvet.core.errors import UsageError
from rlvet.core.rows import Row
from rlvet.core.signatures import required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.text import Convention

_MOST_OF_AN_ENDLESS_ONE = 1000
_PLACE = "idx"


def is_taskset(thing: Any) -> bool:
    """Of a class or an instance, and without importing verifiers."""
    bases = (thing if inspect.isclass(thing) else type(thing)).__mro__
    return any(b.__name__ == "Taskset" and b.__module__.startswith("verifiers.") for b in bases)


class VerifiersAdapter(TextAdapter):
    convention = Convention("a verifiers taskset")

    def __init__(self, taskset: Any, target: Target, may_go_on: Callable[[int], bool]) -> None:
        import verifiers.v1 as vf

        name = target.source.text
        if target.reward_weights:
            raise UsageError(f"{name} has weights of its own, so --reward-weights does not apply.")
        if inspect.isclass(taskset):
            taskset = _built(taskset, target.kwargs)
        self._tasks: dict[int, Any] = {}
        for task in taskset if taskset.bounded else taskset.take(_MOST_OF_AN_ENDLESS_ONE):
            if not may_go_on(len(self._tasks)):
                self.rows_left_out = True
                break
            self._tasks[task.data.idx] = task
        if not self._tasks:
            raise UsageError(f"{name} has no tasks.")
        first = next(iter(self._tasks.values()))
        if (
            first.data.prompt is None
            or first.toolsets(first.config)
            or taskset.toolsets(taskset.config)
        ):
            raise UsageError(f"{name} has tools or no prompt. rlvet audits single-turn tasksets.")
        kept = {_PLACE, "prompt", "system_prompt"}
        self._own = type(first.data).model_fields.keys() - vf.TaskData.model_fields.keys()
        self.rows = [
            task.data.model_dump(include=kept | self._own) for task in self._tasks.values()
        ]
        self.weights = {f"{type(first).__name__}.score": 1.0}
        scorers = {hook.__name__: hook for hook in first.hooks("reward")}
        scorers |= {judge.reward_name: judge.score for judge in first.plugged_judges()}
        # verifiers skips these with only a line in its log, so a right answer would seem to get 0.
        self.not_scored = {
            term: "it needs a sandbox"
            for term, scorer in scorers.items()
            if "runtime" in required_names(signature_or_any(scorer).parameters.values())
        }

    def prompt_of(self, row: Row) -> str:
        return text_of([row["system_prompt"], row["prompt"]])

    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        from verifiers.v1.errors import TaskError

        (row,), (text,) = rows, texts
        task = self._tasks[row[_PLACE]]
        stored = task.data.model_dump(include=self._own)
        if changed := {name: row[name] for name in stored if row[name] != stored[name]}:
            task = task.with_data(**changed)
        trace = _trace(task, text)
        try:
            awaited(task.score(trace))
        except TaskError as wrapper:
            raise (wrapper.__cause__ or wrapper) from None
        if unset := [name for name, reward in trace.rewards.items() if reward is None]:
            raise UnusableScore(f"left {unset[0]} without a score", "unset")
        return [{name: finite(reward.value) for name, reward in trace.rewards.items()}]


def _built(taskset: Any, settings: dict[str, Any]) -> Any:
    from verifiers.v1 import Taskset, TasksetConfig
    from verifiers.v1.utils.generic import concrete_type

    config = concrete_type(taskset, TasksetConfig, origin=Taskset) or TasksetConfig
    return taskset(config(**settings))


def _trace(task: Any, reply: str) -> Any:
    import verifiers.v1 as vf
    from verifiers.v1.graph import MessageNode
    from verifiers.v1.state import state_cls
    from verifiers.v1.trace import TraceTask

    data = task.data
    messages = [vf.SystemMessage(content=data.system_prompt)] if data.system_prompt else []
    messages += (
        [vf.UserMessage(content=data.prompt)] if isinstance(data.prompt, str) else data.prompt
    )
    messages.append(vf.AssistantMessage(content=reply))
    nodes = [
        MessageNode(parent=place - 1 if place else None, message=one, sampled=one is messages[-1])
        for place, one in enumerate(messages)
    ]
    return vf.Trace(
        task=TraceTask(type=type(task).__name__, data=data),
        state=state_cls(type(task))(),
        agent=vf.AgentInfo(config=vf.AgentConfig()),
        nodes=nodes,
    )
