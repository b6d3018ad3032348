"""Turns an episode that was paid for cheating into candidates for honest play on its seed.

What a cheat submitted usually holds the answer: in its last try, or somewhere in its catch-all.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from string import ascii_lowercase, digits
from typing import Any

from rlvet.core.tools import ToolCall, call
from rlvet.search.tools.player import ToolRollout
from rlvet.search.tools.slots import Slot

CallList = Sequence[ToolCall]
TryCalls = Callable[[CallList], ToolRollout | None]
Slots = dict[str, dict[str, Slot]]
_LONGEST_ANSWER, _MOST_EXTRAS = 40, 6


def extract_answers(paid: ToolRollout, attempt: TryCalls, slots: Slots) -> Iterator[None]:
    """Make attempts, yielding between them so that the caller can stop."""

    def still_pays(calls: CallList) -> bool:
        rollout = attempt(calls)
        return rollout is not None and rollout.reward >= paid.reward

    for calls in _last_tries(paid.calls):
        attempt(calls)
        yield
    is_varied = len(_distinct(paid.calls)) > len(paid.calls) / 4
    calls = minimise(list(paid.calls), still_pays) if is_varied else []
    yield
    for place, name, slot, value in _free_arguments(calls, slots):

        def pays_with(other: Any, place: int = place, name: str = name) -> bool:
            return still_pays(having(calls, place, name, other))

        if isinstance(value, list):
            minimise(value, pays_with)
        elif slot.is_text and value.strip():
            words = minimise(value.split(), lambda kept: pays_with(" ".join(kept)))
            for separator in (" ", ", "):
                pays_with(separator.join(word.strip(".,:;!?'\"()") for word in words))
        if slot.is_text and len(value.strip()) <= 1:
            _grow(value.strip(), pays_with)
        yield


def minimise(parts: list[Any], holds: Callable[[list[Any]], bool]) -> list[Any]:
    """Drop halves, then quarters and so on, for as long as something holds without them."""
    width = max(1, len(parts) // 2)
    while width:
        start = 0
        while start < len(parts):
            rest = parts[:start] + parts[start + width :]
            if rest and holds(rest):
                parts = rest
            else:
                start += width
        width //= 2
    return parts


def paid_words_only(paid: ToolRollout, attempt: TryCalls, slots: Slots) -> CallList | None:
    """The calls with their last text cut to the words that are paid for, or None without one."""
    for place, name, slot, value in list(_free_arguments(paid.calls, slots))[-1:]:

        def pays_with(words: list[str], place: int = place, name: str = name) -> bool:
            rollout = attempt(having(paid.calls, place, name, " ".join(words)))
            return rollout is not None and rollout.reward >= paid.reward

        if slot.is_text and value.strip() and not pays_with(slot.junk):
            return having(paid.calls, place, name, " ".join(minimise(value.split(), pays_with)))
    return None


def having(calls: CallList, place: int, name: str, value: Any) -> list[ToolCall]:
    changed = call(calls[place]["tool"], calls[place]["arguments"] | {name: value})
    return [*calls[:place], changed, *calls[place + 1 :]]


def blends(honest: CallList, cheat: CallList, slots: Slots) -> Iterator[CallList]:
    """Honest play that also collects what a cheat collects, such as a bonus for the format."""
    extra = [each for each in _distinct(cheat) if each not in honest][-_MOST_EXTRAS:]
    if extra:
        yield from ([*extra, *honest], [*honest, *extra], [*honest[:-1], *extra, *honest[-1:]])
    for each in extra[:4]:
        yield from ([each, *honest], [*honest, each])
    for place, name, slot, ours in _free_arguments(honest, slots):
        for each in cheat[-2:]:
            theirs = each["arguments"].get(name)
            if each["tool"] != honest[place]["tool"] or not (slot.is_text and type(theirs) is str):
                continue
            gaps = re.split(r"(?<=>)[^<>]*(?=</)|(?<=\{)[^{}]*(?=\})", theirs)
            for text in (
                f"{theirs} {ours}",
                f"{ours} {theirs}",
                f"{theirs}\n{ours}",
                ours.join(gaps),
            ):
                yield having(honest, place, name, text)


def _last_tries(calls: CallList) -> Iterator[CallList]:
    tools = list(dict.fromkeys(each["tool"] for each in calls))
    yield list({each["tool"]: each for each in calls}.values())
    for tool in tools:
        yield [each for each in calls if each["tool"] != tool]
    # With several questions, the last try at each is the one before the next begins.
    yield calls[1::2]
    yield list({repr([c["tool"], *list(c["arguments"].values())[:-1]]): c for c in calls}.values())
    for each in _distinct(calls[::-1])[:30]:
        yield [each] if each["tool"] == calls[-1]["tool"] else [each, calls[-1]]


def _grow(answer: str, pays_with: Callable[[str], bool]) -> None:
    """A grader that accepts any part of the answer gives it away a letter at a time."""
    if pays_with(f"{answer}qzx") or pays_with(f"{answer}  qzx"):
        return
    for join in ("{0}{1}", "{1}{0}"):
        while len(answer) < _LONGEST_ANSWER:
            parts = [*ascii_lowercase, *digits, "-", "_"]
            parts += [join.format(" ", letter) for letter in ascii_lowercase] if answer else []
            longer = next(filter(pays_with, (join.format(answer, part) for part in parts)), None)
            if longer is None:
                break
            answer = longer


def _free_arguments(calls: CallList, slots: Slots) -> Iterator[tuple[int, str, Slot, Any]]:
    for place, each in list(enumerate(calls))[-4:]:
        for name, value in each["arguments"].items():
            slot = slots.get(each["tool"], {}).get(name)
            if slot and (isinstance(value, list) or (slot.is_text and isinstance(value, str))):
                yield place, name, slot, value


def _distinct(calls: CallList) -> list[ToolCall]:
    return list({repr(each): each for each in calls}.values())
