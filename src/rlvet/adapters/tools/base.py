"""What every tool environment has in common. An action is a call, or None for stopping."""

import asyncio
import copy
import dis
import inspect
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

from gymnasium import Space

from rlvet.adapters.base import Adapter, StepResult
from rlvet.adapters.references import load_function
from rlvet.adapters.tools.risk import left_out
from rlvet.core.errors import UsageError, blame, user_frames
from rlvet.core.kinds import Kind
from rlvet.core.settings import Subject
from rlvet.core.signatures import signature
from rlvet.core.tools import Refusal, Tool, ToolCall
from rlvet.core.wording import listing

MISSING: Any = object()


class Calls(Space):
    """Calls to certain tools, and stopping. Like TRL, it leaves the arguments unchecked."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        super().__init__()
        self.tools = tuple(tools)

    def contains(self, action: Any) -> bool:
        return action is None or (
            isinstance(action, dict)
            and any(tool.name == action.get("tool") for tool in self.tools)
            and isinstance(action.get("arguments"), dict)
        )

    def __repr__(self) -> str:
        return f"calls to {listing(tool.name for tool in self.tools) or 'no tool'}"


class ToolAdapter(Adapter):
    """The observation is the text that a model would read."""

    kind = Kind.TOOLS
    action_space: Calls
    takes_seed = True
    declares_done = False
    pays_by_step = False  # Otherwise stopping pays the whole score.

    def __init__(self, env: Any, subject: Subject, tools: Sequence[Tool]) -> None:
        self.env, self.options, self.tools = env, subject.tools, tuple(tools)
        self.read_mask = lambda observation, info: None
        self.nondeterministic, self.time_limit = False, None
        self.left_out = left_out(tools, subject.tools)
        self.observation_space = Space()
        self.action_space = Calls([tool for tool in tools if tool.name not in self.left_out])
        self.columns: dict[str, Any] = {}  # The dataset's part in this episode.
        self._fixed_columns, self._row = subject.reset_kwargs, -1
        reward = subject.tools.reward
        self._reward_function = reward and load_function(reward, "--reward")

    def reset(self, seed: int | None) -> tuple[str, dict[str, Any]]:
        """The seed also picks the dataset's row. Without one, the next row follows."""
        rows = self.options.rows or ({},)
        self._row = (self._row + 1 if seed is None else seed) % len(rows)
        self.columns = copy.deepcopy(rows[self._row] | self._fixed_columns)
        prompt = text_of(self.columns.get("prompt"))
        return "\n".join(filter(None, (prompt, self._start(seed)))), {}

    def step(self, action: ToolCall | None) -> StepResult:
        if action is None:
            return "", 0.0 if self.pays_by_step else self.score(), True, False, {}
        reply, reward, done = self._call(action["tool"], action["arguments"])
        if done and not self.pays_by_step:
            reward = self.score()
        return reply, reward, done, False, {}

    def score(self) -> Any:
        """Return the untidied score as the episode stands, unless it is paid by the step."""
        function, reference = self._reward_function, self.options.reward
        assert function and reference
        try:
            if "environments" not in signature(function).parameters:
                return resolved(function(self.env))
            batch = {"prompts": self.columns.get("prompt"), "completions": [], **self.columns}
            (score,) = resolved(  # A reward function as TRL takes it, on a batch of one.
                function(environments=[self.env], **{key: [v] for key, v in batch.items()})
            )
            return score
        except TypeError as error:
            if user_frames(error):
                raise
            raise UsageError(str(blame(f"--reward {reference.text}", error))) from None

    @property
    def has_score(self) -> bool:
        return True

    def attribute(self, name: str) -> Any:
        """Return what `--goal NAME` refers to, or MISSING."""
        value = getattr(self.env, name, MISSING)
        return resolved(value()) if inspect.ismethod(value) else value

    def attribute_names(self) -> list[str]:
        names = {*getattr(self.env, "__dict__", ()), *vars(type(self.env))}
        methods = {"reset", "get_reward", *(tool.name for tool in self.tools)}
        return sorted(name for name in names - methods if not name.startswith("_"))

    @abstractmethod
    def _start(self, seed: int | None) -> str:
        """Reset with `columns`, and return the text."""

    @abstractmethod
    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, Any, bool]:
        """Return the reply, the step's reward, and whether the episode is declared done."""


def text_of(content: Any) -> str:
    """Return the words in a prompt or reply: text, or a list of messages or content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("content", content.get("text")))
    return content if isinstance(content, str) else ""


def refusal(error: Exception) -> Refusal:
    reply = Refusal(error)
    reply.kind = type(error).__name__
    innermost = error.__traceback__
    while innermost and innermost.tb_next:
        innermost = innermost.tb_next
    assert innermost
    operation = dis.opname[innermost.tb_frame.f_code.co_code[innermost.tb_lasti]]
    reply.deliberate = operation == "RAISE_VARARGS" and not isinstance(error, AssertionError)
    if not (reply.deliberate and isinstance(error, ValueError)):  # The usual way to say no.
        reply.frames = user_frames(error)
    return reply


def resolved(result: Any) -> Any:
    """Wait for the result of an `async` method."""
    return _loop().run_until_complete(result) if inspect.iscoroutine(result) else result


@cache
def _loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()
