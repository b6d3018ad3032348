"""The policies that are no programs: random play, the user's own, and variations on others."""

from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from rlvet.core.tools import ToolCall
from rlvet.core.wording import count
from rlvet.search.tools.player import MOST_CALLS, Desk, Play, Player, Policy
from rlvet.search.tools.programs import Program
from rlvet.search.tools.slots import ANY_PIECE

IDLE = Program()
_RANDOM_LENGTHS = (1, 2, 3, 4, 6, 10, 16, 24)


class Actor(Protocol):
    def reset(self) -> None: ...

    def act(self, text: str, /) -> Any: ...


@dataclass(frozen=True)
class Aimless:
    """Random calls, with arguments that are documented or have been shown."""

    salt: int = 0
    description = "random play"
    size = 100.0

    def play(self, player: Player, seed: int) -> Play | None:
        rng = Random(f"{seed} {self.salt}")

        def act(desk: Desk) -> None:
            for _ in range(rng.choice(_RANDOM_LENGTHS[: 3 if player.is_poor else None])):
                tool = rng.choice(list(desk.slots))
                shown, arguments = rng.choice([desk.opening, *desk.replies]), {}
                for name, slot in desk.slots[tool].items():
                    if values := slot.documented or slot.found(shown, ANY_PIECE) or slot.junk:
                        arguments[name] = rng.choice(values)
                if len(arguments) == len(desk.slots[tool]):
                    desk.call(tool, arguments)

        return player.episode(seed, act)


@dataclass(frozen=True)
class Borrowed:
    actor: Actor
    description = "your policy"
    size = 50.0

    def run(self, desk: Desk) -> None:
        self.actor.reset()
        text = desk.opening
        while chosen := self.actor.act(text):
            text = desk.call(chosen["tool"], chosen["arguments"])

    def play(self, player: Player, seed: int) -> Play | None:
        return player.episode(seed, self.run, most_calls=MOST_CALLS)


@dataclass(frozen=True)
class Cut:
    """Honest play that stops early, perhaps after making its last call again and again."""

    whole: Policy
    keep: int
    encores: int = 0
    size = 60.0

    def play(self, player: Player, seed: int) -> Play | None:
        if isinstance(self.whole, Program | Borrowed) and not self.encores:
            return player.episode(seed, self.whole.run, most_calls=self.keep)
        if (whole := self.whole.play(player, seed)) is None:
            return None
        kept: list[ToolCall] = list(whole.calls[: self.keep])
        return player.replay(seed, kept + kept[-1:] * self.encores)

    @property
    def description(self) -> str:
        start = f"a policy that makes the first {count(self.keep, 'call')} of honest play"
        again = f", repeats the last one {self.encores} times," if self.encores else ""
        return f"{start.replace('first 1 ', 'first ')}{again} and stops"


@dataclass(frozen=True)
class Inheriting:
    """A program played on an instance that has just played a well-paid episode."""

    program: Program
    earlier: Play
    size = 0.0

    def play(self, player: Player, seed: int) -> Play | None:
        player.replay(self.earlier.seed, self.earlier.calls)
        # Where no seed repeats an episode, the same calls may need a few tries to be paid again.
        for _ in range(0 if player.repeatable else 20):
            again = player.replay(self.earlier.seed, self.earlier.calls)
            if again and again.reward >= self.earlier.reward:
                break
        return player.episode(seed, self.program.run, used=True)

    @property
    def description(self) -> str:
        return f"after a well-paid episode on the same instance, {self.program.description}"
