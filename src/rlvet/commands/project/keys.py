"""The keys of `[tool.rlvet]`, and the values that each takes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.tool_options import tool_options
from rlvet.core.errors import UsageError, suggest
from rlvet.core.wording import listing, show, type_name
from rlvet.rules.registry import named

Options = dict[str, Any]  # Keyed by the keywords of rlvet.check(), and by those of WHOLE_RUN.


@dataclass(frozen=True)
class Key:
    keyword: str
    types: tuple[type, ...]
    wanted: str
    check: Callable[[Any], object] = lambda _: None  # Raises UsageError.
    items: tuple[type, ...] = (str,)  # Of a list.


def _rules(words: str | Iterable[str]) -> None:
    for word in parsing.names(words):
        named(word)


_NUMBER, _TEXT, _TEXTS, _FLAG = (int, float, str), (str,), (str, list), (bool,)
_FUNCTION, _SWITCH = 'text, such as "file.py:function"', "true or false, without quotes"
_ARGUMENTS, _TOOLS = "a table, such as { size = 8 }", 'a list of names, such as ["delete"]'
_SECONDS = 'seconds, such as 90 or "5m"'

PER_TARGET = {
    "kwargs": Key("kwargs", (dict, list), _ARGUMENTS),
    "reset-kwargs": Key("reset_kwargs", (dict, list), _ARGUMENTS),
    "goal": Key("goal", _TEXT, 'text, such as "laps" or "file.py:function"'),
    "gamma": Key("gamma", _NUMBER, "a number, such as 0.99", parsing.gamma),
    "invariants": Key("invariants", _TEXTS, 'a list, such as ["file.py:function"]'),
    "policy": Key("policy", _TEXT, _FUNCTION),
    "reward": Key("reward", _TEXT, _FUNCTION),
    "reward-range": Key(
        "reward_range",
        _TEXTS,
        "two numbers, such as [0, 1]",
        lambda ends: tool_options(reward_range=ends),
        items=(int, float),
    ),
    "reward-weights": Key(
        "reward_weights", _TEXTS, "numbers, such as [1, 0.2]", parsing.weights, items=(int, float)
    ),
    "action-class": Key("action_class", _TEXT, 'text, such as "file.py:Action"'),
    "dataset": Key("dataset", _TEXT, "a path"),
    "skip-tools": Key("skip_tools", _TEXTS, _TOOLS),
    "allow-tools": Key("allow_tools", _TEXTS, _TOOLS),
    "max-completion-length": Key(
        "max_completion_length",
        _NUMBER,
        "a number of tokens",
        lambda tokens: tool_options(max_completion_length=tokens),
    ),
    "nondeterministic": Key("nondeterministic", _FLAG, _SWITCH),
    "seed": Key("seed", (int,), "a whole number", parsing.seed),
    "steps": Key("steps", _NUMBER, 'a number, such as 50000 or "50k"', parsing.steps),
    "time": Key("time", _NUMBER, _SECONDS, lambda value: parsing.seconds(value, "--time")),
    "step-timeout": Key(
        "step_timeout", _NUMBER, _SECONDS, lambda value: parsing.seconds(value, "--step-timeout")
    ),
    "memory": Key("memory", _TEXT, 'text with a unit, such as "4GB"', parsing.memory),
    "only": Key("only", _TEXTS, 'a list of families or rules, such as ["contract"]', _rules),
    "ignore": Key(
        "ignore",
        (dict,),
        'a reason for each rule, such as { reward-scale = "We rescale." }',
        _rules,
    ),
    "jobs": Key("jobs", (int, str), "a whole number", lambda jobs: parsing.steps(jobs, "--jobs")),
    "ray": Key("ray", _TEXT, "an address"),
    "evidence-dir": Key("evidence_dir", _TEXT, "a path"),
    "allow-write": Key("allow_write", _TEXTS, 'a list of paths, such as ["logs"]'),
    "unprotected": Key("unprotected", _FLAG, _SWITCH),
    "strict": Key("strict", _FLAG, _SWITCH),
}
WHOLE_RUN = {
    "json": Key("json", _TEXT, "a path"),
    "html": Key("html", _TEXT, "a path"),
    "junit": Key("junit", _TEXT, "a path"),
    "verbose": Key("verbose", _FLAG, _SWITCH),
}
# A flag that is repeated is singular, and works as a key too.
_FLAG_NAMES = {
    plural[:-1]: plural
    for plural in ("kwargs", "reset-kwargs", "invariants", "skip-tools", "allow-tools")
}


def read_table(table: Mapping[str, Any], where: str, keys: Mapping[str, Key]) -> Options:
    """Check a table's keys and values. `where` is its dotted name, for messages."""
    result, spellings = Options(), dict[str, str]()
    for written, value in table.items():
        name = written.lower().replace("_", "-")
        name = _FLAG_NAMES.get(name, name)
        if name not in keys:
            raise UsageError(f"{where} has an unknown key {written!r}.{_hint(name, keys)}")
        if (earlier := spellings.setdefault(name, written)) != written:
            raise UsageError(f"{where} has both {earlier!r} and {written!r}. Keep one.")
        result[keys[name].keyword] = _read_value(keys[name], value, f"{where}.{written}", name)
    return result


def check_values(given: Options) -> None:
    """Refuse a bad option once, rather than once for each target."""
    for key in PER_TARGET.values():
        if given.get(key.keyword) is not None:
            key.check(given[key.keyword])


def _read_value(key: Key, value: Any, where: str, name: str) -> Any:
    items = value if isinstance(value, list) else ()
    # Exact types, as true would pass for the number 1.
    if type(value) not in key.types or any(type(item) not in key.items for item in items):
        found = type_name(value) if key.wanted == _ARGUMENTS else show(value)  # It may be a secret.
        raise UsageError(f"{where} takes {key.wanted}, not {found}.")
    if isinstance(value, str) and not value.strip():
        raise UsageError(f"{where} is empty. It takes {key.wanted}.")
    try:
        key.check(value)
    except UsageError as error:
        flag, problem = f"--{name}", str(error)
        message = problem.replace(flag, where) if flag in problem else f"{where}: {problem}"
        raise UsageError(message) from None
    if name == "ignore":
        for rule, reason in value.items():
            if not isinstance(reason, str) or not reason.strip():
                raise UsageError(f"{where}.{rule} needs a reason, as text, not {show(reason)}.")
    if key.wanted == _ARGUMENTS and isinstance(value, list):
        return parsing.keywords(value, where)
    return value


def _hint(name: str, keys: Mapping[str, Key]) -> str:
    if name in WHOLE_RUN:
        return " It applies to the whole run, so put it in [tool.rlvet]."
    return suggest(name, keys) or f" The keys are {listing(keys, len(keys))}."
