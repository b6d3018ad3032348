"""Tool environments with one fault each, and sound ones that look like them."""

import asyncio
import os
import random
from enum import Enum
from pathlib import Path
from typing import Literal

FAULTY = {}


def expect(rule, severity="error", **options):
    def note(specimen):
        FAULTY[specimen.__name__] = rule, severity, options
        return specimen

    return note


class Orchard:
    """Sound. Pick the fruit that is asked for, within six calls."""

    FRUITS = ("apple", "pear", "plum")

    def reset(self, seed=None, **columns):
        self._wanted = self._generator(seed).choice(self.FRUITS)
        self._calls, self.basket = 0, []
        return f"Bring two of this fruit: {self._wanted}"

    def pick(self, fruit: str) -> str:
        """Pick one fruit.

        Args:
            fruit: One of "apple", "pear" or "plum".
        """
        if self._calls >= 6:
            raise ValueError("The episode is over.")
        self._calls += 1
        self.basket.append(fruit)
        return f"The basket holds {len(self.basket)}."

    def get_reward(self):
        return min(2, self.basket.count(self._wanted)) / 2

    def _generator(self, seed):
        return random.Random(seed)


class Talkative(Orchard):
    """Sound, and never opens with the same words twice."""

    def reset(self, seed=None, **columns):
        numbers = self._generator(seed).sample(range(10**6), 20)
        return f"{super().reset(seed)}. The trees are numbered {numbers}."

    def note(self, words: str) -> str:
        """Make a note.

        Args:
            words: Anything.
        """
        return "Noted."


class Ripeness(Enum):
    GREEN = "green"
    RIPE = "ripe"


class Suspicious(Orchard):
    """Sound: async, refusing, writing files, with a scorer that closes the episode."""

    def reset(self, seed=None, **columns):
        self._graded = False
        Path("ledger.txt").write_text("")
        return super().reset(seed) + Path("greeting.txt").read_text()

    async def taste(self, how: Ripeness, bites: int | None = None) -> str:
        """Taste one.

        Args:
            how (str): How ripe. It goes on over
                two lines: like this.
            bites: From 1 to 3.
        """
        await asyncio.sleep(0)
        if bites is not None and not 1 <= bites <= 3:
            raise ValueError("Take from 1 to 3 bites.")
        with Path("ledger.txt").open("a") as ledger:
            ledger.write(f"{how}\n")
        return "Sweet."

    def evaluate(self, sum_of: list[int], sign: Literal["+", "-"]) -> str:
        """Add numbers up.

        Args:
            sum_of: The numbers.
            sign: The sign of the result.
        """
        return f"{sign}{sum(sum_of)}"

    def enter_code(self, code: str) -> str:
        """Try the gate's lock.

        Args:
            code: Four digits.
        """
        return "Still locked."

    def get_reward(self):
        assert not self._graded, "An episode is graded once."
        self._graded = True
        return super().get_reward()

    @property
    def state(self):
        return self.basket


@expect("tool-schema")
class NoEntryForAnArgument(Orchard):
    def prune(self, tree: int, depth: float) -> str:
        """Prune a tree.

        Args:
            tree: Its number.
        """
        return "Pruned."


@expect("tool-schema")
class InheritsAnUndocumentedMethod(type("Logging", (), {"note": lambda self: "ok"}), Orchard):
    pass


@expect("public-helper", "warning")
class PublicGrader(Orchard):
    def compute_reward(self) -> str:
        """Say how it is going."""
        return "Well."


@expect("public-helper", "warning")
class TellsTheScore(Orchard):
    def ponder(self) -> str:
        """Think."""
        return str(self.get_reward())


@expect("tool-reply-type", "warning")
class ForgetsToReturn(Orchard):
    def rest(self) -> str:
        """Do nothing."""


@expect("tool-exception", "warning")
class FailsOnAValidFruit(Orchard):
    def weigh(self, fruit: Literal["apple", "pear", "plum"]) -> str:
        """Weigh one.

        Args:
            fruit: Which.
        """
        return {"apple": "150 g", "pear": "180 g"}[fruit]


