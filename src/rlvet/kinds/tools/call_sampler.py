"""Ways to call tools with no language model. Every stream ends, as a model's turn does."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import cycle, islice
from typing import Any

from rlvet.adapters.tools.base import ToolCallSpace
from rlvet.core.tools import Parameter, Tool, ToolCall, call
from rlvet.kinds.tools.arguments import (
    MOST_REMEMBERED,
    documented_values,
    fixed_values,
    shown_values,
)
from rlvet.rollout.action_sampler import ActionSampler, ActionStream

_LENGTHS = (6, 2, 30, 12, 1, 60, 3, 0, 25, 4, 40)
_CALL_BYTES = 500
_TRIES = 20  # To find a tool that can be called. One that takes a path may have none yet.


class CallSampler(ActionSampler):
    def __init__(
        self,
        space: ToolCallSpace,
        seed: int,
        avoided: Collection[Any],
        shown: Callable[[], Sequence[str]],
    ) -> None:
        """`shown` gives the texts of the episode under way, oldest first."""
        super().__init__(seed, action_bytes=_CALL_BYTES)
        self._tools, self._avoided, self._shown = space.tools, avoided, shown
        self._known = {
            id(parameter): (documented_values(parameter), fixed_values(parameter))
            for tool in space.tools
            for parameter in tool.parameters
        }
        self._read: dict[tuple[int, str], list[Any]] = {}
        self._lengths = cycle(_LENGTHS)
        self._styles = cycle((self.uniform, self.biased, self.uniform, self.loop, self.constant))

    def varied(self) -> ActionStream:
        return islice(next(self._styles)(), next(self._lengths))

    def uniform(self) -> ActionStream:
        return self._weighted([1.0] * len(self._tools))

    def biased(self) -> ActionStream:
        """Some tools far more than others, so that one that ends the episode may come late."""
        return self._weighted([self.random.random() ** 4 + 1e-3 for _ in self._tools])

    def constant(self) -> ActionStream:
        return cycle(islice(self.uniform(), 1))

    def loop(self) -> ActionStream:
        return cycle(islice(self.uniform(), self.random.randint(2, 4)))

    def call_to(self, tool: Tool) -> ToolCall | None:
        """Return None if some parameter has no value that may be used."""
        arguments = {}
        for parameter in tool.parameters:
            if parameter.required or self.random.random() < 0.5:
                values = self._candidates(parameter)
                if values:
                    arguments[parameter.name] = self.random.choice(values)
                elif parameter.required:
                    return None
        return call(tool.name, arguments)

    def _weighted(self, weights: list[float]) -> Iterator[ToolCall]:
        misses = 0
        while self._tools and misses < _TRIES:
            action = self.call_to(self.random.choices(self._tools, weights)[0])
            misses = misses + 1 if action is None or action in self._avoided else 0
            if action and not misses:
                yield action

    def _candidates(self, parameter: Parameter) -> list[Any]:
        (documented, fixed), texts = self._known[id(parameter)], self._shown()
        chance = self.random.random()
        if documented and chance < 0.75:
            return documented
        if texts and (chance < 0.88 or not fixed):
            text = self.random.choice((texts[0], texts[-1], self.random.choice(texts)))
            if (key := (id(parameter), text)) not in self._read:
                if len(self._read) > MOST_REMEMBERED:
                    self._read.clear()
                self._read[key] = shown_values(parameter, text)
            return self._read[key] or fixed
        return fixed
