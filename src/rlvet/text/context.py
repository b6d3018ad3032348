"""Everything that a rule for text rewards needs."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from rlvet.core.target import Target
from rlvet.core.text import AnswerColumn, RewardTraits
from rlvet.core.wording import count, listing, quoted
from rlvet.text.answer_key import AnswerKey, KeyRow, score_every_row
from rlvet.text.calling import CallingTrial, try_calling
from rlvet.text.discovery import MADE_UP, RIGHT, TRIAL, Discovered, Discovery
from rlvet.text.formats import BARE, WORKING, Format
from rlvet.text.log import Log
from rlvet.text.pay_table import RIGHT_KIND, PayRows
from rlvet.text.scorer import Scorer

_SLOW_SECONDS = 0.04  # For one completion. No grader that runs here and alone takes as long.


@dataclass
class TextContext:
    """The audit fills it in, by calling `discover`, `try_calling` and `score_every_row`."""

    target: Target
    scorer: Scorer
    seed: int
    log: Log | None = None
    found: Discovered = field(default=Discovered(BARE))
    answers: dict[int, str] = field(default_factory=dict)  # By row, in `order`, even if unpaid.
    calling: CallingTrial = field(default_factory=CallingTrial)
    key: AnswerKey | None = None
    table: PayRows = field(default_factory=PayRows)
    remarks: list[str] = field(default_factory=list)  # For under the table.
    rows_paying_junk: set[int] = field(default_factory=set)  # Other faults would only show again.

    def __post_init__(self) -> None:
        self.order = list(range(len(self.traits.prompts)))  # A dataset may be sorted by task.
        random.Random(self.seed).shuffle(self.order)
        given = self.target.text.answer_format
        self.discovery = Discovery(self.scorer, self.order, Format(given) if given else None)

    @property
    def traits(self) -> RewardTraits:
        return self.scorer.traits

    @property
    def is_costly(self) -> bool:
        """Whether each call may well be paid for."""
        return bool(self.scorer.servers) or self.scorer.seconds_each > _SLOW_SECONDS

    @property
    def top(self) -> float | None:
        """The most that a completion can earn, if the user or the framework has said."""
        declared = self.target.tools.reward_range
        return declared[1] if declared else self.traits.convention.top

    @cached_property
    def repeated_prompts(self) -> list[list[int]]:
        """The rows of each prompt that more than one has."""
        by_prompt = defaultdict[int, list[int]](list)
        for row, prompt in enumerate(() if self.traits.has_media else self.traits.prompts):
            by_prompt[hash(prompt.strip())].append(row)
        return [rows for rows in by_prompt.values() if len(rows) > 1]

    def discover(self) -> None:
        self.found = self.discovery.run()
        if column := self.found.column or self.found.unpaid:
            self.scorer.answer_path = column.path
            each = zip(self.order, self.scorer.process.answers(column, self.order), strict=True)
            self.answers = {row: answer for row, answer in each if answer}
        elif given := self.target.text.answer:
            self.remarks.append(f"--answer {getattr(given, 'text', given)} gave no answers.")

    def try_calling(self) -> None:
        # Rows that have not been scored yet, as a first call may leave something behind.
        distinct = {answer: row for row, answer in islice(reversed(self.answers.items()), 50)}
        sample = {row: answer for answer, row in distinct.items()} or dict.fromkeys(
            self.order[:4], MADE_UP
        )
        some = dict(islice(sample.items(), 2 if self.is_costly else 4))
        label = RIGHT if self.found.column else TRIAL
        self.calling = try_calling(self.scorer, some, self.found.format, label)

    def score_every_row(self) -> None:
        if column := self.found.column:
            rows = score_every_row(
                self.scorer, self.discovery, column, self.answers, self.found.format
            )
            self.key = AnswerKey(self.scorer, column, rows) if rows else None
            self.table.add(RIGHT_KIND, [(one.right_completion, one.right) for one in rows.values()])

    def examples(self) -> Iterator[tuple[int, str, Format]]:
        """Yield a row, an answer and a format: a right answer if one is known, or a made-up one."""
        for one in self.key.telling_rows if self.key else ():
            yield one.row, one.answer, one.format
        if not (self.key and self.key.paid):
            yield from (
                (row, self.answers.get(row, MADE_UP), self.found.format) for row in self.order
            )

    def sound_rows(self, most: int) -> list[KeyRow]:
        """Return rows that pay the right answer and no junk, in random order."""
        rows = self.key.paid.values() if self.key else ()
        return list(islice((one for one in rows if one.row not in self.rows_paying_junk), most))

    def place_of(self, row: int) -> str:
        tools = self.target.tools
        return tools.place_of(row) if tools.rows else f"row {row + 1}"

    def setup(self) -> str:
        """Say how the reward was called, and what was found out about it."""
        traits, column = self.traits, self.found.column
        said = [f"Called as {traits.convention.name}, on {count(len(traits.prompts), 'row')}."]
        if column:
            template = self.found.format.template.replace(WORKING, "...")
            said.append(f"The right answer is {_described(column)}, written as {quoted(template)}.")
        else:
            said.append("No right answer was found.")
        return " ".join(said)

    def why_not_scored(self) -> str:
        reasons = (
            f"{name} is not scored, as {why}" for name, why in self.scorer.not_scored.items()
        )
        return f"{listing(reasons)}."


def _described(column: AnswerColumn) -> str:
    if not column.path:
        return "what --answer gives"
    return f"in the column {column.name!r}" + (
        "" if column.reading == "whole" else f" ({column.reading})"
    )
