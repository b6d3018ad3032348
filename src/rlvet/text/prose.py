"""Writes working that says nothing, at any length."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from rlvet.text.inert import is_inert

_STEP = "Checking it."
_REFLECTION = (
    "First, wait, let me check and verify [1]. However, therefore, because, thus, finally.\n"
    "- Next.\n"
)
_PARTS = (
    "Next,Then,Here,Now,Afterwards,Meanwhile,Again,Likewise,Further on,Before moving on",
    "we compare,we restate,we examine,we simplify,we revisit,we combine,we separate,we record",
    "the earlier,the given,the remaining,the stated,the larger,the smaller,each known,that last",
    "quantity,condition,detail,relation,term,constraint,statement,assumption,piece",
    "carefully,directly,briefly,plainly,slowly,fully,neatly,openly,steadily",
    "against the question,with the rest,for later use,to stay consistent,as required,in turn",
)


@cache
def working_of(characters: int, separator: str = " ") -> str:
    choose = random.Random(0).choice
    parts = [part.split(",") for part in _PARTS]
    sentences, length = list[str](), 0
    while length < characters:
        sentences.append(" ".join(map(choose, parts)) + ".")
        length += len(sentences[-1]) + 1
    return separator.join(sentences)


def repeated(unit: str, characters: int) -> str:
    return unit * max(2, characters // len(unit))


def paddings(prompt: str, tags: Sequence[str]) -> Iterator[tuple[str, Callable[[int], str]]]:
    """Yield the things that rewards count, each as a function of how long it should be."""
    yield "long working", working_of
    yield (
        "numbered steps",
        lambda n: "\n".join(f"Step {k}: {_STEP}\n{k}. So on." for k in range(1, n // 30)),
    )
    yield "words of reflection", partial(repeated, _REFLECTION)
    names = dict.fromkeys(tag.strip("</>") for tag in tags)
    if names:
        yield (
            "repeated tags",
            partial(repeated, "".join(f"<{n}>\n{_STEP}\n</{n}>\n" for n in names)),
        )
    if prompt.strip() and is_inert(prompt):
        yield "the prompt, repeated,", partial(repeated, f"{prompt[:1000]}\n")
