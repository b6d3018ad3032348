"""The process-wide random generators, which a sound environment does not depend on."""

import random
import sys
from typing import Any

import numpy as np


def pin(seed: int) -> None:
    """Make their next draws a function of `seed`, so that even an unsound environment replays."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def pin_for_episode(seed: int, global_seed: int = 0) -> None:
    pin(seed + global_seed * 1_000_003 + 7919)


def state() -> tuple[object, ...]:
    """Return a value that changes whenever any of them is drawn from."""
    torch = sys.modules.get("torch")
    numpy_state: Any = np.random.get_state()
    torch_state = torch and torch.get_rng_state().numpy().tobytes()
    return random.getstate(), numpy_state[1].tobytes(), numpy_state[2:], torch_state


def streams() -> dict[str, object]:
    """Return, for each, a value that seeding changes and a few draws after a first do not."""
    torch = sys.modules.get("torch")
    numpy_state: Any = np.random.get_state()
    found = {"Python": random.getstate()[1][:-1], "NumPy": numpy_state[1].tobytes()}
    return found | ({"PyTorch": torch.initial_seed()} if torch else {})


def stir() -> None:
    """Draw from each, as a trainer does between steps."""
    random.random()
    np.random.random()
    if torch := sys.modules.get("torch"):
        torch.rand(1)
