"""Decides whether evidence from elsewhere may run without the user's say-so.

It may name registered ids, what is built into rlvet, and code that the current project defines.
"""

import functools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from rlvet.adapters.importing import attribute, import_source
from rlvet.commands.replay.request import arguments_in
from rlvet.commands.replay.rerun import blaming_file
from rlvet.core.details import TextDetails
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.options import Limits
from rlvet.core.target import ObjectRef, Permissions, Target
from rlvet.probes import trainers
from rlvet.probes.collectors import loading as collectors
from rlvet.probes.local_ray import confine_ray_if_imported
from rlvet.protection.places import file_of, is_file, is_installed, root_of
from rlvet.protection.worker import safe_path
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit
from rlvet.text.inert import is_inert

_ID = re.compile(r"([\w.-]+/)?[\w.-]+")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
_FRAMEWORK = re.compile(r"gym(nasium)?\b(?![-_.])", re.IGNORECASE)
_OWN_ENVIRONMENTS = "rlvet.envs"


def objection(path: Path, saved: Evidence, here: Path, permissions: Permissions) -> str | None:
    """Return why the saved options may not be used unasked, as the end of a sentence about them."""
    if "://" in saved.target:
        return f"connect to {saved.target}"
    if saved.allow_tools:
        return f"call {', '.join(saved.allow_tools)}, which may run commands or code"
    with blaming_file(path):
        scored = TextDetails.read(saved.details)
    if scored and not all(is_inert(one.text) for one in scored.completions):
        return "give the reward a completion that holds a command, a path or an address"
    project, to_inspect = _project_folders(here), []
    # Stripped as the replay will strip them, or a trailing blank would hide a name.
    for text in map(str.strip, _code_named(path, saved, here)):
        source, _, name = text.rpartition(":")
        file = file_of(text if source else f"{text}:", here)
        is_own = f"{source}.".startswith(f"{_OWN_ENVIRONMENTS}.")
        if is_own or (file and os.path.exists(file) and _is_within(file, project)):  # noqa: PTH110
            to_inspect += [text] if source and _is_attribute(name) else []
        elif text != saved.target or _is_attribute(name) or not _registers_ids(source):
            return f"run {text}, which is not in the current project"
    if not to_inspect:
        return None
    target = Target(ObjectRef(to_inspect[0]), directory=str(here), permissions=permissions)
    with RestartingWorker(target, Limits()) as worker:
        try:
            return worker.run(_FindForeignCode(tuple(to_inspect), project))
        except WorkerDied as death:
            raise UsageError(f"Could not load {to_inspect[0]}: {death.fault.message}") from None


@dataclass(frozen=True)
class _FindForeignCode:
    """A module of the project also holds what it imports, such as `os`."""

    references: tuple[str, ...]
    project: tuple[Path, ...]

    def run(self, context: RuleContext, emit: Emit) -> str | None:
        confine_ray_if_imported()
        project = (*self.project, *map(safe_path, self.project))
        for text in self.references:
            source, _, name = text.rpartition(":")
            module = context.call(UserCall.IMPORT, import_source, source)
            if not hasattr(module, name.partition(".")[0]):
                continue  # An id that it registers, or a mistake that the replay will explain.
            thing = attribute(module, name, source)
            while isinstance(thing, functools.partial):
                thing = thing.func
            home = str(getattr(thing, "__module__", None))
            file = getattr(sys.modules.get(home), "__file__", None)
            is_own = home.startswith(_OWN_ENVIRONMENTS) or (
                file and _is_within(Path(file), project)
            )
            if callable(thing) and not is_own:
                return f"run {text}, which the current project does not define"
        return None


def _code_named(path: Path, saved: Evidence, here: Path) -> Iterator[str]:
    is_built_in = saved.target in (*trainers.BUILT_IN, *collectors.BUILT_IN)
    is_id = _ID.fullmatch(saved.target) and not saved.target.lower().endswith(".py")
    if saved.target and not (is_built_in or is_id):
        yield saved.target
    yield from filter(None, (saved.policy, saved.reward, saved.action_class, *saved.invariants))
    yield from (text for text in (saved.goal, saved.dataset, saved.answer) if text and ":" in text)
    # Some factories import what an argument names.
    for values in (saved.kwargs, saved.reset_kwargs):
        for text in _texts_in(arguments_in(path, values)):
            is_dotted = _DOTTED.fullmatch(text) and not os.path.lexists(here / text)
            reference = ":".join(text.rsplit(".", 1)) if is_dotted else text
            source, _, name = reference.rpartition(":")
            file = file_of(reference, here)
            is_foreign = source.partition(".")[0] in sys.stdlib_module_names or (
                file and is_installed(file)
            )
            if _is_attribute(name) and (is_foreign or (file and not is_dotted)):
                yield reference


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _is_attribute(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _registers_ids(module: str) -> bool:
    """Whether it is in an installed package that is built on Gymnasium, and is no script."""
    if is_file(module) or "__main__" in module or module.count(".") > 1:
        return False
    packages = metadata.packages_distributions().get(module.partition(".")[0], ())
    names = (
        name for package in packages for name in (package, *(metadata.requires(package) or ()))
    )
    return any(map(_FRAMEWORK.match, names))


def _project_folders(here: Path) -> tuple[Path, ...]:
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return root_of(here.resolve()), *(Path(entry).resolve() for entry in entries)


def _is_within(file: Path, project: tuple[Path, ...]) -> bool:
    file = file.resolve()
    return any(map(file.is_relative_to, project)) and not is_installed(file)
