"""Reads a goal from an attribute of the environment, as tools give no `info`."""

import math
from typing import Any

from rlvet.adapters.tools.base import MISSING
from rlvet.core.errors import UsageError, blame
from rlvet.kinds.goal_source import GoalReader, GoalSource
from rlvet.rollout.crash_log import UserCall


class EnvAttributes(GoalSource):
    lacks_the_name = "environment has no such attribute"
    word_for_names = "public attributes"

    def reader(self, name: str) -> GoalReader:
        return lambda info: self._read(name)

    def names(self) -> list[Any]:
        return self._context.tool_adapter.attribute_names()

    def has_unlisted(self, name: str) -> bool:
        """It may be private, or inherited."""
        return hasattr(self._context.adapter.env, name)

    def _read(self, name: str) -> Any:
        context = self._context
        try:
            value = context.call(UserCall.USER_FUNCTION, context.tool_adapter.attribute, name)
        except UsageError:
            raise
        except Exception as error:
            raise blame(f"--goal {name}", error) from None
        return math.nan if value is MISSING or value is None else value