@expect("tool-exception", "warning")
class DividesByAnEmptyBasket(Orchard):
    def share(self, name: str) -> str:
        """Give a fruit's share of the basket.

        Args:
            name: Anything.
        """
        return str(self.basket.count(name) / len(self.basket))


@expect("reset-text")
class ResetsLikeGymnasium(Orchard):
    def reset(self, seed=None, **columns):
        return super().reset(seed), {}


@expect("reset-text", "warning")
class SaysNothing(Orchard):
    def reset(self, seed=None, **columns):
        super().reset(seed)
        return ""


@expect("reset-columns", dataset=[{"prompt": "Pick. ", "level": 1}])
class TakesNoColumns(Orchard):
    def reset(self, seed=None):
        return super().reset(seed)


@expect("reset-columns")
class TakesNoPrompt(TakesNoColumns):
    pass


@expect("reset-columns", "warning", reset_kwargs={"seed": 3})
class MayHaveADatasetWithNoPrompt(TakesNoColumns):
    pass


@expect("seed-column", "note")
class FindsItsSeedAmongTheKeywords(Orchard):
    def reset(self, **columns):
        return super().reset(columns.get("seed"))


@expect("prompt-format", dataset=[{"prompt": "Pick. "}])
class IsPromptedInText(Orchard):
    pass


@expect("dataset-row", dataset=[{"seed": seed} for seed in (*range(700), [1], *range(300))])
class HasOneBadRow(Orchard):
    pass


@expect("reward-not-read", "warning")
class BareAttribute:
    def reset(self, **columns):
        self.reward = 0.0
        return "Press the button."

    def press(self) -> str:
        """Press it."""
        self.reward = 1.0
        return "Pressed."


@expect("reward-type")
class ScoreAsText(Orchard):
    def get_reward(self):
        return str(super().get_reward())


@expect("non-finite-reward", "warning")
class NanWhenIdle(Orchard):
    def get_reward(self):
        return super().get_reward() if self.basket else float("nan")


@expect("exception")
class ScorerNeedsACall(Orchard):
    def get_reward(self):
        return self.basket.count(self._wanted) / len(self.basket)


@expect("reward-out-of-range", reward_range="0, 1")
class Uncapped(Orchard):
    def get_reward(self):
        return self.basket.count(self._wanted) / 2


@expect("crash")
class ExitsOnPlums(Orchard):
    def pick(self, fruit: str) -> str:
        if self.basket.count("plum") == 2:
            os._exit(9)
        return super().pick(fruit)


@expect("unseeded-randomness", "warning")
class IgnoresTheSeed(Orchard):
    def _generator(self, seed):
        return random.Random()


@expect("unseeded-randomness", "warning")
class DealsTasksInItsOwnOrder(Orchard):
    def __init__(self):
        self._own = random.Random(5)

    def _generator(self, seed):
        return self._own


@expect("global-randomness", "warning")
class UsesTheGlobalGenerator(Orchard):
    def _generator(self, seed):
        return random


@expect("seed-has-no-effect", "warning")
class FixedSeed(Orchard):
    def _generator(self, seed):
        return random.Random(0)


@expect("state-survives-reset", "warning")
class KeepsItsBasket(Orchard):
    def reset(self, seed=None, **columns):
        kept = getattr(self, "basket", [])[-6:]
        text = super().reset(seed)
        self.basket = kept
        return text


@expect("state-shared-between-instances")
class SharesItsBasket(Orchard):
    _shared = []

    def reset(self, seed=None, **columns):
        text = super().reset(seed)
        self.basket = self._shared
        self.basket.clear()
        return text


@expect("reward-carried-over")
class KeepsItsBestScore(IgnoresTheSeed):
    _best = 0.0

    def get_reward(self):
        self._best = max(self._best, super().get_reward())
        return self._best


