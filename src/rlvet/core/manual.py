"""The documentation of a rule, a probe or a collector check, read from its docstring."""

import re
from dataclasses import dataclass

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
        text = next(part for part in self.paragraphs if part.startswith(heading))[len(heading) :]
        return text[0].upper() + text[1:]


@dataclass(frozen=True)
class Manual(Documented):
    name: str
    family: str
    docstring: str
    severity: Severity = Severity.ERROR
