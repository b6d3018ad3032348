"""Finds each kind's handler: `HANDLER` in the `handler.py` of the package named after the kind."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from rlvet.core.kinds import ENVIRONMENTS, Kind

if TYPE_CHECKING:
    from rlvet.kinds.handler import KindHandler


@cache
def handler_for(kind: Kind) -> "KindHandler":
    return import_module(f"rlvet.kinds.{kind.name.lower()}.handler").HANDLER


def all_handlers() -> list["KindHandler"]:
    return [handler_for(kind) for kind in Kind if kind in ENVIRONMENTS]
