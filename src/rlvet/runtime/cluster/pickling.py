"""Pickles what passes between the command and a node, and translates the paths in it.

A node keeps the user's /some/file.py as ROOT/some/file.py. Were ROOT to show in a message or a
stack, a finding would differ from the one made locally, and name a file that the user has not got.
"""

import io
import pickle
from pathlib import Path
from typing import Any

import cloudpickle

from rlvet.core.target import ObjectRef


def to_node(thing: object) -> bytes:
    class ToNode(cloudpickle.Pickler):
        def persistent_id(self, obj: object) -> object:
            if isinstance(obj, ObjectRef) and obj.text.startswith(("/", "~/")):
                return str(Path(obj.text).expanduser()), obj.pickled, obj.importable
            return None

    ToNode(file := io.BytesIO()).dump(thing)
    return file.getvalue()


def at_node(data: bytes, root: str) -> Any:
    class AtNode(pickle.Unpickler):
        def persistent_load(self, fields: Any) -> ObjectRef:
            return ObjectRef(root + fields[0], *fields[1:])

    return AtNode(io.BytesIO(data)).load()


def from_node(thing: object, root: str) -> bytes:
    class FromNode(pickle.Pickler):
        def persistent_id(self, obj: object) -> object:
            return obj.replace(root, "") if type(obj) is str and root in obj else None

    FromNode(file := io.BytesIO()).dump(thing)
    return file.getvalue()


def at_home(data: bytes) -> Any:
    class AtHome(pickle.Unpickler):
        def persistent_load(self, text: Any) -> Any:
            return text

    return AtHome(io.BytesIO(data)).load()
