"""Completes a finding's evidence with what a replay needs, and saves it."""

import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands import literals
from rlvet.commands.own_evidence import remember
from rlvet.core.errors import UsageError
from rlvet.core.files import to_text, write_atomically
from rlvet.core.report import Finding
from rlvet.core.secrets import Secrets, secrets_in
from rlvet.core.target import Permissions, Target
from rlvet.core.violation import Severity

_OWN_FOLDER = ".rlvet"


def with_saved_evidence(finding: Finding, target: Target, directory: str) -> Finding:
    """A note's evidence is completed, and kept only in the report."""
    evidence = Secrets.of(target).hide_in(finding.evidence)
    kwargs, reset_kwargs = _saved(target.kwargs), _saved(target.reset_kwargs)
    functions = {
        "--goal": [target.goal] if evidence.goal else [],
        "--policy": [target.policy] if evidence.policy else [],
        "--invariant": target.invariants if evidence.rule == "invariant" else [],
        "--reward": [target.tools.reward],
        "--action-class": [target.tools.action_class],
        "--answer": [target.text.answer_function],
    }
    needs = (
        *(["--target"] if secrets_in("", target.source.text) else []),
        *(f"--kwarg {name}" for name in target.kwargs if name not in kwargs),
        *(f"--reset-kwarg {name}" for name in target.reset_kwargs if name not in reset_kwargs),
        *(flag for flag, given in functions.items() if any(f and not f.importable for f in given)),
    )
    evidence = replace(
        evidence,
        kwargs=kwargs,
        reset_kwargs=reset_kwargs,
        needs=needs,
        importable=target.source.importable,
        directory=target.directory,
    )
    finding = replace(finding, evidence=evidence)
    if finding.severity is Severity.NOTE:
        return finding
    path, text = evidence.path_under(Path(directory)), to_text(evidence.to_dict())
    try:
        write_atomically(path, text.encode())
    except UsageError:
        return finding  # The report still holds the evidence, and says that no file does.
    if Path(directory).name == _OWN_FOLDER:  # Another folder may be meant for committing.
        with suppress(OSError), Path(directory, ".gitignore").open("x") as file:
            file.write("*\n")
    words = [*blanks(evidence.missing), *permission_words(target.permissions)]
    words += [] if remember(text) else ["--trust"]
    return replace(finding, evidence_file=str(path), replay=replay_command(path, words))


def replay_command(path: Path | str, words: list[str]) -> str:
    file = f"./{path}" if str(path).startswith("-") else str(path)
    return shlex.join(["rlvet", "replay", file, *words])


def blanks(needs: tuple[str, ...] | list[str]) -> list[str]:
    """Return the options that the user must fill in, such as `--kwarg api_key=...`."""
    words = []
    for need in needs:
        flag, _, name = need.partition(" ")
        words += [
            flag,
            f"{name}=..." if name else "TARGET" if flag == "--target" else "FILE.py:NAME",
        ]
    return words


def permission_words(permissions: Permissions) -> list[str]:
    words = [word for path in permissions.allow_write for word in ("--allow-write", path)]
    return [*words, "--unprotected"] if permissions.unprotected else words


def _saved(arguments: dict[str, Any]) -> dict[str, str]:
    """Leave out each that holds a secret, or that cannot be written as text."""
    texts = {k: literals.to_text(v) for k, v in arguments.items() if not secrets_in(k, v)}
    return {name: text for name, text in texts.items() if text is not None}
