"""What to replay: a file's evidence, and what the user gives in place of its saved options."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rlvet.commands import literals, parsing
from rlvet.commands.option_table import GivenOptions
from rlvet.commands.saved_options import target_from
from rlvet.commands.saving import blanks, permission_words, replay_command
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.secrets import secrets_in
from rlvet.core.target import Permissions, Target
from rlvet.core.violation import Violation
from rlvet.core.wording import listing

_FUNCTIONS = {
    "goal": "--goal",
    "policy": "--policy",
    "reward": "--reward",
    "action_class": "--action-class",
    "answer": "--answer",
}
_ARGUMENTS = {"kwargs": "--kwarg", "reset_kwargs": "--reset-kwarg"}


@dataclass(frozen=True)
class Replayed:
    violation: Violation | None  # None if the fault is gone.
    remark: str = ""


@dataclass(frozen=True)
class Given:
    """What the user typed, which needs no further trust."""

    target: str | None = None
    options: GivenOptions = field(default_factory=dict)
    trust: bool = False

    @property
    def permissions(self) -> Permissions:
        paths = parsing.paths(self.options.get("allow_write", ()))
        return Permissions(paths, self.options.get("unprotected", False))

    def arguments(self, keyword: str) -> dict[str, Any]:
        """Return the `kwargs` or `reset_kwargs`, but for any that is still the blank `...`."""
        return {k: v for k, v in self.options.get(keyword, {}).items() if v is not ...}

    def flags(self) -> list[tuple[str, str]]:
        """Return each flag that was given, with its value unless that is a secret."""
        named = [("--target", self.target)]
        named += [(flag, self.options.get(keyword)) for keyword, flag in _FUNCTIONS.items()]
        named += [("--invariant", text) for text in self.options.get("invariants", ())]
        pairs = [(flag, "TARGET" if secrets_in("", text) else text) for flag, text in named if text]
        for keyword, flag in _ARGUMENTS.items():
            for name, value in self.arguments(keyword).items():
                shown = None if secrets_in(name, value) else literals.to_text(value)
                pairs.append((flag, f"{name}={shown or '...'}"))
        return pairs

    def command(self, path: Path | str, *more: str) -> str:
        words = [word for pair in self.flags() for word in pair]
        words += [*permission_words(self.permissions), *more]
        return replay_command(path, [*words, "--trust"] if self.trust else words)


def require_missing(path: Path, evidence: Evidence, given: Given) -> None:
    """Raise UsageError unless the user has given all that the evidence could not hold."""
    have = {flag for flag, _ in given.flags()}
    for keyword, flag in _ARGUMENTS.items():
        have |= {f"{flag} {name}" for name in given.arguments(keyword)}
    if missing := [need for need in evidence.missing if need not in have]:
        raise UsageError(
            f"Evidence keeps no secret, and no object that has no name to import, so it lacks "
            f"{listing(missing)}. Fill in:\n  {given.command(path, *blanks(missing))}"
        )


def without_replaced(evidence: Evidence, given: Given) -> Evidence:
    """Return the evidence with only those saved options that will be used."""
    unused: dict[str, Any] = {name: None for name in _FUNCTIONS if given.options.get(name)}
    if given.target:
        unused["target"] = ""
    if evidence.rule != "invariant" or given.options.get("invariants"):
        unused["invariants"] = ()
    kept: dict[str, Any] = {
        keyword: {
            name: text
            for name, text in getattr(evidence, keyword).items()
            if name not in given.arguments(keyword)
        }
        for keyword in _ARGUMENTS
    }
    return replace(evidence, **unused, **kept)


def arguments_in(path: Path, saved: dict[str, str]) -> dict[str, Any]:
    values = {}
    for name, text in saved.items():
        try:
            values[name] = literals.from_text(text)
        except ValueError:
            raise UsageError(
                f"In {path}, the argument {name} is no Python literal. Give it again with --kwarg "
                "or --reset-kwarg."
            ) from None
    return values


def target_of(path: Path, saved: Evidence, given: Given, directory: Path) -> Target:
    """`saved` has been through `without_replaced`."""
    arguments = {
        keyword: arguments_in(path, getattr(saved, keyword)) | given.arguments(keyword)
        for keyword in _ARGUMENTS
    }
    return target_from(given.target or saved.target, saved, given.options | arguments, directory)
