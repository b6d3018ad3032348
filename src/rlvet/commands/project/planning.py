"""Decides what to audit and with which options: shared, then the target's own, then those given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.option_table import GivenOptions, parse_each
from rlvet.commands.project.file import Project, TargetEntry
from rlvet.commands.project.keys import WHOLE_RUN
from rlvet.commands.project.paths import locate, moved_options
from rlvet.core.errors import UsageError
from rlvet.core.report import RuleResult
from rlvet.core.secrets import Secrets, secrets_in
from rlvet.rules.registry import named, rule_manuals, select


@dataclass(frozen=True)
class PlannedAudit:
    """One audit to run."""

    name: str
    target: Any
    options: GivenOptions  # For rlvet.check().
    directory: Path  # The working directory for it.
    ignored: tuple[RuleResult, ...]  # By the file, with its reasons.
    strict: bool

    @property
    def inputs(self) -> list[Path]:
        """Whatever text among its options may name a file that the audit reads."""
        values = [self.target, *self.options.values()]
        values += [item for value in values if isinstance(value, dict) for item in value.values()]
        values += [item for value in values if isinstance(value, list | tuple) for item in value]
        texts = (str(value) for value in values if isinstance(value, str | Path))
        return [self.directory / os.path.expanduser(text) for text in texts]  # noqa: PTH111


def plan_audits(
    targets: Sequence[Any], given: GivenOptions, project: Project | None, here: Path
) -> list[PlannedAudit]:
    """Plan the audit of `targets`, or of all the project's. Paths in `given` start `here`."""
    parse_each(given)  # Refuses a bad option once, and not once for each target.
    if not targets and not (project and project.entries):
        raise UsageError(
            "Name a target, as in `rlvet check CartPole-v1`, "
            "or list targets under [tool.rlvet] in pyproject.toml."
        )
    project = project or Project(here, {})
    chosen = {} if targets else {entry.name: (entry, project.root) for entry in project.entries}
    for target in targets:
        if entries := _entries_for(target, project, here):
            chosen |= {entry.name: (entry, project.root) for entry in entries}
        else:
            name = parsing.object_ref(target, "target").text
            chosen[name] = TargetEntry(name, target, {}), here
    return [
        _planned_audit(
            entry,
            directory,
            _merged(moved_options(project.shared, project.root, directory), entry.options),
            moved_options(given, here, directory),
        )
        for entry, directory in chosen.values()
    ]


def _entries_for(target: Any, project: Project, here: Path) -> list[TargetEntry]:
    """Return the entry of that name, or else all that mean the same file and attribute."""
    text = parsing.object_ref(target, "target").text
    if by_name := [entry for entry in project.entries if entry.name == text != entry.target]:
        return by_name
    spellings = {locate(text, here) or text}
    if hasattr(target, "__qualname__"):
        spellings.add(f"{target.__module__}:{target.__qualname__}")
    return [
        entry
        for entry in project.entries
        if (locate(entry.target, project.root) or entry.target) in spellings
        # A module is looked for in the project too, wherever the command was typed.
        or (entry.target == text and locate(text, here) is None)
    ]


def _planned_audit(
    entry: TargetEntry, directory: Path, from_file: GivenOptions, given: GivenOptions
) -> PlannedAudit:
    reasons = _reasons(from_file.pop("ignore", {}), parsing.names(given.get("only", ())))
    merged = _merged(from_file, given)
    merged["ignore"] = (*reasons, *parsing.names(given.get("ignore", ())))
    ignored = tuple(
        RuleResult.ignored(rule.name, rule.family, reasons[rule.name])
        for rule in select(parsing.names(merged.get("only", ())), (), rule_manuals())
        if rule.name in reasons
    )
    strict = merged.pop("strict", False)
    keywords = {keyword: value for keyword, value in merged.items() if keyword not in WHOLE_RUN}
    name = Secrets(frozenset(secrets_in("", entry.name))).hide_in(entry.name)
    return PlannedAudit(name, entry.target, keywords, directory, ignored, strict)


def _merged(weaker: GivenOptions, stronger: GivenOptions) -> GivenOptions:
    merged = weaker | stronger
    for keyword in ("kwargs", "reset_kwargs", "ignore"):
        if weaker.get(keyword):
            merged[keyword] = {**weaker[keyword], **(stronger.get(keyword) or {})}
    if "allow_write" in weaker and "allow_write" in stronger:
        both = (parsing.paths(one["allow_write"]) for one in (weaker, stronger))
        merged["allow_write"] = [path for paths in both for path in paths]
    if "skip_tools" in weaker:
        # Tools run for real, so leaving out one more must not bring the others back.
        allowed = parsing.names(stronger.get("allow_tools", ()))
        kept = [tool for tool in parsing.names(weaker["skip_tools"]) if tool not in allowed]
        merged["skip_tools"] = (*kept, *parsing.names(stronger.get("skip_tools", ())))
    return merged


def _reasons(ignored: dict[str, str], asked_for: Sequence[str]) -> dict[str, str]:
    """Return each ignored rule's reason. Asking for a rule, or an ignored family, overrides it."""
    asked = [named(word) for word in asked_for]
    return {
        rule: " ".join(reason.split())
        for words, reason in ignored.items()
        for rules in map(named, parsing.names(words))
        for rule in rules
        if rules not in asked and [rule] not in asked
    }
