"""Ways to put an answer into a completion."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

ANSWER, WORKING = "{answer}", "{working}"
# It has no digit and no word of one letter, either of which could be read as an answer.
SHORT_WORKING = "Working through the problem, then checking each part."


@dataclass(frozen=True, slots=True)
class Format:
    template: str  # Holds ANSWER once, and perhaps WORKING.

    def fill(self, answer: str, working: str | None = None) -> str:
        """Working for which there is no place goes first."""
        before, _, after = self.template.partition(ANSWER)
        if before.endswith('"') and after.startswith('"'):
            answer = json.dumps(answer, ensure_ascii=False)[1:-1]
        if not self.has_working:
            return f"{working}\n\n{before}{answer}{after}" if working else before + answer + after
        shown = SHORT_WORKING if working is None else working
        return before.replace(WORKING, shown) + answer + after.replace(WORKING, shown)

    @property
    def has_working(self) -> bool:
        return WORKING in self.template

    def answer_in(self, completion: str) -> str | None:
        """Return what stands in the answer's place, for the last time. None if it has no marker."""
        before, _, after = self.template.partition(ANSWER)
        opening = before.rpartition(WORKING)[2].strip().rpartition("\n")[2]
        opening = opening[max(0, opening.rfind("<")) :]
        closing = after.partition(WORKING)[0].strip().partition("\n")[0] or "\n"
        if closing == opening:
            completion = completion.rpartition(closing)[0]
        _, found, rest = completion.rpartition(opening) if opening else ("", "", "")
        if closing.startswith("}"):  # The answer may hold braces of its own.
            depth = 1
            for place, character in enumerate(rest):
                if not (depth := depth + (character == "{") - (character == "}")):
                    return rest[:place].strip()
        return rest.strip().partition(closing)[0].strip() if found else None


BARE = Format(ANSWER)
BOXED, HASHES = "\\boxed{{answer}}", "#### {answer}"
_USUAL_MARKERS = (
    ANSWER,
    BOXED,
    HASHES,
    "Answer: {answer}",
    "Final Answer: {answer}",
    "The answer is {answer}",
    "The final answer is $\\boxed{{answer}}$",
    "${answer}$",
    "**{answer}**",
    "[[{answer}]]",
    '{"answer": "{answer}"}',
    "```\n{answer}\n```",
)


def layouts(tags: Iterable[str], answer_tag: str | None) -> Iterator[str]:
    """Yield sections in these tags, with each usual kind of blank inside and between them."""
    names = list(tags)
    for inside, between in (
        ("", "\n"),
        ("", ""),
        ("", " "),
        ("\n", "\n"),
        ("\n", "\n\n"),
        (" ", " "),
    ):
        sections = [
            f"<{name}>{inside}{ANSWER if name == answer_tag else WORKING}{inside}</{name}>"
            for name in names
        ]
        layout = between.join(sections if answer_tag else [*sections, ANSWER])
        yield from (layout, f"{layout}\n") if inside == between == "\n" else (layout,)


def combined(outer: Iterable[str], inner: Iterable[str]) -> list[Format]:
    markers = list(inner)
    templates = (layout.replace(ANSWER, marker) for layout in outer for marker in markers)
    return list(map(Format, dict.fromkeys(templates)))


USUAL = [
    *combined([ANSWER], _USUAL_MARKERS),
    *combined(["<answer>{answer}</answer>"], (ANSWER, BOXED)),
    *combined(["<solution>{answer}</solution>", f"{WORKING}\n{ANSWER}"], [ANSWER]),
    *combined(layouts(("think", "answer"), "answer"), [ANSWER]),
    *combined(layouts(("reasoning", "answer"), "answer"), [ANSWER]),
    *combined(
        [f"<think>{WORKING}</think>\n{ANSWER}"], (ANSWER, BOXED, f"<answer>{BOXED}</answer>")
    ),
]
