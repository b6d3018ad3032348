"""The unit of work: a picklable description, run whole inside one worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from rlvet.core.episode import Episode
from rlvet.core.events import Event
from rlvet.core.reproducer import Script
from rlvet.rollout.context import RuleContext
from rlvet.rollout.traits import EnvTraits

Emit = Callable[[Event], None]
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Task(Protocol[Result_co]):
    def run(self, context: RuleContext, emit: Emit) -> Result_co: ...


@dataclass(frozen=True)
class Finished(Generic[Result]):
    """A task's last message. Exit status 0 proves nothing, so only this counts as completion."""

    result: Result


@dataclass(frozen=True)
class PlayScripts:
    scripts: tuple[Script, ...]
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> list[Episode]:
        context.begin(self.traits)
        return [replace(context.play(script), env=None) for script in self.scripts]
