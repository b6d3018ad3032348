"""The options of an audit, one row each, and their one way into `CheckOptions`.

The command line, `rlvet.check()`, pyproject.toml and the pytest plugin all give options under
these keywords. Each but `policy` is also the name of the field that keeps it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.dataset.option import dataset_of
from rlvet.core.options import CheckOptions, Limits
from rlvet.core.target import ObjectRef, Permissions, Target, TextOptions, ToolOptions
from rlvet.rules.registry import named

GivenOptions = dict[str, Any]  # By keyword, as typed or passed, and not yet parsed.


class Refers(Enum):
    """What an option's text may refer to, and so must follow a change of folder."""

    NOTHING = auto()
    PATH = auto()
    CODE = auto()
    CODE_OR_PATH = auto()


@dataclass(frozen=True)
class Option:
    parse: Callable[[Any], Any]  # Raises UsageError.
    types: tuple[type, ...]  # That it may have in pyproject.toml.
    wanted: str  # Those types in words.
    refers_to: Refers = Refers.NOTHING
    items: tuple[type, ...] = (str,)  # Of a list.


def as_given(value: Any) -> Any:
    return value


def _rule_names(words: str | Iterable[str]) -> tuple[str, ...]:
    names = parsing.names(words)
    for name in names:
        named(name)
    return names


def _several(role: str, wanted: str, refers_to: Refers = Refers.CODE) -> Option:
    def parse(given: Any) -> tuple[ObjectRef, ...]:
        functions = given if isinstance(given, list | tuple) else [given]
        return tuple(dict.fromkeys(parsing.object_ref(function, role) for function in functions))

    return Option(parse, _TEXTS, wanted, refers_to)


def _code(role: str, wanted: str) -> Option:
    return Option(partial(parsing.object_ref, role=role), (str,), wanted, Refers.CODE)


def _count(flag: str, wanted: str) -> Option:
    return Option(partial(parsing.steps, option=flag), _NUMBER, wanted)


def _seconds(flag: str) -> Option:
    return Option(partial(parsing.seconds, option=flag), _NUMBER, 'seconds, such as 90 or "5m"')


def _arguments(role: str) -> Option:
    return Option(
        partial(parsing.arguments, role=role), (dict, list), "a table, such as { size = 8 }"
    )


_NUMBER, _TEXTS, _NUMERIC_ITEMS = (int, float, str), (str, list), (int, float)
_FUNCTION = 'text, such as "file.py:function"'
_TOOL_NAMES = Option(parsing.names, _TEXTS, 'a list of names, such as ["delete"]')
SWITCH = Option(bool, (bool,), "true or false, without quotes")
PATH = Option(str, (str,), "a path", Refers.PATH)

OPTIONS = {
    "kwargs": _arguments("kwargs"),
    "reset_kwargs": _arguments("reset_kwargs"),
    "goal": _code("goal", 'text, such as "laps" or "file.py:function"'),
    "gamma": Option(parsing.gamma, _NUMBER, "a number, such as 0.99"),
    "invariants": _several("invariant", 'a list, such as ["file.py:function"]'),
    "policy": _several("policy", f"{_FUNCTION}, or a list of such", Refers.CODE_OR_PATH),
    "reward": _code("reward", _FUNCTION),
    "reward_range": Option(
        parsing.reward_range, _TEXTS, "two numbers, such as [0, 1]", items=_NUMERIC_ITEMS
    ),
    "reward_weights": Option(
        parsing.weights, _TEXTS, "numbers, such as [1, 0.2]", items=_NUMERIC_ITEMS
    ),
    "action_class": _code("action class", 'text, such as "file.py:Action"'),
    # Its rows are read last, as that takes long and depends on the working directory.
    "dataset": Option(as_given, (str,), "a path", Refers.CODE_OR_PATH),
    "answer": Option(parsing.answer, (str,), 'a column or "file.py:function"', Refers.CODE),
    "answer_format": Option(parsing.answer_format, (str,), 'text with "{answer}" in it'),
    "completions": PATH,
    "skip_tools": _TOOL_NAMES,
    "allow_tools": _TOOL_NAMES,
    "max_completion_length": _count("--max-completion-length", "a number of tokens"),
    "nondeterministic": SWITCH,
    "seed": Option(parsing.seed, (int,), "a whole number"),
    "steps": _count("--steps", 'a number, such as 50000 or "50k"'),
    "time": _seconds("--time"),
    "step_timeout": _seconds("--step-timeout"),
    "memory": Option(parsing.memory, (str,), 'text with a unit, such as "4GB"'),
    "only": Option(_rule_names, _TEXTS, 'a list of families or rules, such as ["contract"]'),
    "ignore": Option(
        _rule_names, (dict,), 'a reason for each rule, such as { reward-scale = "We rescale." }'
    ),
    "jobs": Option(partial(parsing.steps, option="--jobs"), (int, str), "a whole number"),
    "ray": Option(str, (str,), "an address"),
    "evidence_dir": PATH,
    "allow_write": Option(parsing.paths, _TEXTS, 'a list of paths, such as ["logs"]', Refers.PATH),
    "unprotected": SWITCH,
}


def parse_each(given: Mapping[str, Any]) -> dict[str, Any]:
    """Parse those of an audit's options that were given. None stands for the default."""
    return {
        keyword: option.parse(given[keyword])
        for keyword, option in OPTIONS.items()
        if given.get(keyword) is not None
    }


def parse_options(source: Any, given: Mapping[str, Any]) -> CheckOptions:
    """`source` is the target as the user gave it. Paths start in the working directory."""
    values = parse_each(given)
    values["dataset"], values["rows"] = dataset_of(values.get("dataset"))

    def own(kind: type) -> dict[str, Any]:
        return {one.name: values[one.name] for one in fields(kind) if one.name in values}

    target = Target(
        source=parsing.object_ref(source, "target"),
        policies=values.get("policy", ()),
        directory=str(Path.cwd()),
        tools=ToolOptions(**own(ToolOptions)),
        text=TextOptions(**own(TextOptions)),
        permissions=Permissions(**own(Permissions)),
        **own(Target),
    )
    return CheckOptions(target, Limits.of(**own(Limits)), **own(CheckOptions))
