"""Joins the completions that a trainer logged to the dataset's rows."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from rlvet.adapters.tools.conversation import text_of
from rlvet.core.errors import UsageError
from rlvet.core.rewards import as_float
from rlvet.core.rows import Row
from rlvet.core.text import Completion, RewardTraits, Score
from rlvet.core.wording import count, listing, show
from rlvet.text.scorer import Scorer

LABEL = "a logged completion"
_COLUMNS = (("prompt", "completion"), ("input", "output"))  # TRL's, and verl's.
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class LoggedCompletion:
    completion: Completion
    logged: dict[str, float]  # What the log says that each function gave, unweighted.


Group = list[tuple[LoggedCompletion, Score]]


@dataclass
class Log:
    groups: list[list[LoggedCompletion]]  # Each holds one step's completions of one prompt.
    unmatched: int
    scored: list[Group] = field(default_factory=list)

    def score(self, scorer: Scorer, order: Sequence[int]) -> None:
        """Score whole groups again, as a reward may compare the completions of one."""
        for group in map(self.groups.__getitem__, order):
            if not scorer.may_go_on():
                return
            scores = scorer.in_one_call([one.completion for one in group])
            self.scored.append(list(zip(group, scores, strict=True)))


def joined(files: Iterable[tuple[str, Iterable[Row]]], traits: RewardTraits) -> Log:
    """Take each file's name and rows. Raises UsageError if no completion has a row."""
    row_of = cache(_PromptIndex(traits.prompts).row_of)
    groups = defaultdict[tuple[str, str, str], list[LoggedCompletion]](list)
    unmatched, stranger = 0, ""
    for name, entries in files:
        for entry in entries:
            columns = next((pair for pair in _COLUMNS if entry.keys() >= set(pair)), None)
            if columns is None:
                raise UsageError(
                    f"{name} is no log of completions. TRL's has 'prompt' and 'completion', and "
                    f"verl's has 'input' and 'output'. This has {listing(map(repr, entry))}."
                )
            prompt, text = (_text(entry[column]) for column in columns)
            if (row := row_of(prompt)) is None or entry[columns[1]] is None:
                unmatched, stranger = unmatched + 1, prompt
                continue
            logged = {f: entry[f] for f in traits.weights if f in entry}
            if not logged and len(traits.weights) == 1 and "score" in entry:
                logged = dict.fromkeys(traits.weights, entry["score"])
            numbers = {f: math.nan if pay is None else as_float(pay) for f, pay in logged.items()}
            key = name, str(entry.get("step")), prompt
            groups[key].append(LoggedCompletion(Completion(row, text, LABEL), numbers))
    if not groups:
        raise UsageError(
            f"None of the {count(unmatched, 'logged completion')} is for a row of the dataset. "
            f"One's prompt is {show(stranger)}, and the first row's is {show(traits.prompts[0])}."
        )
    return Log(list(groups.values()), unmatched)


def _text(cell: object) -> str:
    return str(cell) if isinstance(cell, int | float) else text_of(cell)


class _PromptIndex:
    """A log may hold a prompt as the model saw it, with a chat template's words round each part."""

    def __init__(self, prompts: Sequence[str]) -> None:
        self._prompts = prompts
        self._exact = {prompt.strip(): row for row, prompt in reversed(list(enumerate(prompts)))}
        self._by_rarest_word: defaultdict[str, list[int]] | None = None

    def row_of(self, logged: str) -> int | None:
        if (row := self._exact.get(logged.strip())) is not None:
            return row
        index = self._by_rarest_word = self._by_rarest_word or self._index()
        rows = (row for word in dict.fromkeys(_WORD.findall(logged)) for row in index.get(word, ()))
        fitting = (row for row in rows if _holds(logged, self._prompts[row]))
        return max(fitting, key=lambda row: len(self._prompts[row]), default=None)

    def _index(self) -> defaultdict[str, list[int]]:
        def inner_words(prompt: str) -> list[str]:  # A template may run on into the outer ones.
            words = _WORD.findall(prompt)
            return words[1:-1] or words

        counts = Counter(word for prompt in self._exact for word in set(inner_words(prompt)))
        index = defaultdict[str, list[int]](list)
        for prompt, row in self._exact.items():
            index[min(inner_words(prompt), key=counts.__getitem__, default="")].append(row)
        return index


def _holds(logged: str, prompt: str) -> bool:
    """Whether the prompt's lines are all in the logged one, in order."""
    place = 0
    for line in filter(None, map(str.strip, prompt.splitlines())):
        if (place := logged.find(line, place)) < 0:
            return False
        place += len(line)
    return True
