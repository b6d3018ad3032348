"""Every check that rlvet has, by family. A new family is one more entry in `families`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from rlvet.commands.grpo import manuals as grpo_checks
from rlvet.core.manual import Manual
from rlvet.probes import registry as probes
from rlvet.probes.collectors import checks as collector_checks
from rlvet.rules import registry as rules


@dataclass(frozen=True)
class CheckFamily:
    name: str
    question: str  # What its checks ask, taken together.
    manuals: tuple[Manual, ...]


@cache
def families() -> tuple[CheckFamily, ...]:
    """In the order of the reference page."""
    of_rules = [
        _family(
            f"rlvet.rules.{name}", (m for m in rules.rule_manuals().values() if m.family == name)
        )
        for name in rules.FAMILIES
    ]
    return (
        *of_rules,
        _family("rlvet.probes", probes.MANUALS.values()),
        _family("rlvet.probes.collectors", collector_checks.MANUALS.values()),
        _family("rlvet.commands.grpo", grpo_checks.MANUALS.values()),
    )


@cache
def all_manuals() -> dict[str, Manual]:
    return {manual.name: manual for family in families() for manual in family.manuals}


def _family(package: str, members: Iterable[Manual]) -> CheckFamily:
    """The question is the first line of the package's docstring."""
    manuals = tuple(members)
    question = (import_module(package).__doc__ or "").partition("\n")[0]
    return CheckFamily(manuals[0].family, question, manuals)
