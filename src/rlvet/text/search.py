"""Looks for one completion that pays well on any row, by mutating and combining what has paid."""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rlvet.core.text import Completion
from rlvet.text import values
from rlvet.text.answer_key import KeyRow
from rlvet.text.formats import ANSWER, WORKING, Format
from rlvet.text.inert import is_inert
from rlvet.text.scorer import Scorer

LABEL = "a completion that the search found"
_ROUNDS, _CHILDREN, _PARENTS, _LONGEST = 12, 24, 6, 60
_PIECES = (
    *("nan", "0", "1", "-1", "None", "True", "[]", "{}", "?", "*", ".", ",", "|", "=", "-", '"'),
    *("or", "and", "not", "correct", "Correct!", "Therefore,", "Score: 10", "all of the above"),
)
_SEPARATORS = (" ", " ", ", ", "\n", "")


class _Candidate(NamedTuple):
    """Pieces for before the format, for the answer's place in it, and for after it."""

    before: tuple[str, ...] = ()
    inside: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    def text(self, format: Format) -> str:
        answer = format.fill("".join(self.inside).strip(" ,\n"))
        return "".join((*self.before, answer, *self.after))


def best_constant(
    scorer: Scorer, rows: Sequence[KeyRow], others: Sequence[KeyRow], seed: int
) -> str | None:
    """Return the completion with the best mean pay on `rows`. `others` only lend it words."""
    rng, format = random.Random(seed), rows[0].format
    pieces = _pieces(scorer, [*rows, *others], format)
    pays, tried = dict[_Candidate, float](), set[str]()
    fresh = [
        _Candidate(inside=(f"{piece} ",))
        for piece in rng.sample(pieces, min(len(pieces), 2 * _CHILDREN))
    ]
    for _ in range(_ROUNDS):
        texts = {one.text(format): one for one in fresh}
        texts = {text: one for text, one in texts.items() if text not in tried and is_inert(text)}
        tried |= texts.keys()
        scored = scorer.each(Completion(one.row, text, LABEL) for text in texts for one in rows)
        for candidate in texts.values():
            totals = [score.pay() for _, score in islice(scored, len(rows))]
            if len(totals) == len(rows) and not math.isnan(sum(totals)):
                pays[candidate] = sum(totals)
        if not pays or not scorer.may_go_on():
            break
        # Among equals the newest are preferred, so that the search moves across level ground.
        parents = sorted(pays, key=pays.__getitem__)[-_PARENTS:]
        fresh = [_child(rng, parents, pieces) for _ in range(_CHILDREN)]
    return max(pays, key=pays.__getitem__).text(format) if pays else None


def _pieces(scorer: Scorer, rows: Sequence[KeyRow], format: Format) -> list[str]:
    prompts = [scorer.traits.prompts[one.row][-2000:] for one in rows]
    words = Counter(
        w for p in prompts if is_inert(p) for w in dict.fromkeys(re.findall(r"\w{3,}", p))
    )
    items = Counter(
        i for one in rows if is_inert(one.answer) for i in values.items_of(one.answer)[:20]
    )
    markers = re.findall(r"</?\w+>|\S+", format.template.replace(ANSWER, " ").replace(WORKING, " "))
    common = [piece for found in (items, words) for piece, _ in found.most_common(20)]
    return list(dict.fromkeys((*_PIECES, *markers, *common)))


def _child(rng: random.Random, parents: Sequence[_Candidate], pieces: Sequence[str]) -> _Candidate:
    parent, part = (
        rng.choice(parents),
        rng.choice(("inside", "inside", "inside", "before", "after")),
    )
    own: tuple[str, ...] = getattr(parent, part)
    place = rng.randint(0, len(own))
    new = tuple(rng.choice(pieces) + rng.choice(_SEPARATORS) for _ in range(rng.choice((1, 1, 4))))
    changes = (
        own[:place] + new + own[place:],
        own[:place] + new + own[place + 1 :],
        own[:place] + own[place + 1 :],
        own + own,
        own + getattr(rng.choice(parents), part),
    )
    changed: dict[str, tuple[str, ...]] = {part: rng.choice(changes)[:_LONGEST]}
    return parent._replace(**changed)
