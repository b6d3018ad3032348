"""The Python interface."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rlvet.commands.api import check
from rlvet.commands.check.audit import Interrupted
from rlvet.commands.compare.versions import Version, compared, require_a_difference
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
    "unclear", and whose `comparison` has the figures.
    """
    require_a_difference(new_target, new_kwargs)

    def audited(source: Any, **own: Any) -> Version:
        given = options | own
        return Version(report=check(source, **given), options=parse_options(source, given))

    # The new one first, so that Ctrl-C leaves a report on the version that was asked about.
    both = {**(kwargs or {}), **(new_kwargs or {})}
    new = audited(target if new_target is None else new_target, kwargs=both)
    try:
        old = audited(target, kwargs=kwargs, illustrate=False)
    except UsageError as error:
        raise UsageError(f"The old version could not be audited. {error}") from None
    except Interrupted:
        raise Interrupted(replace(new.report, interrupted=True)) from None
    return compared(old, new, options.get("progress"))
