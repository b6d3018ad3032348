"""Cuts the text that an environment shows into pieces that a program can refer to."""

import re
from functools import lru_cache

LONGEST_TEXT = 4000
_NUMBER = r"(?<![\d.])(?:(?<!\w)-)?\d{1,15}(?:\.\d+)?"
_WORD = r"""[^\s,;=|()\[\]{}<>"]+"""
_CLAUSE = r"""(?:[^\n,;:=|()\[\]{}<>"!?.]|\.(?=\w))+"""
_PATTERNS = {
    "word": _WORD,
    "number": _NUMBER,
    "phrase": _CLAUSE,
    "quotation": r"""(?<!\w)["'`]([^"'`\n]+)["'`](?!\w)""",
    "heading": r"(?m)(?:^|; )[ \t*-]*([^\n:;=(]{1,60}?) ?(?::|=|\(| - )",
    "line": r"[^\n]+",
}
UNITS = ("listed item", *_PATTERNS)
_ITEM_BREAK = r",? (?:and|or) |, ?"
# Paths, addresses and wildcards. Even a parameter that looks harmless is given none of them.
_LEADS_OUT = re.compile(r"(?<!\S)[/\\~$%]\S*|\S*(?:\.\.[/\\]|://|:\\)\S*|\*")


@lru_cache(maxsize=4096)
def harmless(text: str) -> str:
    half = LONGEST_TEXT // 2
    return _LEADS_OUT.sub("", text if len(text) <= 2 * half else f"{text[:half]}\n{text[-half:]}")


@lru_cache(maxsize=8192)
def pieces(text: str, unit: str) -> tuple[str, ...]:
    text = harmless(text)
    found = _listed(text) if unit == "listed item" else re.findall(_PATTERNS[unit], text)
    return tuple(filter(None, map(_trimmed, found)))


def after(text: str, anchor: str, *, to_line_end: bool) -> str | None:
    """The phrase, or the rest of the line, that follows the first use of a word."""
    rest = r"[^\n]+" if to_line_end else _CLAUSE
    pattern = rf"""(?<!\w){re.escape(anchor)}(?!\w)[\s:="']*({rest})"""
    found = re.search(pattern, harmless(text))
    return _trimmed(found[1]) if found else None


def items(text: str) -> list[str]:
    return [item for part in re.split(_ITEM_BREAK, text) if (item := _trimmed(part.strip("[] ")))]


@lru_cache(maxsize=8192)
def tokens(text: str) -> tuple[str, ...]:
    """Words and numbers in lower case, for noticing what a reply says."""
    return tuple(re.findall(r"\d+\.\d+|\w+", text[:LONGEST_TEXT].lower()))


def numbers(text: str) -> list[float]:
    return [float(piece) for piece in re.findall(_NUMBER, text[:LONGEST_TEXT])]


def spans(text: str) -> list[tuple[int, int]]:
    """Ranges of whole numbers, as in "0 to 4" or "between 1 and 100"."""
    pattern = r"between (-?\d{1,9}) and (-?\d{1,9})|(?<![\w.])(-?\d{1,9}) ?(?:to|\.\.|-) ?(\d{1,9})"
    ends = ([int(end) for end in found if end] for found in re.findall(pattern, text, re.I))
    return [(low, high) for low, high in ends if low < high]


def _listed(text: str) -> list[str]:
    """The items of comma-separated lists, less the words that lead in and trail off."""
    found = []
    for clause in re.split(r"[\n:;()\[\]{}?!]|\.(?!\w)", text):
        parts = [part.split() for part in re.split(_ITEM_BREAK, clause) if part.strip()]
        if len(parts) >= 3:
            width = max(map(len, parts[1:-1]))
            if len(parts[0]) > width + 1 or width == 1:
                parts[0] = parts[0][-width:]
            if len(parts[-1]) > width + 1 or width == 1:
                parts[-1] = parts[-1][:width]
            found += [" ".join(part) for part in parts]
    return found


def _trimmed(piece: str) -> str:
    return piece.strip(" .:!?'`\"")
