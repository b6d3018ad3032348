"""`rlvet rules`: the rules' own docstrings, as a list, an explanation or a reference page."""

import sys

from rich.console import Console
from rich.text import Text

from rlvet.commands.grpo import manuals as grpo
from rlvet.commands.probe import collector
from rlvet.core.errors import UsageError, suggest
from rlvet.core.manual import Manual
from rlvet.probes import probe
from rlvet.probes.collectors import CHECKS
from rlvet.probes.registry import MANUALS
from rlvet.report.terminal import print_headed
from rlvet.rules.registry import FAMILIES, all_rules
from rlvet.rules.rule import Rule

# Each family's question is its package's docstring.
_PACKAGES = {
    **{family: f"rlvet.rules.{family}" for family in FAMILIES},
    probe.FAMILY: "rlvet.probes",
    collector.FAMILY: "rlvet.probes.collectors",
    grpo.FAMILY: "rlvet.commands.grpo",
}


def _everything() -> list[Rule | Manual]:
    checks = (Manual(name, collector.FAMILY, text) for name, text in CHECKS.items())
    return [*all_rules().values(), *MANUALS.values(), *checks, *grpo.MANUALS.values()]


def _named(word: str) -> list[Rule | Manual]:
    name = word.strip().lower().replace("_", "-")
    if rules := [rule for rule in _everything() if name in (rule.name, rule.family)]:
        return rules
    hint = suggest(name, [*_PACKAGES, *(rule.name for rule in _everything())])
    raise UsageError(f"There is no rule or family {word!r}.{hint} `rlvet rules` lists them.")


def print_rules(console: Console, name: str | None) -> None:
    rules = _named(name) if name else _everything()
    if len(rules) == 1:
        (rule,) = rules
        print_headed(console, rule.name, "bold", f"({rule.family}, {rule.severity})")
        for paragraph in rule.paragraphs:
            console.print()
            print_headed(console, "", "", paragraph)
        return
    width = max(len(rule.name) for rule in rules)
    for family in dict.fromkeys(rule.family for rule in rules):
        console.print(Text.assemble((family, "bold"), f": {_question(family)}"))
        for rule in rules:
            if rule.family == family:
                console.print(f"  {rule.name:{width}}  {rule.severity:7}  {rule.summary}")
        console.print()
    console.print("`rlvet rules NAME` explains one.")


def reference_page() -> str:
    lines = [
        "# Rules",
        "",
        "Generated from the rules' docstrings by `make docs`. Edit those, not this page.",
    ]
    for family in _PACKAGES:
        rules = _named(family)
        lines += ["", f"## {family}", "", _question(family), ""]
        lines += ["| Rule | Usual severity | |", "|---|---|---|"]
        lines += [f"| [`{r.name}`](#{r.name}) | {r.severity} | {r.summary} |" for r in rules]
        for rule in rules:
            lines += _section(rule)
    return "\n".join(lines) + "\n"


def _section(rule: Rule | Manual) -> list[str]:
    lines = ["", f"### {rule.name}"]
    for paragraph in rule.paragraphs:
        heading, colon, rest = paragraph.partition(": ")
        is_headed = heading in ("Why it hurts training", "How to fix")
        lines += ["", f"**{heading}:** {rest}" if is_headed and colon else paragraph]
    return lines


def _question(family: str) -> str:
    return (sys.modules[_PACKAGES[family]].__doc__ or "").partition("\n")[0]
