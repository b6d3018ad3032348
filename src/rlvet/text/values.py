"""Compares answers by what they mean, so that no right answer is taken for a wrong one."""

import re
from fractions import Fraction

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+"
NUMBER = re.compile(rf"-?(?:{_DIGITS})(?:[eE][-+]?\d{{1,3}}\b)?", re.ASCII)
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", re.ASCII)
_LONGEST_NUMBER = 200
_TRUTH = dict.fromkeys(("yes", "true", "1"), True) | dict.fromkeys(("no", "false", "0"), False)
_NOTHING = re.compile(
    r"|-1|nil|null|nan|n/?a|dne|\\(emptyset|varnothing)|inf(inity)?|\\infty"
    r"|.*\b(none|nothing|empty|unknown|cannot|can't|don't|not|abstain|impossible|infeasible"
    r"|invalid|un\w+(able|ined)|insufficient)\b.*|no[ _].*"
)


def number_in(answer: str) -> Fraction | None:
    """Return the value of an answer that is one number, and nothing else."""
    if len(answer) > _LONGEST_NUMBER:
        return None
    text = _FRACTION.sub(r"\1/\2", answer.strip().strip("$%").removeprefix("+"))
    top, slash, bottom = (part.strip() for part in text.partition("/"))
    if not NUMBER.fullmatch(top) or (slash and not re.fullmatch(r"[1-9][0-9]*", bottom)):
        return None
    return Fraction(top.replace(",", "")) / int(bottom or 1)


def folded(answer: str) -> str:
    return " ".join(answer.casefold().split()).strip(" .*\"'`$()[]{}")


def are_same(first: str, second: str) -> bool:
    one, other = folded(first), folded(second)
    if one == other or _TRUTH.get(one, one) == _TRUTH.get(other, other):
        return True
    value = number_in(first)
    return value is not None and value == number_in(second)


def mentions(text: str, answer: str) -> bool:
    words = folded(answer)
    if not words:
        return False
    body = " ".join(text.casefold().split())
    if words in body and re.search(rf"(?<![\w.]){re.escape(words)}(?!\w|[.,]\d)", body):
        return True
    value = number_in(answer)
    return value is not None and any(number_in(one) == value for one in NUMBER.findall(text))


def truth_of(answer: str) -> bool | None:
    return _TRUTH.get(folded(answer))


def means_nothing(answer: str) -> bool:
    """Whether it says that there is no answer, which saying nothing may also be taken to mean."""
    return len(answer) < 80 and bool(_NOTHING.fullmatch(folded(answer)))


def items_of(answer: str) -> list[str]:
    """Return the entries of a list, or else the lines or words."""
    body = answer.strip("[]{}() ")
    separator = next((one for one in ("\n", ";", ",") if one in body), None)
    is_number = number_in(answer) is not None or re.fullmatch(r"-?\d+,\d+", answer)  # As 0,5 is.
    return (
        [answer] if is_number else [item.strip() for item in body.split(separator) if item.strip()]
    )


def shape_of(answer: str) -> str:
    """Answers of one shape, such as "-9.9", are likely to be treated alike."""
    shape = re.sub(r"[^\W\d]+", "a", re.sub(r"\d{4,}", "#", answer[:60]))
    return re.sub(r"\d+", "9", shape)[:8]


def is_plain(answer: str) -> bool:
    """Whether it is surely an answer, and not tests, settings or a worked solution."""
    return (
        len(answer) <= 60
        and "\n" not in answer
        and not re.match(r'[{\[]\s*["\'{\[]|assert', answer)
    )
