"""Turns the `dataset` option into rows, in whichever form it was given."""

import os
from pathlib import Path
from typing import Any

from rlvet.commands.dataset.files import read_rows
from rlvet.commands.dataset.objects import names_an_object, rows_of
from rlvet.core.rows import Rows


def dataset_of(given: Any) -> tuple[str | None, Rows]:
    """Return its name, if any, and its rows. Those of a `file.py:attr` await `with_named_rows`."""
    if given is None:
        return None, Rows()
    if not isinstance(given, str | os.PathLike):
        return None, rows_of(given)
    name = str(given).strip()
    return name, Rows() if names_an_object(name) else read_rows(Path(name).expanduser())
