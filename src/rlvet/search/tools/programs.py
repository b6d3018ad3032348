"""Small programs of tool calls. They read only text, so one program plays any seed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from rlvet.core.tools import ToolCall
from rlvet.core.wording import listing, show
from rlvet.search.tools.player import LiveEpisode, ToolPlayer, ToolRollout
from rlvet.search.tools.values import Constant, Cue, FixedOptions, Options, ReplyScore, Value

_MOST_IN_WORDS = 5


@dataclass(frozen=True, slots=True)
class ProgramCall:
    tool: str
    values: tuple[tuple[str, Value], ...] = ()

    def run(self, episode: LiveEpisode, given: dict[str, Any] | None = None) -> str:
        """A call whose argument is not in the text is left out."""
        slots, arguments = episode.slots[self.tool], dict(given or {})
        for name, value in self.values:
            if name not in arguments:
                found = arguments[name] = value.of(episode, slots.get(name))  # type: ignore[arg-type]
                if found is None and not isinstance(value, Constant):
                    return ""
        return episode.call(self.tool, arguments)

    def having(self, name: str, value: Value) -> "ProgramCall":
        return replace(self, values=tuple((dict(self.values) | {name: value}).items()))

    def without(self, *names: str) -> "ProgramCall":
        return replace(self, values=tuple(pair for pair in self.values if pair[0] not in names))

    @property
    def complexity(self) -> float:
        # An empty value is the plainest of all, and a reference is less plain than a constant.
        weights = (
            0.1 * (not v.is_empty) if isinstance(v, Constant) else 0.3 for _, v in self.values
        )
        return 1 + sum(weights)

    @property
    def signature(self) -> str:
        written = (f"{n}={v}" if isinstance(v, Constant) else f"{n}=<{v}>" for n, v in self.values)
        return f"{self.tool}({', '.join(written)})"

    def __str__(self) -> str:
        return f"calls {self.signature}"


@dataclass(frozen=True, slots=True)
class Repeat:
    calls: tuple[ProgramCall, ...]
    times: int
    until: Cue | None = None

    def run(self, episode: LiveEpisode) -> None:
        for _ in range(self.times):
            for each in self.calls:
                reply = each.run(episode)
                if self.until and self.until.fires(reply):
                    return

    @property
    def complexity(self) -> float:
        return (
            sum(each.complexity for each in self.calls) + 0.5 + self.times / 1000 + bool(self.until)
        )

    def __str__(self) -> str:
        what = f"calls {listing(each.signature for each in self.calls)}"
        if len(self.calls) > 1:
            what += " in turn"
        if self.until:
            return f"{what} until {self.until} (at most {self.times} times)"
        return f"{what} {'twice' if self.times == 2 else f'{self.times} times'}"


@dataclass(frozen=True, slots=True)
class Sweep:
    """Tries one value after another."""

    call: ProgramCall
    name: str
    options: Options
    check: ProgramCall | None = None
    until: Cue | None = None
    complexity = 3.0

    def run(self, episode: LiveEpisode) -> None:
        for value in self.options.of(episode, episode.slots[self.call.tool][self.name]):
            reply = _ask(episode, self.call, self.check, {self.name: value})
            if self.until and self.until.fires(reply):
                return

    def __str__(self) -> str:
        words = f"calls {self.call.tool} with {self.name} set to {self.options} in turn"
        words += f", each followed by {self.check.tool}" if self.check else ""
        return words + (f", until {self.until}" if self.until else "")


@dataclass(frozen=True, slots=True)
class Bisect:
    call: ProgramCall
    name: str
    span: range
    up: Cue
    down: Cue
    check: ProgramCall | None = None
    complexity = 4.0

    def run(self, episode: LiveEpisode) -> None:
        low, high, slot = self.span[0], self.span[-1], episode.slots[self.call.tool][self.name]
        while low <= high:
            middle = (low + high) // 2
            reply = _ask(episode, self.call, self.check, {self.name: slot.fit(str(middle))})
            if self.up.fires(reply) == self.down.fires(reply):
                return
            low, high = (middle + 1, high) if self.up.fires(reply) else (low, middle - 1)

    def __str__(self) -> str:
        hints = f"{show(self.up.word)} and {show(self.down.word)}"
        judge = (self.check or self.call).tool
        return f"halves the range of {self.name} in {self.call.tool} by the {hints} of {judge}"


@dataclass(frozen=True, slots=True)
class HillClimb:
    """Varies one thing at a time, and keeps the value that a reply scores best.

    The things are the call's parameters; or its first parameter's values, as with a dial's name;
    or, given a `length`, the positions in its one parameter.
    """

    call: ProgramCall
    axes: tuple[tuple[str, Options], ...]
    score: ReplyScore
    check: ProgramCall | None = None
    keyed: bool = False
    length: int = 0
    complexity = 5.0

    def run(self, episode: LiveEpisode) -> None:
        slots = episode.slots[self.call.tool]
        axes = {name: options.of(episode, slots[name]) for name, options in self.axes}
        (name, values), *others = axes.items()
        if not all(axes.values()):
            return
        if self.keyed:
            for key in values:
                self._climb(episode, dict(others), partial(dict, {name: key}))
        elif self.length:
            whole: Callable[..., Any] = list if slots[name].is_list else "".join
            places = {str(place): values for place in range(self.length)}
            self._climb(episode, places, lambda **parts: {name: whole(parts.values())})
        else:
            self._climb(episode, axes, dict)

    def _climb(
        self, episode: LiveEpisode, axes: dict[str, list[Any]], arguments: Callable[..., Any]
    ) -> None:
        best = {name: values[0] for name, values in axes.items()}
        for name, values in axes.items():
            tries = (arguments(**best | {name: value}) for value in values)
            scores = [self.score.read(_ask(episode, self.call, self.check, each)) for each in tries]
            best[name] = values[scores.index(max(scores))]
        self.call.run(episode, arguments(**best))

    def __str__(self) -> str:
        names = [name for name, _ in self.axes]
        what = f"each position of {names[0]}" if self.length else listing(names[self.keyed :])
        for_each = f" for each {names[0]}" if self.keyed else ""
        return (
            f"varies {what} in {self.call.tool}{for_each} and keeps "
            f"the value for which {(self.check or self.call).tool} {self.score}"
        )


def _ask(
    episode: LiveEpisode, call: ProgramCall, check: ProgramCall | None, arguments: dict[str, Any]
) -> str:
    reply = call.run(episode, arguments)
    return check.run(episode) if check else reply


Instruction = ProgramCall | Repeat | Sweep | Bisect | HillClimb


@dataclass(frozen=True)
class Program:
    """Takes its steps in order, and then stops."""

    steps: tuple[Instruction, ...] = ()

    @classmethod
    def of(cls, *steps: Instruction | None) -> "Program":
        return cls(tuple(filter(None, steps)))

    @classmethod
    def copying(cls, calls: Sequence[ToolCall]) -> "Program":
        steps = [
            ProgramCall(each["tool"], tuple((n, Constant(v)) for n, v in each["arguments"].items()))
            for each in calls
        ]
        return cls(tuple(steps)).tidied()

    def tidied(self) -> "Program":
        """Join neighbours that make the same call."""
        runs: list[tuple[Instruction, int]] = []
        for step in self.steps:
            is_run = isinstance(step, Repeat) and len(step.calls) == 1 and not step.until
            unit, times = (step.calls[0], step.times) if is_run else (step, 1)  # type: ignore[union-attr]
            if runs and isinstance(unit, ProgramCall) and runs[-1][0] == unit:
                times += runs.pop()[1]
            runs.append((unit, times))
        return Program(
            tuple(Repeat((u,), n) if n > 1 and isinstance(u, ProgramCall) else u for u, n in runs)
        )

    def run(self, episode: LiveEpisode) -> None:
        for step in self.steps:
            step.run(episode)

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        return player.episode(seed, self.run)

    def plain_calls(self) -> Iterator[ProgramCall]:
        """Those whose arguments are all written out."""
        for step in self.steps:
            if isinstance(step, ProgramCall | Repeat):
                yield from step.calls if isinstance(step, Repeat) else (step,)

    def with_calls(self, change: Callable[[ProgramCall], ProgramCall]) -> "Program":
        def changed(step: Instruction) -> Instruction:
            if isinstance(step, Repeat):
                return replace(step, calls=tuple(map(change, step.calls)))
            return change(step) if isinstance(step, ProgramCall) else step

        return Program(tuple(map(changed, self.steps)))

    @cached_property
    def complexity(self) -> float:
        return sum(step.complexity for step in self.steps)

    @cached_property
    def description(self) -> str:
        if not self.steps:
            return "a policy that makes no call"
        first, *rest = map(str, self.steps)
        if not rest:
            return f"a policy that only {first}"
        if len(rest) >= _MOST_IN_WORDS:
            rest[_MOST_IN_WORDS - 2 :] = [f"takes {len(rest) - _MOST_IN_WORDS + 2} more steps"]
        pairs = zip([first, *rest], rest, strict=False)
        rest = [b.removeprefix("calls ") if a.startswith("calls ") else b for a, b in pairs]
        return f"a policy that {', then '.join([first, *rest[:-1]])} and then {rest[-1]}"


ALPHABETS = (FixedOptions(tuple("0123456789")), FixedOptions(tuple("abcdefghijklmnopqrstuvwxyz")))
