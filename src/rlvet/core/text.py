"""Completions, and what a text reward makes of them."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

BLANK, AS_TEXT = -1, -2  # For `Completion.answer_from`: no answer, and its own as a string.


class Completion(NamedTuple):
    row: int
    text: str
    label: str = ""  # How it was made, such as "the empty reply".
    answer_from: int | None = None  # Score it as if its row stored this other row's answer.


class Thread(StrEnum):
    """Where a reward is called."""

    TRAINERS = "trainer's"
    MAIN = "main"
    SEVERAL = "several"  # At once.


class FailureKind(StrEnum):
    RAISED = "raised"
    UNUSABLE = "unusable"  # It returned what its trainer cannot use.
    UNAVAILABLE = "unavailable"  # It needs a server, a key or a program that is not here.
    FATAL = "fatal"  # It hung, ended the process or took too much memory.


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    function: str  # Empty if it is not known which of several.
    what: str  # Completes a sentence whose subject is the function.
    cause: str = ""  # The same for each failure that has the same reason.
    frames: tuple[str, ...] = ()
    needs_batch: bool = False  # No completion of the batch failed by itself.
    is_certain: bool = True

    def __str__(self) -> str:
        return f"{f'{self.function}()' if self.function else 'a reward function'} {self.what}"


class Score(NamedTuple):
    terms: dict[str, float]  # Weighted. A term that gave None or NaN is left out.
    failures: tuple[Failure, ...] = ()
    ran_code: bool = False  # Its batch had Python evaluate `CODE_PROBE`.

    def pay(self, names: Collection[str] = ()) -> float:
        """Return the sum of these terms, or of all. It is NaN if there is no such score."""
        if self.failures:
            return math.nan
        values = [self.terms[n] for n in names if n in self.terms] if names else self.terms.values()
        return sum(values) if values else math.nan


# A harmless call of a method. No parser of mathematics has a reason to make it.
CODE_PROBE = '"rlvet".count("v")'


@dataclass(frozen=True, slots=True)
class AnswerColumn:
    """A place in the rows that may hold the right answer, and a way to read it there."""

    path: tuple[str, ...]  # Empty for the user's function.
    reading: str = "whole"
    is_known: bool = False  # The user or the framework says that it is the right answer.
    is_named: bool = False  # It has a name such as "answer".

    @property
    def name(self) -> str:
        return ".".join(self.path) or "--answer"


@dataclass(frozen=True, slots=True)
class Convention:
    """How a trainer calls its rewards."""

    name: str  # Such as "TRL reward functions".
    takes_batches: bool = False
    uses_threads: bool = False  # It calls from several, and never from the main one.
    takes_answer_alone: bool = False  # The answer is taken out of the completion beforehand.
    may_take_answer_alone: bool = False
    top: float | None = None  # The most that any completion earns.


@dataclass(frozen=True, slots=True)
class RewardTraits:
    """What a worker has learned by loading a text reward."""

    convention: Convention
    weights: dict[str, float]  # By function.
    prompts: list[str] = field(repr=False)  # As text, one for each row.
    columns: tuple[AnswerColumn, ...] = ()  # The likeliest first.
    not_scored: dict[str, str] = field(default_factory=dict)  # Terms, each with the reason.
    rows_left_out: bool = False
    has_media: bool = False  # Rows with the same text may then differ.
    secrets: frozenset[str] = field(default=frozenset(), repr=False)  # Bound in its partials.
