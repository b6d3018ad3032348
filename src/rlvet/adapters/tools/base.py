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
from rlvet.adapters.tools.conversation import Exchange, reward_arguments
from rlvet.adapters.tools.conversation import text_of as text_of
from rlvet.adapters.tools.rewards import Rewards, as_number
from rlvet.adapters.tools.risk import left_out
from rlvet.core.errors import user_frames
from rlvet.core.kinds import Kind
from rlvet.core.target import Target
from rlvet.core.tools import Refusal, Tool, ToolCall
from rlvet.core.wording import listing

MISSING: Any = object()


class ToolCallSpace(Space):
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
    action_space: ToolCallSpace
    runs_made_up_input = True
    trainer_passes_seed = False
    declares_done = False
    pays_by_step = False  # Otherwise stopping pays the whole score.
    scores_itself = False  # By get_reward() or a `reward` attribute.

    def __init__(self, env: Any, target: Target, tools: Sequence[Tool]) -> None:
        super().__init__(env)
        self.options, self.tools = target.tools, tuple(tools)
        self.score_range = target.tools.reward_range
        self.trainer_skips_nan = not self.pays_by_step
        self.left_out = left_out(tools, target.tools)
        self.observation_space = Space()
        self.action_space = ToolCallSpace(
            [tool for tool in tools if tool.name not in self.left_out]
        )
        self.columns: dict[str, Any] = {}  # The dataset's part in this episode.
        self._fixed_columns, self._row = target.reset_kwargs, -1
        self.rewards = Rewards(target, env, reads_instance=self.scores_itself)
        self.opening: Any = None  # What reset() returned, as it was.
        self._exchanges: list[Exchange] = []
        self._blocks: list[Any] | None = None  # The last reply, if it was more than text.

    def reset(self, seed: int | None) -> tuple[str, dict[str, Any]]:
        """The seed also picks the dataset's row. Without one, the next row follows."""
        rows = self.options.rows
        self._row = (self._row + 1 if seed is None else seed) % (len(rows) or 1)
        self.columns = (rows[self._row] if rows else {}) | copy.deepcopy(self._fixed_columns)
        prompt, self._exchanges = text_of(self.columns.get("prompt")), []
        self.opening = self._start(seed)
        return "\n".join(filter(None, (prompt, text_of(self.opening)))), {}

    def step(self, action: ToolCall | None) -> StepResult:
        if action is None:
            return "", 0.0 if self.pays_by_step else self.score(), True, False, {}
        self._blocks = None
        reply, reward, done = self._call(action["tool"], action["arguments"])
        if self.rewards.reads_text:
            content = str({"error": str(reply)} if isinstance(reply, Refusal) else reply)
            self._exchanges.append((action, self._blocks or content))
        if done and not self.pays_by_step:
            reward = self.score()
        return reply, reward, done, False, {}

    def score(self) -> Any:
        """Return the untidied score as the episode stands, unless it is paid by the step."""
        arguments = self.reward_arguments() if self.rewards.reads_text else {}
        return self.rewards.scores([self.env], arguments)[0]

    def reward_arguments(self) -> dict[str, Any]:
        return reward_arguments(self.columns, self.opening, self._exchanges)

    @property
    def has_score(self) -> bool:
        return self.pays_by_step or self.rewards.source is not None

    def trainer_accepts(self, reward: Any) -> bool:
        return as_number(reward) is not None

    def attribute(self, name: str) -> Any:
        """Return what `--goal NAME` refers to, or MISSING."""
        value = getattr(self.env, name, MISSING)
        return resolved(value()) if inspect.ismethod(value) else value

    def attribute_names(self) -> list[str]:
        names = {*getattr(self.env, "__dict__", ()), *vars(type(self.env))}
        methods = {"reset", "get_reward", *(tool.name for tool in self.tools)}
        return sorted(name for name in names - methods if not name.startswith("_"))

    @abstractmethod
    def _start(self, seed: int | None) -> Any:
        """Reset with `columns`, and return what the model is told."""

    @abstractmethod
    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, Any, bool]:
        """Return the reply, the step's reward, and whether the episode is declared done."""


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
