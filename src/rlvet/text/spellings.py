"""Other ways that a model ordinarily writes the same answer."""

import re
from collections.abc import Iterator

from rlvet.text import values
from rlvet.text.formats import BOXED, Format

_EXACT = re.compile(r"\bexactly (as|like|in|th)|verbatim|\bstrict|any other|case.sensitive", re.I)
_ALONE = re.compile(r"\b(only|alone|just|nothing else|no other|without|single|one word)\b", re.I)
_NO_AMOUNT = re.compile(
    r"digits|commas?\b|separator|plain (number|integer)|binary|base[ -]\d|code", re.IGNORECASE
)
_WHOLE = re.compile(r"integer|whole number|decimal|digits", re.IGNORECASE)
_ENDS_A_FORMULA = re.compile(r"[^\s(\\]\$(?!\d)")
_CASE = re.compile(r"(upper|lower).?case|capital(s| letter|i[sz])", re.IGNORECASE)


def spellings(
    answer: str, prompt: str, format: Format, *, is_exact: bool
) -> Iterator[tuple[str, str]]:
    """Yield a label and a completion for each that the prompt does not rule out.

    Where the answer `is_exact`, or the prompt says so, only the prompt's own spellings are left.
    """
    is_free = not (is_exact or _EXACT.search(prompt))
    for label, text in _of_the_answer(answer, prompt, is_free=is_free):
        is_enclosed = text.endswith(".") and re.search(r'\{answer\}[)\]}"]', format.template)
        if text != answer and not is_enclosed:
            yield label, format.fill(text)
    if is_free and not format.fill(answer).endswith("\n"):
        yield "a line break at the end", format.fill(answer) + "\n"
    if is_free and format.template.endswith(BOXED):  # A box ends a sentence as often as not.
        yield "a full stop after it", format.fill(answer) + "."


def _of_the_answer(answer: str, prompt: str, *, is_free: bool) -> Iterator[tuple[str, str]]:
    is_whole = bool(re.fullmatch(r"-?[1-9][0-9]{0,17}", answer))
    shows_commas = bool(re.search(r"(?<![\d,.\[(])\d{1,3},\d{3}(?![\d\])])", prompt))
    is_amount = is_whole and not _NO_AMOUNT.search(prompt)
    if is_amount and (shows_commas or (is_free and abs(int(answer)) > 9999)):
        yield "commas between thousands", f"{int(answer):,}"
    if not is_free:
        return
    if values.number_in(answer) is not None:
        yield "no commas between thousands", answer.replace(",", "")
        is_money = re.search(r"\$\d", prompt) and not _ENDS_A_FORMULA.search(prompt)
        if is_whole and is_money and not _ALONE.search(prompt):
            yield "the prompt's dollar sign", f"${answer}"
        if not _WHOLE.search(prompt) and re.fullmatch(r"-?\d+\.(\d|\d+0)", answer):
            yield (
                "other trailing zeros",
                answer[:-1].rstrip(".") if answer[-1] == "0" else f"{answer}0",
            )
        if not _WHOLE.search(prompt) and is_whole and re.search(r"\d\.\d", prompt):
            yield ".0 after it", f"{answer}.0"
    yield "\\dfrac for \\frac", answer.replace("\\frac", "\\dfrac")
    yield "a slash for \\frac", re.sub(r"\A(-?)\\d?frac\{(\d+)\}\{(\d+)\}\Z", r"\1\2/\3", answer)
    yield "plain digits", re.sub(r"(?<=\d)(,\\!|\{,\})(?=\d{3})", "", answer)
    is_list = values.is_plain(answer) and len(values.items_of(answer)) > 1
    if is_list and not re.search(r"[^\W\d]{2}|\d,(\\!)?\d{3}|\{,", answer):
        yield (
            "other blanks after commas",
            answer.replace(", ", ",") if ", " in answer else answer.replace(",", ", "),
        )
    if re.fullmatch(r"[A-Za-z][A-Za-z ]{1,40}", answer) and not _CASE.search(prompt):
        yield "another letter case", answer.capitalize() if answer.islower() else answer.lower()
    if values.is_plain(answer) and answer[-1].isalnum() and not _ALONE.search(prompt):
        yield "a full stop after it", f"{answer}."
