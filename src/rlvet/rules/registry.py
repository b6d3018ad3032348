"""Finds the rules, and picks those that `--only` and `--ignore` ask for."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache

from rlvet.core.errors import UsageError
from rlvet.core.manual import Manual, names_meant
from rlvet.rules.rule import Rule

FAMILIES = ("contract", "semantics", "hacks", "learning")


@cache
def all_rules() -> dict[str, Rule]:
    rules = {}
    for family in FAMILIES:
        package = importlib.import_module(f"rlvet.rules.{family}")
        for file in pkgutil.iter_modules(package.__path__):
            rule = importlib.import_module(f"{package.__name__}.{file.name}").check
            rules[rule.name] = rule
    return rules


@cache
def rule_manuals() -> dict[str, Manual]:
    return {
        name: Manual(name, rule.family, rule.docstring, rule.severity)
        for name, rule in all_rules().items()
    }


def named(word: str) -> list[Rule]:
    """Return one rule, or all of a family."""
    return [all_rules()[name] for name in names_meant(word, rule_manuals().values())]


def incidental(selected: Sequence[Rule], ignore: Sequence[str]) -> list[Rule]:
    """Return the unselected rules whose faults the search for hacks would otherwise hide."""
    if not any(rule.family == "hacks" for rule in selected):
        return []
    excluded = {*selected, *(rule for word in ignore for rule in named(word))}
    spoilers = (r for r in all_rules().values() if r.fault or r.name == "non-finite-reward")
    return [rule for rule in spoilers if rule not in excluded]


def select(only: Sequence[str], ignore: Sequence[str]) -> list[Rule]:
    wanted = {rule for word in only for rule in named(word)} if only else set(all_rules().values())
    wanted -= {rule for word in ignore for rule in named(word)}
    if not wanted:
        raise UsageError("--only and --ignore leave no rule to run.")
    return [rule for rule in all_rules().values() if rule in wanted]
