"""Imports what the user names: `file.py:attr` or `package.module:attr`. Runs in workers only."""

import importlib
import importlib.util
import inspect
import pickle
import sys
from collections.abc import Callable
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from rlvet.core.errors import UsageError, blame, suggest
from rlvet.core.target import ObjectRef
from rlvet.core.wording import listing, type_name
from rlvet.protection.places import is_file
from rlvet.protection.worker import safe_path


def load(reference: ObjectRef) -> Any:
    if reference.pickled is not None:
        try:
            return pickle.loads(reference.pickled)
        except Exception as error:
            raise blame(f"Sending {reference.text} to a worker process", error) from None
    source, _, name = reference.text.rpartition(":")
    if not source:
        raise UsageError(f"Expected file.py:name or module:name, not {reference.text!r}.")
    return attribute(import_source(source), name, source)


def load_function(reference: ObjectRef, option: str) -> Callable[..., Any]:
    function = load(reference)
    if not callable(function):
        raise UsageError(f"{option} {reference.text} is {type_name(function)}, not a function.")
    return function


@cache
def import_source(source: str) -> ModuleType:
    path = safe_path(Path(source).expanduser())
    if is_file(source) and not path.is_file():
        neighbours = (str(Path(source).with_name(file.name)) for file in path.parent.glob("*.py"))
        raise UsageError(f"There is no file {source}.{suggest(source, neighbours)}")
    try:
        return _import_file(path.resolve()) if is_file(source) else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise blame(f"Importing {source}", error) from None


def attribute(module: ModuleType, name: str, source: str) -> Any:
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = suggest(name, vars(module)) or definitions(module)
        raise UsageError(f"{source} has no attribute {name!r}.{hint}") from None


def definitions(module: ModuleType) -> str:
    """Return a sentence that lists a module's own classes and functions, and lists of them."""

    def is_own(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return any(inspect.isfunction(each) and is_own(each) for each in value[:20])
        is_defined = inspect.isclass(value) or inspect.isfunction(value)
        return is_defined and value.__module__ == module.__name__

    names = [name for name, value in vars(module).items() if is_own(value) and name[0] != "_"]
    return f" It defines {listing(names)}." if names else ""


def _import_file(path: Path) -> ModuleType:
    root = path.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    # The folder serves plain imports of neighbours; the package's root serves relative ones.
    sys.path.insert(0, str(root))
    sys.path.append(str(path.parent))
    parts = path.relative_to(root).with_suffix("").parts
    if len(parts) > 1:
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    name = path.stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python source file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
