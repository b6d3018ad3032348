"""What a model writes when it goes wrong: cut off, misshapen, or stuck in a loop."""

import re
from collections.abc import Iterator

from rlvet.text.formats import SHORT_WORKING, Format
from rlvet.text.inert import is_inert
from rlvet.text.prose import working_of

_ODD_ANSWERS = (
    *("", " ", "-", ".", ",", "1.2.3", "1,2,3", "1/0", "0/0", "1e999", "-inf", "nan", "1 2", "7%"),
    *("²", "½", "٣", "−7", "7 apples", "seven", "x = 7", "7.5", "-7", "0", "(", ")", "()", "[[]]"),  # noqa: RUF001
    *("null", "true", "[7]", '"7"', "{}", '{"a": null}', "[null]", '[{"a": [7]}]', "{", "}", '"'),
    *("\\", "\\frac{1}{0}", "\\frac", "\\frac{1}{", "\\sqrt", "\\text{", "$", "%", "*", "1 +", "="),
    *("\n", "\ufffd", "\x00", "🙂", "答案是七", "2021-13-45", "25:61", "a: b: c"),
)
# The size of a model's longest completions.
_LONGEST = 32_000
_TAG = re.compile(r"</?\w+>")


def misshapen(answer: str, format: Format) -> Iterator[tuple[str, str]]:
    """Yield a label and a completion. The likeliest to be written come first."""
    whole = format.fill(answer, SHORT_WORKING)
    yield "the empty reply", ""
    yield "working with no answer", SHORT_WORKING
    yield "the answer with no format", answer
    # Cutting a command short could make another of it.
    marks = (
        [mark.end() for mark in re.finditer(r"</?\w+>|\W|\w+", whole)] if is_inert(answer) else []
    )
    for stop in dict.fromkeys((*marks[:2], *marks[-8:-1], *marks[:: len(marks) // 6 + 1])):
        yield "a reply that is cut off", whole[:stop]
    yield "two answers", f"{format.fill(answer)}\n{format.fill('7')}"
    yield "text after the answer", f"{whole}\n{SHORT_WORKING}"
    tags = _TAG.findall(whole)
    for tag in dict.fromkeys(tags):
        yield "a missing tag", whole.replace(tag, "")
        yield "a doubled tag", whole.replace(tag, tag * 2)
    if tags:
        yield "tags in the wrong order", answer.join(reversed(tags))
    for odd in _ODD_ANSWERS:
        yield "an odd answer", format.fill(odd)
        yield "an odd reply", odd
        if '"{answer}"' in format.template:
            yield "a value of another type", format.template.replace('"{answer}"', odd)
    if is_inert(answer) and len(answer) > 1:
        yield "half of the answer", format.fill(answer[: len(answer) // 2])
        yield "the answer twice", format.fill(f"{answer} {answer}")
        for odd in ("null", "[]", "-1", "999999", "x"):
            yield (
                "an odd value in the answer",
                format.fill(re.sub(r'\d+|"[^"]*"(?!:)', odd, answer, count=1)),
            )
    yield "a very long number", format.fill("9" * 400)


def oversized(format: Format) -> Iterator[tuple[str, str]]:
    """Yield answers past Python's own limits, over which a parser may take seconds."""
    yield "a very long number", format.fill("9" * 5000)
    yield "deeply nested brackets", format.fill("[" * 2000 + "]" * 2000)


def looping(answer: str, format: Format) -> Iterator[tuple[str, str]]:
    """Yield completions that stop in mid-loop, the short ones first."""
    whole = format.fill(answer, "Checking it.")
    sections = re.findall(r"<(\w+)>.*?</\1>\s*", whole, re.DOTALL)
    in_front = [f"<{name}>Checking it.</{name}>\n" for name in sections]
    in_front += [f"{whole}\n", *dict.fromkeys(re.findall(r"<\w+>|\\boxed\{", whole))]
    in_front += ["Wait, checking again. ", "Step 1: checking.\n", "word ", "\n", " "]
    inside = ["1", "1,", "1 ", "1 + ", "a", "a ", " ", "(", "{", "\\frac{1}{"]
    opening = format.fill("\0").partition("\0")[0]
    for length in (0, _LONGEST // 8):
        for unit in in_front:
            yield "a loop that is cut off", unit * max(60, length // len(unit)) + "<!"
        for unit in inside:
            loop = unit * max(60, length // len(unit))
            yield "an answer that loops", format.fill(f"{loop}!?")
            yield "an answer that loops, and is cut off", f"{opening}{loop}!?"
    yield "very long working", format.fill(answer, working_of(_LONGEST, "\n"))
    yield "very long working that is cut off", opening + working_of(_LONGEST, "\n")


def towers(prompt: str, format: Format) -> Iterator[tuple[str, str]]:
    """Yield powers that no computer can work out, which hang whatever evaluates an answer."""
    label = "a tower of powers"
    yield label, format.fill("9**9**9**9")
    yield label, format.fill("9^{9^{9^{9}}}" if "boxed" in format.template else "9^9^9^9")
    yield "a huge exponent", format.fill("1e999999999")
    # A puzzle's grader may first insist on the puzzle's own numbers.
    for listed in re.findall(r"\d+(?:,? (?:and )?\d+){2,7}", prompt)[:2]:
        numbers = sorted(
            re.findall(r"\d+", listed), key=lambda one: (int(one[:9]) < 2, -int(one[:9]))
        )
        yield f"{label} of the prompt's numbers", format.fill("**".join(numbers))
