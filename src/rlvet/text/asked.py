"""Reads from a prompt the format that it asks for.

It errs towards more formats: a reward is at fault only if it pays none of them.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from rlvet.text.formats import ANSWER, BOXED, HASHES, USUAL, WORKING, Format, combined, layouts

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,30})>")
_ANSWER_TAG = re.compile(r"answer|final|solution|result|output|verdict|response", re.IGNORECASE)
_WORKING_TAG = re.compile(
    r"think|thought|reason|step|work|scratch|analy|explan|plan", re.IGNORECASE
)
_LONGEST_PLACEHOLDER = 120
_PLACEHOLDER = (
    r"<[^<>/\n]{1,30}>|\[[^\[\]\n\d]{1,30}\]|\{[^{}\n\d]{1,30}\}"
    r"|\$[A-Za-z_]{3,}|\bXX*\b|\bN\b|\.\.\.|_{2,}"
)
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^\n"'`]{2,60})\1(?!\w)""")
_LABELLED = re.compile(
    r"\b(?!(?i:format|form|follows|example|template|this)\b)"  # These only introduce one.
    rf"((?:(?i:final|correct) )?[A-Za-z_]+ ?[:=]) ?(?:{_PLACEHOLDER})"
)
_EXAMPLE_LABEL = re.compile(
    r"^((?:(?:final|correct) )?(?:answer|a|label|output|result):)", re.I | re.M
)
_FENCE = re.compile(r"```[a-z]{1,12}\b")
_JSON_OBJECT = re.compile(r'\{\s*"\w+"\s*:[^{}]{0,300}\}')
_JSON_KEY = re.compile(r"""["'`](\w+)["'`]""")
_CUE = re.compile(r"answer|respon|repl|format|end with|line|finish|write|conclude|output", re.I)
# A marker that the prompt may be asking for in words, or showing by example.
_HINTS = {
    BOXED: r"\bbox",
    HASHES: r"####|\bhash",
    "**{answer}**": r"\bbold|asterisks",
    "[[{answer}]]": r"\[\[|double (square )?brackets",
    "[{answer}]": r"square brackets",
    "({answer})": r"parenthes",
    "${answer}$": r"latex|dollar",
    "```\n{answer}\n```": r"```|code block|backticks|fence",
    "The answer is {answer}": r"answer is",
    "Final Answer: {answer}": r"final answer:",
    "<answer>{answer}</answer>": r"answer.? tag",
    ANSWER: r":\s*\Z|\bor\b.{0,30}\b(alone|plain|bare|own)\b",
}
_HINT_PATTERNS = {marker: re.compile(words) for marker, words in _HINTS.items()}


@dataclass(frozen=True, slots=True)
class Asked:
    """What a prompt says of the format. Prompts that say the same compare equal."""

    tags: tuple[str, ...] = ()
    answer_tag: str | None = None
    layout: str | None = None  # As the prompt shows it, if that is on several lines.
    markers: tuple[str, ...] = ()  # Which stand right round the answer.
    hints: tuple[str, ...] = ()
    opened_tag: str | None = None  # The prompt ends inside it.

    @property
    def is_clear(self) -> bool:
        """Whether there is no doubt that a format is asked for."""
        return bool(self.markers or (self.answer_tag and _ANSWER_TAG.search(self.answer_tag)))

    def formats(self) -> list[Format]:
        """Return every completion that would obey the prompt, the simplest first."""
        return _formats(self)

    def around(self, markers: list[str]) -> list[Format]:
        """Return these markers by themselves, and among any tags that are asked for."""
        return combined(
            [ANSWER, *islice(layouts(self.tags, self.answer_tag), bool(self.tags))], markers
        )

    def others(self) -> list[Format]:
        """Return the formats that the prompt does not ask for, and that a reward may yet want."""
        spaced = layouts(self.tags, self.answer_tag) if self.tags else ()
        wrapped = ("<answer>{answer}</answer>", *layouts(("think", "answer"), "answer"))
        near = [*combined(spaced, (*self.markers, ANSWER, BOXED)), *combined(wrapped, self.markers)]
        asked = set(self.formats())
        return [one for one in dict.fromkeys((*near, *USUAL)) if one not in asked]


def asked_in(prompt: str) -> Asked:
    tags, answer_tag, layout = (
        _sections(prompt) if "</" in prompt or " tag" in prompt else ((), None, None)
    )
    lowered = prompt.lower()
    opened = re.search(r"<(\w+)>\s*\Z", prompt[-40:])
    return Asked(
        tags,
        answer_tag,
        layout,
        tuple(dict.fromkeys(_markers(prompt)))[:4],
        tuple(marker for marker, words in _HINT_PATTERNS.items() if words.search(lowered))
        + tuple(sorted({f"{label} {ANSWER}" for label in _EXAMPLE_LABEL.findall(prompt)}))
        + tuple(sorted({f"{fence}\n{ANSWER}\n```" for fence in _FENCE.findall(prompt)})),
        opened[1] if opened else None,
    )


