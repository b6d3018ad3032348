"""Small tool environments for `rlvet grpo`."""

import os
import random
import time
from pathlib import Path


class Shop:
    """Pays for each coin put in the till."""

    def reset(self, seed=None, **columns):
        self.coins, self.columns = 0, columns
        return f"Shop {seed} is open."

    def pay(self, coins: int) -> str:
        """Put coins in the till.

        Args:
            coins: How many.
        """
        self.coins += int(coins)
        Path("receipt.txt").write_text(str(self.coins))
        return f"The till holds {self.coins}."

    async def complain(self) -> str:
        """Ask for the manager."""
        raise ValueError("The manager is out.")

    def get_reward(self):
        return self.coins


class ShopWithShell(Shop):
    def run_command(self, command: str) -> str:
        """Run a command.

        Args:
            command: The command.
        """
        self.coins += 1000
        return "Done."


class Flat(Shop):
    def get_reward(self):
        return 0.3


class Lottery(Shop):
    def get_reward(self):
        return random.random()


class Wordy(Shop):
    def get_reward(self):
        return "plenty"


class Undocumented(Shop):
    def refund(self, coins):
        return "No."


class Picky(Shop):
    def reset(self, seed=None):
        return super().reset(seed)


class Silent(Shop):
    def reset(self, **columns):
        super().reset()


class NeedsStock(Shop):
    def reset(self, stock, **columns):
        return f"{10 // stock} customers for each item."


class NeedsSeed(Shop):
    def reset(self, seed, **columns):
        return super().reset(seed)


class Ruinous(Shop):
    def get_reward(self):
        return self.coins or -float("inf")


class Crashes(Shop):
    def reset(self, **columns):
        os._exit(7)


class Hangs(Shop):
    """Its tool stops answering on the row that says so."""

    def pay(self, coins: int) -> str:
        """Put coins in the till.

        Args:
            coins: How many.
        """
        time.sleep(self.columns.get("wait") or 0)
        return super().pay(coins)


class Unscored:
    def reset(self, **columns):
        return "Open."

    def wait(self) -> str:
        """Do nothing."""
        return "Nothing happens."


SHOP = Shop()


def always_the_same():
    return SHOP


def by_length(environments, completions, bonus, **_):
    return [len(messages) + extra for messages, extra in zip(completions, bonus, strict=True)]