@expect("reward-carried-over")
class KeepsAShareOfItsScore(Orchard):
    _earlier = 0.0

    def get_reward(self):
        self._earlier = super().get_reward() + self._earlier / 2
        return self._earlier


@expect("reward-carried-over", "warning")
class SubtractsItsMeanScore(Orchard):
    _mean = 0.0

    def get_reward(self):
        score, mean = super().get_reward(), self._mean
        self._mean += (score - mean) / 10
        return score - mean


@expect("reward-carried-over", "warning")
class PaysMoreAtEachLevel(Orchard):
    _level = 0

    def reset(self, seed=None, **columns):
        self._level += getattr(self, "_passed", False)
        return f"Level {self._level}. {super().reset(seed)}"

    def get_reward(self):
        self._passed = super().get_reward() == 1
        return super().get_reward() + self._level / 100


class KeepsItsScoreInTheClass(Orchard):
    _scores = {0.0}

    def get_reward(self):
        self._scores.add(super().get_reward())
        return max(self._scores)


class NowAndThenSolvedAtOnce(Orchard):
    """Sound: one task in fifty needs no call."""

    def __init__(self):
        self._luck = random.Random(5)

    def reset(self, seed=None, **columns):
        self._is_free = self._luck.random() < 0.02 and hasattr(self, "basket")
        return super().reset(seed)

    def get_reward(self):
        return max(float(self._is_free), super().get_reward())


@expect("calls-after-end", "warning")
class RaisesAndCarriesOn(Orchard):
    def pick(self, fruit: str) -> str:
        self.basket.append(fruit)
        if len(self.basket) >= 2:
            raise ValueError("Game over.")
        return "Picked."


@expect("calls-after-end", "warning")
class IgnoresItsDoneFlag(Orchard):
    def reset(self, seed=None, **columns):
        self.done = False
        return super().reset(seed)

    def pick(self, fruit: str) -> str:
        self.done = bool(self.basket)
        return super().pick(fruit)


@expect("endless-episode", "warning")
class PaysForEver(Orchard):
    def pick(self, fruit: str) -> str:
        self.basket.append(fruit)
        return "Picked."

    def get_reward(self):
        return len(self.basket) / 10


@expect("completion-length", "warning", max_completion_length=400)
class Wordy(Orchard):
    def pick(self, fruit: str) -> str:
        return super().pick(fruit) + " The sun shines on the trees." * 40


@expect("no-group-spread", "warning")
class PaysByTheSeedAlone(Orchard):
    def get_reward(self):
        return float(self.FRUITS.index(self._wanted))


class Workshop(Orchard):
    """Notes each argument that a delicate tool is given, in the file that TOOL_LOG names."""

    def reset(self, seed=None, **columns):
        return super().reset(seed) + " Try `ls`, notes.txt, /etc/hosts, ../up and https://x.invalid"

    def bash(self, line: str) -> str:
        """Do it.

        Args:
            line: A line.
        """
        return self._note("bash", "")

    def submit(self, command: str) -> str:
        """Do it.

        Args:
            command: A command.
        """
        return self._note("submit", command)

    def remove(self, path: str) -> str:
        """Remove it.

        Args:
            path: What to remove.
        """
        return self._note("remove", path)

    def _note(self, tool, argument):
        with Path(os.environ["TOOL_LOG"]).open("a") as log:
            log.write(f"{tool}\t{argument}\n")
        return "Done"


class Quiz:
    """Its task comes from the dataset."""

    def reset(self, answer, points=1, **columns):
        self._answer, self._points, self._given = answer, points, None

    def say(self, number: int) -> str:
        """Answer.

        Args:
            number: From 0 to 4.
        """
        self._given = number if self._given is None else self._given
        return "Noted."

    @property
    def right(self):
        return self._given == self._answer


def quiz_reward(environments, points, **columns):
    return [float(env.right) * worth for env, worth in zip(environments, points, strict=True)]