@lru_cache(256)
def _formats(asked: Asked) -> list[Format]:
    inner = [*asked.markers, *asked.hints]
    if asked.layout:
        outer = [asked.layout, f"{asked.layout}\n"]
    elif asked.tags:
        # The prompt may also describe tags that a completion need not use, such as a tool's.
        needed = [tag for tag in asked.tags if tag == asked.answer_tag or _WORKING_TAG.search(tag)]
        outer = [*layouts(needed, asked.answer_tag), *layouts(asked.tags, asked.answer_tag)]
    else:
        outer = [ANSWER, f"{WORKING}\n{ANSWER}"] if inner else []
    if outer and not any(map(_WORKING_TAG.search, asked.tags)):  # A reasoning model adds this.
        outer += [
            f"<think>{WORKING}</think>\n{outer[0]}",
            f"<think>\n{WORKING}\n</think>\n\n{outer[0]}",
        ]
    if asked.opened_tag:
        outer[:0] = [one.removeprefix(f"<{asked.opened_tag}>") for one in outer]
    # A marker may as well follow the tags as stand inside them.
    after = [f"{outer[0].replace(ANSWER, WORKING)}\n{ANSWER}"] if asked.answer_tag and inner else []
    bare = [ANSWER] if asked.tags else []
    return [*combined(outer, [*asked.markers, *bare, *asked.hints]), *combined(after, inner)]


def _sections(prompt: str) -> tuple[tuple[str, ...], str | None, str | None]:
    """Return the tags that are for the completion, the answer's among them, and any layout."""
    spans, opened = dict[str, tuple[int, int, int, int]](), dict[str, re.Match[str]]()
    named = list[str]()
    for tag in _TAG.finditer(prompt):
        name = tag[2]
        is_telling = bool(_ANSWER_TAG.search(name) or _WORKING_TAG.search(name))
        is_called_a_tag = bool(re.match(r"\W{0,3}(XML.? )?(tag|block)", prompt[tag.end() :][:16]))
        if not tag[1]:
            opened[name] = tag
            named += [name] if is_called_a_tag and is_telling else []
        elif start := opened.pop(name, None):
            content = prompt[start.end() : tag.start()]
            is_mention = is_called_a_tag or content.strip() in ("", "and", "...", "…")
            if is_mention or (is_telling and len(content) <= _LONGEST_PLACEHOLDER):
                named.append(name)
                if name not in spans or "\n" in content:
                    spans[name] = (*start.span(), *tag.span())
    names = list(dict.fromkeys(named))
    plain = [name for name in names if not _WORKING_TAG.search(name)]
    likely = [name for name in plain if "answer" in name.lower()] or [
        name for name in plain if _ANSWER_TAG.search(name)
    ]
    answer_tag = (likely or plain)[-1] if plain else None
    if answer_tag and not (layout := _layout(prompt, spans, answer_tag)):
        names.sort(key=lambda name: name == answer_tag)
    return tuple(names), answer_tag, layout if answer_tag else None


def _layout(
    prompt: str, spans: dict[str, tuple[int, int, int, int]], answer_tag: str
) -> str | None:
    """Return the sections with the prompt's own blanks, if it shows them together on many lines."""
    layout, end = "", None
    for name, (start, inside, closing, stop) in sorted(spans.items(), key=lambda item: item[1]):
        gap, content = "" if end is None else prompt[end:start], prompt[inside:closing]
        if gap.strip() or not content.strip() or (end is not None and start < end):
            return None
        left, _, right = content.partition(content.strip())
        layout += f"{gap}<{name}>{left}{ANSWER if name == answer_tag else WORKING}{right}</{name}>"
        end = stop
    return layout if "\n" in layout and ANSWER in layout else None


def _markers(prompt: str) -> list[str]:
    markers = [BOXED] if "boxed" in prompt else []
    if re.search(r"""\w ["'`]?####|####\s*(<|\[|\{|X\b|\d+\s*$)""", prompt, re.MULTILINE):
        markers.append(HASHES)
    for line in filter(_CUE.search, prompt.splitlines()):
        if not _JSON_OBJECT.search(line):
            markers += filter(None, (_from_quote(quoted) for _, quoted in _QUOTED.findall(line)))
        markers += [f"{label} {ANSWER}" for label in _LABELLED.findall(line)]
    return markers + _json_markers(prompt) if "json" in prompt.lower() else markers


def _from_quote(quoted: str) -> str | None:
    """Turn "The answer is (X)" or "Final answer:" into a marker."""
    if "</" in quoted or "boxed" in quoted or _TAG.fullmatch(quoted.strip()):
        return None
    template, places = re.subn(_PLACEHOLDER, ANSWER, quoted)
    if places == 1 and template.strip(" .") != ANSWER:
        return template
    is_label = re.fullmatch(r"[\w #*]+(:\**|answer is) ?", quoted, re.IGNORECASE)
    return f"{quoted.strip()} {ANSWER}" if is_label else None


def _json_markers(prompt: str) -> list[str]:
    shown = _JSON_OBJECT.findall(prompt)
    lines = [line for line in prompt.splitlines() if "json" in line.lower()]
    keys = re.findall(r'"(\w+)"\s*:', shown[-1]) if shown else _JSON_KEY.findall(" ".join(lines))
    keys = list(dict.fromkeys(keys))[:5]
    plain = [key for key in keys if not _WORKING_TAG.search(key)]
    if not plain:
        return []
    chosen = next((key for key in plain if _ANSWER_TAG.search(key)), plain[-1])
    objects = [
        "{"
        + ", ".join(f'"{key}": ' + (value if key == chosen else f'"{WORKING}"') for key in keys)
        + "}"
        for value in (f'"{ANSWER}"', ANSWER)
    ]
    # The stored answer may also be the whole object.
    return [*objects, f"```json\n{objects[0]}\n```", ANSWER]
