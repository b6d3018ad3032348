"""Checks the keys of `[tool.rlvet]`, and the values that each has."""

from collections.abc import Mapping
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.option_table import OPTIONS, PATH, SWITCH, GivenOptions, Option
from rlvet.core.errors import UsageError, suggest
from rlvet.core.wording import listing, show, type_name

PER_TARGET = {keyword.replace("_", "-"): option for keyword, option in OPTIONS.items()}
PER_TARGET["strict"] = SWITCH
WHOLE_RUN = {"json": PATH, "html": PATH, "junit": PATH, "verbose": SWITCH}
# A flag that is repeated is singular, and works as a key too.
_FLAG_NAMES = {
    plural[:-1]: plural
    for plural in ("kwargs", "reset-kwargs", "invariants", "skip-tools", "allow-tools")
}


def read_table(table: Mapping[str, Any], where: str, keys: Mapping[str, Option]) -> GivenOptions:
    """Check a table's keys and values. `where` is its dotted name, for messages."""
    result, spellings = GivenOptions(), dict[str, str]()
    for written, value in table.items():
        name = written.lower().replace("_", "-")
        name = _FLAG_NAMES.get(name, name)
        if name not in keys:
            raise UsageError(f"{where} has an unknown key {written!r}.{_hint(name, keys)}")
        if (earlier := spellings.setdefault(name, written)) != written:
            raise UsageError(f"{where} has both {earlier!r} and {written!r}. Keep one.")
        result[name.replace("-", "_")] = _read_value(keys[name], value, f"{where}.{written}", name)
    return result


def _read_value(option: Option, value: Any, where: str, name: str) -> Any:
    is_arguments = name in ("kwargs", "reset-kwargs")
    items = value if isinstance(value, list) else ()
    # Exact types, as true would pass for the number 1.
    if type(value) not in option.types or any(type(item) not in option.items for item in items):
        found = type_name(value) if is_arguments else show(value)  # It may be a secret.
        raise UsageError(f"{where} takes {option.wanted}, not {found}.")
    if isinstance(value, str) and not value.strip():
        raise UsageError(f"{where} is empty. It takes {option.wanted}.")
    if is_arguments and isinstance(value, list):
        value = parsing.keywords(value, where)
    try:
        option.parse(value)
    except UsageError as error:
        flag, problem = f"--{name}", str(error)
        message = problem.replace(flag, where) if flag in problem else f"{where}: {problem}"
        raise UsageError(message) from None
    if name == "ignore":
        for rule, reason in value.items():
            if not isinstance(reason, str) or not reason.strip():
                raise UsageError(f"{where}.{rule} needs a reason, as text, not {show(reason)}.")
    return value


def _hint(name: str, keys: Mapping[str, Option]) -> str:
    if name in WHOLE_RUN:
        return " It applies to the whole run, so put it in [tool.rlvet]."
    return suggest(name, keys) or f" The keys are {listing(keys, len(keys))}."
