"""Reads a goal from a key of `info`."""

import math
from operator import methodcaller
from typing import Any

from rlvet.kinds.goal_source import GoalReader, GoalSource


class InfoKeys(GoalSource):
    lacks_the_name = "last step's info has no such key"
    word_for_names = "keys"

    def reader(self, name: str) -> GoalReader:
        return methodcaller("get", name, math.nan)

    def names(self) -> list[Any]:
        info = self._context.session.returned[1]
        return list(info) if isinstance(info, dict) else []
