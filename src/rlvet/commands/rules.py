"""`rlvet rules`: the catalogue, as a list, an explanation or a reference page."""

from rich.console import Console
from rich.text import Text

from rlvet.commands.catalogue import all_manuals, families
from rlvet.core.manual import Manual, names_meant
from rlvet.report.terminal import print_headed


def print_rules(console: Console, word: str | None) -> None:
    manuals = all_manuals()
    names = names_meant(word, manuals.values()) if word else list(manuals)
    if len(names) == 1:
        _explain(console, manuals[names[0]])
        return
    width = max(map(len, names))
    for family in families():
        if listed := [manual for manual in family.manuals if manual.name in names]:
            console.print(Text.assemble((family.name, "bold"), f": {family.question}"))
            for manual in listed:
                console.print(f"  {manual.name:{width}}  {manual.severity:7}  {manual.summary}")
            console.print()
    console.print("`rlvet rules NAME` explains one.")


def _explain(console: Console, manual: Manual) -> None:
    print_headed(console, manual.name, "bold", f"({manual.family}, {manual.severity})")
    for paragraph in manual.paragraphs:
        console.print()
        print_headed(console, "", "", paragraph)


def reference_page() -> str:
    lines = [
        "# Rules",
        "",
        "Generated from the rules' docstrings by `make docs`. Edit those, not this page.",
    ]
    for family in families():
        lines += ["", f"## {family.name}", "", family.question, ""]
        lines += ["| Rule | Usual severity | |", "|---|---|---|"]
        lines += [
            f"| [`{m.name}`](#{m.name}) | {m.severity} | {m.summary} |" for m in family.manuals
        ]
        for manual in family.manuals:
            lines += _section(manual)
    return "\n".join(lines) + "\n"


def _section(manual: Manual) -> list[str]:
    lines = ["", f"### {manual.name}"]
    for paragraph in manual.paragraphs:
        heading, colon, rest = paragraph.partition(": ")
        is_headed = heading in ("Why it hurts training", "How to fix")
        lines += ["", f"**{heading}:** {rest}" if is_headed and colon else paragraph]
    return lines
