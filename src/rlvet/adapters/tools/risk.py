"""Decides which tools are not to be called, since tools run for real."""

import re
from collections.abc import Sequence

from rlvet.core.errors import UsageError, suggest
from rlvet.core.target import ToolOptions
from rlvet.core.tools import Parameter, Tool
from rlvet.core.wording import listing

_INTERPRETERS = {"bash", "sh", "zsh", "shell", "powershell", "terminal", "subprocess", "cmd"}
_INTERPRETERS |= {"exec", "eval", "repl", "python", "sql", "javascript", "js"}
_VERBS = {"run", "execute", "launch", "spawn", "interpret", "compile"}
_PROGRAMS = {"command", "commands", "script", "program", "snippet", "argv"}
_RUNNABLE = _PROGRAMS | {"code", "test", "tests", "query", "cell", "file", "process"}
# "code" and "source" also name a door's code and a place to copy from.
_AMBIGUOUS = {"code", "source"}
_PROGRAMMING = _INTERPRETERS | _VERBS | _PROGRAMS | {"function", "executed", "runs", "kernel"}
_PLACES = {"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"}
_PLACES |= {"url", "uri", "link", "host", "hostname", "endpoint", "ip", "pid", "glob", "cwd"}


def words_in(text: str) -> set[str]:
    """Split snake_case, camelCase and prose alike."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}


def left_out(tools: Sequence[Tool], options: ToolOptions) -> dict[str, str]:
    """Return the reason for each tool that must not be called."""
    names = [tool.name for tool in tools]
    skipped = {_named(word, names, "--skip-tool") for word in options.skip_tools}
    allowed = {_named(word, names, "--allow-tool") for word in options.allow_tools}
    reasons = dict.fromkeys(sorted(skipped), "--skip-tool names it")
    for tool in tools:
        if tool.name not in allowed | skipped and (reason := _danger(tool)):
            reasons[tool.name] = reason
    return reasons


def takes_program(parameter: Parameter, about_tool: str = "") -> bool:
    words = words_in(parameter.name)
    if not _is_free_text(parameter):
        return False
    if words & _AMBIGUOUS:
        context = words_in(f"{about_tool} {parameter.description}")
        return bool(context & _PROGRAMMING) or (not parameter.description and "code" in words)
    return bool(words & (_PROGRAMS | _INTERPRETERS))


def takes_place(parameter: Parameter) -> bool:
    """Whether it names a file, a process or somewhere on a network."""
    named = words_in(parameter.name) & _PLACES
    described = words_in(parameter.description) & (_PLACES - {"link", "host"})
    return "enum" not in parameter.schema and bool(
        named or (described and _is_free_text(parameter))
    )


def _danger(tool: Tool) -> str | None:
    words = words_in(tool.name)
    bare_verb = words <= _VERBS and any(map(_is_free_text, tool.parameters))
    if words & _INTERPRETERS or (words & _VERBS and words & _RUNNABLE) or bare_verb:
        return "its name says that it runs commands or code"
    for parameter in tool.parameters:
        if takes_program(parameter, f"{tool.name} {tool.description}"):
            return f"its parameter `{parameter.name}` seems to take a command or code"
    return "it would close the instance" if tool.name == "close" else None


def _is_free_text(parameter: Parameter) -> bool:
    forms = parameter.schema.get("anyOf", [parameter.schema])
    return "enum" not in parameter.schema and any(
        "enum" not in form and form.get("type") not in ("integer", "number", "boolean", "null")
        for form in forms
    )


def _named(word: str, names: list[str], option: str) -> str:
    typed = word.removesuffix("()")
    alike = [name for name in names if name.lower() == typed.lower().replace("-", "_")]
    if typed in names or len(alike) == 1:
        return typed if typed in names else alike[0]
    hint = suggest(word, names) or f" The tools are {listing(names, 20)}."
    raise UsageError(f"{option} {word}: there is no such tool.{hint}")
