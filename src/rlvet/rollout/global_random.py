"""The process-wide random generators, which a sound environment does not depend on."""

import random
import sys

import numpy as np


def pin(seed: int) -> None:
    """Make their next draws a function of `seed`, so that even an unsound environment replays."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def stir() -> None:
    """Draw from each, as a trainer does between steps."""
    random.random()
    np.random.random()
    if torch := sys.modules.get("torch"):
        torch.rand(1)
