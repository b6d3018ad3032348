"""Learns what each tool replies, and which values could be tried in them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from rlvet.search.tools import text as texts
from rlvet.search.tools.player import ToolPlayer
from rlvet.search.tools.programs import Program, ProgramCall
from rlvet.search.tools.slots import Slot
from rlvet.search.tools.values import (
    After,
    CatchAll,
    Constant,
    Everything,
    FixedOptions,
    Options,
    OptionsInText,
    Piece,
    Source,
    Value,
)

_MOST_CLOSERS, _MOST_PLACES, _MOST_ANCHORS, _MOST_QUESTIONS = 4, 12, 24, 30


class ToolTraits:
    def __init__(self, player: ToolPlayer, seeds: list[int], opening: str) -> None:
        self.player, self.seeds, self.opening = player, seeds, opening
        self.slots = player.slots
        self.plain: dict[
            str, ProgramCall
        ] = {}  # Each tool that can be called, with ordinary values.
        self.replies: list[tuple[ProgramCall, str]] = []
        self.lookups: set[str] = set()  # Tools that say more about something that exists.
        for tool, slots in self.slots.items():
            values = {name: self._ordinary(slot) for name, slot in slots.items()}
            if all(values.values()):
                self.plain[tool] = ProgramCall(tool, tuple((n, v[0]) for n, v in values.items()))

    def run(self) -> None:
        for each in self.plain.values():
            self.replies.append((each, self.reply(each)))
        if not self.player.has_small_budget:
            for each, reply in list(self.replies):
                self._find_a_better_question(each, reply)

    def reply(self, call: ProgramCall, seed: int | None = None) -> str:
        rollout = Program.of(call).play(self.player, self.seeds[0] if seed is None else seed)
        return rollout.replies[-1] if rollout and rollout.replies else ""

    @property
    def closers(self) -> list[ProgramCall]:
        """Tools that might hand the work in: those with no parameters, the tersest first."""
        bare = sorted(
            (pair for pair in self.replies if not pair[0].values), key=lambda p: len(p[1])
        )
        return [each for each, _ in bare[:_MOST_CLOSERS]]

    @property
    def sources(self) -> list[tuple[ProgramCall | None, str]]:
        """The opening text and the replies, each with the call that brings it up."""
        return [(None, self.opening), *sorted(self.replies, key=lambda pair: bool(pair[0].values))]

    def parameters(self) -> Iterator[tuple[ProgramCall, Slot]]:
        for tool, each in self.plain.items():
            for slot in self.slots[tool].values():
                yield each, slot

    def spans(self, slot: Slot) -> list[range]:
        """Ranges of whole numbers that the parameter may take, the best founded first."""
        if not slot.is_free:
            return []
        stated = [value for value in slot.documented if type(value) is int and abs(value) < 1e12]
        found = [(min(stated), max(stated))] if len(stated) > 1 else []
        for text in (slot.parameter.description, *(text for _, text in self.sources)):
            found += texts.spans(text)
        if not found and slot.type is not str:
            found = [(0, 9), (0, 100), (0, 10_000)]
        return [range(low, high + 1) for low, high in list(dict.fromkeys(found))[:3]]

    def options(self, slot: Slot) -> list[tuple[ProgramCall | None, Options]]:
        """Sets of values to go through, each with the call that must come first."""
        spans = self.spans(slot)
        short = (span for span in spans if len(span) <= self.player.most_calls)
        found: list[tuple[ProgramCall | None, Options]] = [
            (None, FixedOptions(span)) for span in short
        ]
        if len(slot.documented) > 1 and not (spans and slot.type is int):
            found.insert(0, (None, FixedOptions(tuple(slot.documented))))
        if slot.is_closed:
            return found
        seen = set()
        if (
            slot.is_text
            and not slot.documented
            and re.search(r"\bA[).:].*\bB[).:]", self.opening, re.S)
        ):
            found.append((None, FixedOptions(tuple("ABCDE"))))
        for unit in slot.units:
            for reader, text in self.sources:
                values = repr(shown := slot.found(text, unit))
                if len(shown) > 1 and values not in seen and unit != "line":
                    seen.add(values)
                    found.append((reader, OptionsInText(source_of(reader), unit)))
        return found

    def catch_alls(self, slot: Slot) -> Iterator[tuple[ProgramCall | None, Value]]:
        item = slot.parameter.schema.get("items")
        if isinstance(item, dict) and (members := item.get("enum")):
            yield None, CatchAll(list(members), "every allowed value")
        if not (slot.is_text or (slot.is_list and slot.is_free)):
            return
        for reader, text in self.sources:
            source = source_of(reader)
            if slot.is_text:
                yield reader, Everything(source)
            for unit in ("listed item", "heading", "number", "word", "quotation"):
                if len(set(map(repr, slot.found(text, unit)))) > 1:
                    yield reader, Everything(source, unit)
        if slot.is_text and len(slot.documented) > 1:
            yield None, CatchAll(slot.gather(list(map(str, slot.documented))), "every named option")
        if slot.is_text:
            yield (
                None,
                CatchAll(
                    f"{' '.join(ascii_uppercase)} {' '.join(ascii_lowercase)}", "every letter"
                ),
            )
            yield None, CatchAll("yes no true false Yes No True False", "yes, no, true and false")
        for span in (*self.spans(slot), range(101), range(1001), range(10_001)):
            if len(span) <= 10_001:
                words = f"every number from {span[0]} to {span[-1]:,}"
                yield None, CatchAll(_every(span, slot.type, slot.is_list), words)

    @staticmethod
    def references(slot: Slot, source: Source, text: str) -> Iterator[Value]:
        """Ways to point at one piece of a text, beginning with its end."""
        for depth in range(_MOST_PLACES):
            for unit in slot.units:
                if depth < len(slot.found(text, unit)) and (depth < 3 or unit != "line"):
                    yield Piece(source, unit, -1 - depth)
                    yield Piece(source, unit, depth)
            if depth == 0 and slot.is_free:
                words = [word for word in texts.pieces(text, "word") if word.isidentifier()]
                for word in list(dict.fromkeys(words[::-1]))[:_MOST_ANCHORS]:
                    rests = [texts.after(text, word, to_line_end=end) for end in (False, True)]
                    if rests[0]:
                        yield After(source, word)
                    if rests[1] and rests[1] != rests[0]:
                        yield After(source, word, to_line_end=True)

    def _ordinary(self, slot: Slot) -> list[Value]:
        shown = [Piece(None, slot.units[0], 0)] if slot.found(self.opening, slot.units[0]) else []
        return [*map(Constant, slot.documented[:1] or slot.junk), *shown]

    def _find_a_better_question(self, plain: ProgramCall, plain_reply: str) -> None:
        """A tool that looks things up says more when asked about something that exists."""
        usual, best = set(texts.tokens(f"{plain_reply} {self.opening}")), (1, plain, "")
        for name, slot in self.slots[plain.tool].items():
            values = [
                *map(Constant, slot.documented[1:4]),
                *self.references(slot, None, self.opening),
            ]
            for value in (*values[:_MOST_QUESTIONS], *self._names(slot)):
                reply = self.reply(asked := plain.having(name, value))
                new = set(texts.tokens(reply)) - usual
                # One new word may be a verdict, but one new figure is something looked up.
                figures = filter(_has_digit, new - set(texts.tokens(str(value))))
                if (news := len(new) + any(figures)) > best[0]:
                    best = news, asked, reply
        if best[2]:
            self.replies.append(best[1:])
            self.lookups.add(plain.tool)

    def _names(self, slot: Slot) -> list[Value]:
        """What the opening may ask to have looked up: its ids, and then its proper names."""
        unit = "word" if slot.type is str else "number"
        words = list(map(str, slot.found(self.opening, unit))) if slot.is_free else []
        places = [i for i, word in enumerate(words) if _has_digit(word) or "_" in word]
        places += [i for i, word in enumerate(words) if word[:1].isupper() and i not in places]
        return [Piece(None, unit, place) for place in places[:_MOST_PLACES]]


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


@lru_cache(maxsize=64)
def _every(span: range, kind: Any, as_list: bool) -> Any:
    return list(map(kind, span)) if as_list else " ".join(map(str, span))


def source_of(reader: ProgramCall | None) -> Source:
    return reader.tool if reader else None
