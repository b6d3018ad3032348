"""Finds the rules, and picks those that `--only` and `--ignore` ask for."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from rlvet.core.errors import UsageError
from rlvet.core.manual import Manual, names_meant
from rlvet.rules.rule import Rule

if TYPE_CHECKING:
    from rlvet.rules.text_rule import TextRule

Check = TypeVar("Check")
FAMILIES = ("contract", "semantics", "hacks", "learning")


def _checks_in(name: str) -> dict[str, Any]:
    package = importlib.import_module(f"rlvet.rules.{name}")
    files = pkgutil.iter_modules(package.__path__)
    checks = (importlib.import_module(f"{package.__name__}.{file.name}").check for file in files)
    return {check.name: check for check in checks}


@cache
def all_rules() -> dict[str, Rule]:
    """Return those for environments."""
    return {name: rule for family in FAMILIES for name, rule in _checks_in(family).items()}


@cache
def text_rules() -> dict[str, "TextRule"]:
    return dict(sorted(_checks_in("text").items(), key=lambda item: FAMILIES.index(item[1].family)))


@cache
def rule_manuals() -> dict[str, Manual]:
    rules: list[Rule | TextRule] = [*all_rules().values(), *text_rules().values()]
    return {one.name: Manual(one.name, one.family, one.docstring, one.severity) for one in rules}


def named(word: str) -> list[str]:
    """Return one rule, or all of a family."""
    return names_meant(word, rule_manuals().values())


def incidental(selected: Sequence[Rule], ignore: Sequence[str]) -> list[Rule]:
    """Return the unselected rules whose faults the search for hacks would otherwise hide."""
    if not any(rule.family == "hacks" for rule in selected):
        return []
    excluded = {
        *(rule.name for rule in selected),
        *(name for word in ignore for name in named(word)),
    }
    spoilers = (r for r in all_rules().values() if r.fault or r.name == "non-finite-reward")
    return [rule for rule in spoilers if rule.name not in excluded]


def select(only: Sequence[str], ignore: Sequence[str], among: Mapping[str, Check]) -> list[Check]:
    wanted = {name for word in only for name in named(word)} if only else set(among)
    wanted -= {name for word in ignore for name in named(word)}
    if not (selected := [rule for name, rule in among.items() if name in wanted]):
        what = "for this kind of target" if wanted else "to run"
        raise UsageError(f"--only and --ignore leave no rule {what}.")
    return selected
