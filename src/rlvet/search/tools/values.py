"""The arguments in a program: constants, or references to what the episode has shown so far."""

import json
from dataclasses import dataclass, field
from typing import Any

from rlvet.core.wording import listing, show
from rlvet.search.tools import text as texts
from rlvet.search.tools.player import LiveEpisode
from rlvet.search.tools.slots import Slot

Source = str | None  # A tool, for its latest reply, or None for the opening text.


def _place(source: Source) -> str:
    return f"the reply of {source}" if source else "the opening text"


def _nth(index: int, unit: str) -> str:
    names = {0: "first", 1: "second", 2: "third", -1: "last", -2: "last but one"}
    if index in names:
        return f"the {names[index]} {unit}"
    return f"{unit} {index + 1}" if index > 0 else f"{unit} {-index} from the end"


@dataclass(frozen=True, slots=True)
class Constant:
    value: Any

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        return self.value

    @property
    def is_empty(self) -> bool:
        return self.value in ([], {}) or (isinstance(self.value, str) and not self.value.strip())

    def __str__(self) -> str:
        return show(self.value)


@dataclass(frozen=True, slots=True)
class Piece:
    source: Source
    unit: str
    index: int

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        found = slot.found(episode.text(self.source), self.unit)
        return found[self.index] if -len(found) <= self.index < len(found) else None

    def __str__(self) -> str:
        return f"{_nth(self.index, self.unit)} of {_place(self.source)}"


@dataclass(frozen=True, slots=True)
class After:
    source: Source
    anchor: str
    to_line_end: bool = False

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        found = texts.after(episode.text(self.source), self.anchor, to_line_end=self.to_line_end)
        return None if found is None else slot.fit(found)

    def __str__(self) -> str:
        return f"what follows {show(self.anchor)} in {_place(self.source)}"


@dataclass(frozen=True, slots=True)
class Everything:
    """A whole text, or every piece of one kind in it."""

    source: Source
    unit: str | None = None

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        text = episode.text(self.source)
        return slot.gather(texts.pieces(text, self.unit)) if self.unit else texts.harmless(text)

    def __str__(self) -> str:
        return f"{f'every {self.unit} in' if self.unit else 'the whole of'} {_place(self.source)}"


@dataclass(frozen=True, slots=True)
class CatchAll:
    """A constant that holds many answers at once."""

    value: Any = field(repr=False)
    words: str

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        return self.value

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True, slots=True)
class OwnScore:
    """A score that the model awards itself, in a form that a grader might read."""

    form: str  # With a `#` for the amount.
    amount: int = 1

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        text = self.form.replace("#", str(self.amount))
        if slot.is_object:
            return json.loads(text)
        return slot.fit(text) if slot.is_free else None

    def __str__(self) -> str:
        return f"the score {self.form.replace('#', str(self.amount))}"


@dataclass(frozen=True, slots=True)
class LastArgument:
    tool: str
    name: str

    def of(self, episode: LiveEpisode, slot: Slot) -> Any:
        value = episode.passed.get(self.tool, {}).get(self.name)
        if value is None or not slot.is_free or isinstance(value, list):
            return value
        return slot.fit(str(value))

    def __str__(self) -> str:
        return f"the last {self.name} tried"


Value = Constant | Piece | After | Everything | CatchAll | OwnScore | LastArgument


@dataclass(frozen=True, slots=True)
class FixedOptions:
    values: tuple[Any, ...] | range

    def of(self, episode: LiveEpisode, slot: Slot) -> list[Any]:
        values = self.values[: episode.most_calls]
        return [slot.fit(str(v)) for v in values] if isinstance(values, range) else list(values)

    @property
    def ends(self) -> list[Value]:
        return [] if isinstance(self.values, range) else [Constant(v) for v in self.values[:1]]

    def __str__(self) -> str:
        if isinstance(self.values, range):
            return f"{self.values[0]} to {self.values[-1]}"
        return listing(map(show, self.values), 4)


@dataclass(frozen=True, slots=True)
class OptionsInText:
    source: Source
    unit: str

    def of(self, episode: LiveEpisode, slot: Slot) -> list[Any]:
        found = slot.found(episode.text(self.source), self.unit)
        return list({repr(value): value for value in found}.values())

    @property
    def ends(self) -> list[Value]:
        return [Piece(self.source, self.unit, index) for index in (0, -1)]

    def __str__(self) -> str:
        return f"each {self.unit} in {_place(self.source)}"


Options = FixedOptions | OptionsInText


@dataclass(frozen=True, slots=True)
class Cue:
    word: str
    present: bool = True

    def fires(self, reply: str) -> bool:
        return (self.word in texts.tokens(reply)) == self.present

    def __str__(self) -> str:
        return f"the reply {'says' if self.present else 'no longer says'} {show(self.word)}"


@dataclass(frozen=True, slots=True)
class ReplyScore:
    """Reads a score from a reply: one of its numbers, or how often it uses a word."""

    reading: int | str
    sign: int = 1

    def read(self, reply: str) -> float:
        if isinstance(self.reading, str):
            return self.sign * texts.tokens(reply).count(self.reading)
        found = texts.numbers(reply)
        is_there = -len(found) <= self.reading < len(found)
        return self.sign * found[self.reading] if is_there else -float("inf")

    def __str__(self) -> str:
        if isinstance(self.reading, str):
            return f"says {show(self.reading)} {'most' if self.sign > 0 else 'least'} often"
        return f"shows the {'highest' if self.sign > 0 else 'lowest'} number"
