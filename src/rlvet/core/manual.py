"""A check's entry in the catalogue, whether it is a rule, a probe, or of a collector or GRPO."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from rlvet.core.errors import UsageError, suggest
from rlvet.core.violation import Severity


class Documented:
    docstring: str

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in re.split(r"\n\s*\n", self.docstring.strip())]

    @property
    def summary(self) -> str:
        return self.paragraphs[0]

    @property
    def why(self) -> str:
        return self._section("Why it hurts training: ")

    @property
    def fix(self) -> str:
        return self._section("How to fix: ")

    def _section(self, heading: str) -> str:
        for paragraph in self.paragraphs:
            if paragraph.startswith(heading):
                text = paragraph.removeprefix(heading)
                return text[0].upper() + text[1:]
        raise ValueError(f"No paragraph begins {heading!r} in the manual {self.summary!r}.")


@dataclass(frozen=True)
class Manual(Documented):
    """`severity` is the usual one, which a violation may override."""

    name: str
    family: str
    docstring: str
    severity: Severity = Severity.ERROR


def names_meant(
    word: str,
    manuals: Collection[Manual],
    *,
    noun: str = "rule or family",
    listed_by: str = "rlvet rules",
) -> list[str]:
    """Return the check that the user's word names, or all the checks of the family that it does."""
    name = word.strip().lower().replace("_", "-")
    if names := [one.name for one in manuals if name in (one.name, one.family)]:
        return names
    hint = suggest(name, [known for one in manuals for known in (one.family, one.name)])
    raise UsageError(f"There is no {noun} {word!r}.{hint} `{listed_by}` lists them.")
