"""Where `--goal NAME` is looked up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from rlvet.rollout.context import RuleContext

GoalReader = Callable[[Mapping[str, Any]], Any]  # Takes the last step's info.


class GoalSource(ABC):
    lacks_the_name: str  # Completes "The goal could not be read: the ...".
    word_for_names: str

    def __init__(self, context: RuleContext) -> None:
        self._context = context

    @abstractmethod
    def reader(self, name: str) -> GoalReader:
        """The reader gives NaN while there is no value. A search calls it on every step."""

    @abstractmethod
    def names(self) -> list[Any]:
        """Return the names that a goal could have, after the last step played."""

    def has_unlisted(self, name: str) -> bool:
        """Whether a name that is not offered works all the same, if the user asks for it."""
        return False
