"""The Python interface."""

import inspect
from collections.abc import Mapping
from typing import Any

from rlvet.commands.api import check
from rlvet.commands.compare.versions import Version, compared
from rlvet.commands.option_table import parse_options
from rlvet.core.errors import UsageError
from rlvet.core.report import Report


def compare(
    target: Any,
    new_target: Any = None,
    *,
    kwargs: Mapping[str, Any] | None = None,
    new_kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report:
    """Audit two versions, and play the cheats found on either on both.

    `kwargs` goes to both versions, and `new_kwargs` to the new one alone. The other options are
    those of `check`. Returns the report on the new version, whose `change` is "better", "worse" or
    "unclear", and whose `comparison` has the figures. If the old version cannot be audited, it
    raises a UsageError whose `report` is the one on the new version.
    """
    inspect.signature(check).bind(target, **options)  # So that a misspelt option is named first.
    if new_target is None and not new_kwargs:
        raise UsageError("Name the new version, as a second target or with new_kwargs.")
    source = target if new_target is None else new_target
    for_new: dict[str, Any] = options | {"kwargs": {**(kwargs or {}), **(new_kwargs or {})}}
    for_old: dict[str, Any] = options | {"kwargs": kwargs, "illustrate": False}
    old_options = parse_options(target, for_old)
    new = Version(report=check(source, **for_new), options=parse_options(source, for_new))
    return compared(new, old_options, lambda: check(target, **for_old), options.get("progress"))
