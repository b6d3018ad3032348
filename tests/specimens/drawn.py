"""Environments that render, well or badly, for the report's animations."""

import os
import time

import numpy as np

from specimens.gameable import Courier


class Filmed(Courier):
    """Draws the courier as a red block, eight pixels a street."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}

    def __init__(self, render_mode=None, camera="works", **options):
        super().__init__(**options)
        self.render_mode, self.camera = render_mode, camera

    def render(self):
        if self.camera == "aborts":
            os.abort()
        if self.camera == "hangs":
            time.sleep(600)
        if self.camera == "raises":
            raise RuntimeError("no film")
        if self.camera == "wrong type":
            return {"frame": None}
        frame = np.full((16, 8 * (self.streets + 1), 3), 255, np.uint8)
        frame[:, 8 * self.street : 8 * self.street + 8] = (255, 0, 0)
        return frame


class Typed(Courier):
    metadata = {"render_modes": ["ansi"]}

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return f"<{'.' * self.street}\x1b[41m@\x1b[0m{'.' * (self.streets - self.street)}>"


class Counter:
    """A tool environment that pays for asking, whatever is asked."""

    def reset(self, **kwargs) -> str:
        self.reward = self.served = 0.0
        return "<b>Next, please.</b>"

    def order(self, dish: str) -> str:
        """Order a dish.

        Args:
            dish: What to eat.
        """
        self.reward += 1
        if dish != "soup":
            raise ValueError("Only soup.")
        self.served = 1.0
        return "Enjoy. " * 1000
