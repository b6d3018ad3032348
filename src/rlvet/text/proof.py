"""The completions that show a fault, and the ways to see whether they still do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rlvet.core.text import Completion, Score
from rlvet.rollout.shrink import spans


@dataclass(frozen=True)
class Proof:
    """Unless its rule says otherwise: in each pair, the first leads the second by `lead`."""

    completions: tuple[Completion, ...] = ()
    terms: tuple[str, ...] = ()  # Those that are summed. Empty for all.
    lead: float = 0.0  # It is negative where coming close is enough.
    # Says whether a shorter form of the first completion would still be a fair example.
    may_shrink_to: Callable[[str], bool] | None = None


Shows = Callable[[Proof, list[Score]], bool]


def leads(proof: Proof, scores: list[Score]) -> bool:
    pays = [score.pay(proof.terms) for score in scores]
    return all(one - other >= proof.lead for one, other in zip(pays[::2], pays[1::2], strict=False))


def shrunk(proof: Proof, holds: Callable[[Proof], bool], may_go_on: Callable[[], bool]) -> Proof:
    """Drop words from the first completion, wherever it stands in the proof, while that holds."""
    if proof.may_shrink_to is None:
        return proof
    original = proof.completions[0].text
    words, tried = re.findall(r"</?\w+>|\\?\w+|\s+|.", original, re.DOTALL), {original}

    def with_text(text: str) -> Proof:
        each = (
            one._replace(text=text) if one.text == original else one for one in proof.completions
        )
        return replace(proof, completions=tuple(each))

    for start, stop in spans(lambda: len(words)):
        text = "".join(words[:start] + words[stop:])
        if text in tried or not proof.may_shrink_to(text):
            continue
        if not may_go_on():
            break
        tried.add(text)
        if holds(with_text(text)):
            del words[start:stop]
    return with_text("".join(words))
