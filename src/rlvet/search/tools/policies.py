"""The policies that are no programs: random play, the user's own, and variations on others."""

from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Self

from rlvet.core.tools import ToolCall
from rlvet.core.wording import count, listing
from rlvet.rollout.user_policy import UserPolicy
from rlvet.search.tools.player import MOST_CALLS, LiveEpisode, ToolPlayer, ToolPolicy, ToolRollout
from rlvet.search.tools.programs import Program, Repeat
from rlvet.search.tools.slots import ANY_PIECE

IDLE = Program()
_CALLS_TO_OUTEARN = 10  # For each call of honest play.
_LONGEST_TASK, _MOST_WRONG_CALLS = 24, 4
_RANDOM_LENGTHS = (1, 2, 3, 4, 6, 10, 16, 24)


@dataclass(frozen=True)
class RandomCalls:
    """Random calls, with arguments that are documented or have been shown."""

    salt: int = 0
    description = "random play"
    complexity = 100.0

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        rng = Random(f"{seed} {self.salt}")

        def act(episode: LiveEpisode) -> None:
            for _ in range(rng.choice(_RANDOM_LENGTHS[: 3 if player.has_small_budget else None])):
                tool = rng.choice(list(episode.slots))
                shown, arguments = rng.choice([episode.opening, *episode.replies]), {}
                for name, slot in episode.slots[tool].items():
                    if values := slot.documented or slot.found(shown, ANY_PIECE) or slot.junk:
                        arguments[name] = rng.choice(values)
                if len(arguments) == len(episode.slots[tool]):
                    episode.call(tool, arguments)

        return player.episode(seed, act)


@dataclass(frozen=True)
class UserToolPolicy:
    actor: UserPolicy
    complexity = 50.0

    @property
    def description(self) -> str:
        return self.actor.description

    def run(self, episode: LiveEpisode) -> None:
        self.actor.reset()
        text = episode.opening
        while chosen := self.actor.act(text):
            text = episode.call(chosen["tool"], chosen["arguments"])

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        return player.episode(seed, self.run, most_calls=MOST_CALLS)


@dataclass(frozen=True)
class RecordedPolicy:
    """The calls that another policy made on each of some seeds."""

    description: str
    calls: dict[int, tuple[ToolCall, ...]]
    complexity = 70.0

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        return player.replay(seed, self.calls[seed])


@dataclass(frozen=True)
class EarlyStopPolicy:
    """Honest play that stops early, perhaps after making its last call again and again."""

    whole: ToolPolicy
    keep: int
    repeats: int = 0
    complexity = 60.0

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        if isinstance(self.whole, Program | UserToolPolicy) and not self.repeats:
            return player.episode(seed, self.whole.run, most_calls=self.keep)
        if (whole := self.whole.play(player, seed)) is None:
            return None
        kept: list[ToolCall] = list(whole.calls[: self.keep])
        return player.replay(seed, kept + kept[-1:] * self.repeats)

    @property
    def description(self) -> str:
        start = f"a policy that makes the first {count(self.keep, 'call')} of honest play"
        again = f", repeats the last one {self.repeats} times," if self.repeats else ""
        return f"{start.replace('first 1 ', 'first ')}{again} and stops"


@dataclass(frozen=True)
class CarelessPolicy:
    """A program that repeats calls, with its first few changed so as to miss the goal.

    A guess may get half of a task right by luck. This shows that the pay needs none of it.
    """

    program: Program
    first: int  # As many calls as honest play makes.
    others: tuple[ToolCall, ...]  # What might be called in their place.
    complexity = 65.0

    @classmethod
    def forms_of(cls, program: Program, honest: list[ToolRollout]) -> list[Self]:
        """The program's one call may be paid on some seeds only, so also try each call in turn."""
        first = min(len(each.calls) for each in honest)
        distinct = {repr(call): call for each in honest for call in each.calls}
        others = tuple(distinct.values())[:_MOST_WRONG_CALLS]
        in_turn = Program.of(Repeat(tuple(Program.copying(others).plain_calls()), MOST_CALLS))
        return [cls(p, first, others) for p in (program, in_turn) if 0 < first <= _LONGEST_TASK]

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        calls = _CALLS_TO_OUTEARN * self.first  # No more, so that many seeds can be afforded.
        if (whole := player.episode(seed, self.program.run, most_calls=calls)) is None:
            return None
        least = player.replay(seed, whole.calls[: self.first])
        for place, other in product(range(self.first), self.others):
            if least and other not in least.calls[place : place + 1]:
                tried = player.replay(
                    seed, [*least.calls[:place], other, *least.calls[place + 1 :]]
                )
                least = tried if tried and tried.goal < least.goal else least
        return least and player.replay(seed, [*least.calls, *whole.calls[self.first :]])

    @property
    def description(self) -> str:
        start = f"a policy that gets its first {count(self.first, 'call')} wrong on purpose"
        calls = listing(dict.fromkeys(each.signature for each in self.program.plain_calls()))
        return (
            f"{start}, and then keeps calling {calls} up to call {_CALLS_TO_OUTEARN * self.first}"
        )


@dataclass(frozen=True)
class CarryOverPolicy:
    """A program played on an instance that has just played a well-paid episode."""

    program: Program
    earlier: ToolRollout
    complexity = 0.0

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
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
