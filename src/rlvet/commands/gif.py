"""Turns an environment's frames into a small GIF for the HTML report."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from rlvet.core.errors import UsageError
from rlvet.core.wording import show

if TYPE_CHECKING:
    from PIL.Image import Image

_SHORTEST, _LONGEST, _HOLD = 3000, 10_000, 1500  # Milliseconds.
_BAR, _BAR_COLOUR, _TRACK_COLOUR = 4, (110, 118, 129), (216, 222, 228)


def picture(frame: Any, widest: int) -> "Image":
    from PIL import Image

    try:
        image = Image.fromarray(np.asarray(frame)).convert("RGB")
        image.thumbnail((widest, widest))
    except (TypeError, ValueError, IndexError, ZeroDivisionError):
        raise UsageError(f"render() returned {show(frame)}, which is no RGB image.") from None
    return image


class LoopingGif:
    """Draws only the frames that it will keep, as drawing costs far more than a step."""

    def __init__(self, span: int, most_frames: int, widest: int) -> None:
        """GIFs with one `span`, in steps, take equally long to play."""
        self._span, self._every, self._widest = span, -(-span // most_frames), widest
        self._frames: list[Image] = []
        self._offered = 0

    def offer(self, draw: Callable[[], Any]) -> None:
        if self._offered % self._every == 0:
            self._frames.append(picture(draw(), self._widest))
        self._offered += 1

    def finish(self, draw: Callable[[], Any]) -> None:
        if (self._offered - 1) % self._every:
            self._frames.append(picture(draw(), self._widest))

    def loop(self, fps: Any, largest: int) -> bytes:
        """Return a GIF of at most `largest` bytes, giving up frames and then pixels to fit."""
        natural = 1000 * self._span / (fps if isinstance(fps, int | float) and fps > 0 else 10)
        duration = min(_LONGEST, max(_SHORTEST, natural))
        frames, slots = self._frames, -(-self._span // self._every) + 1
        while len(gif := _encode(frames, slots, duration)) > largest:
            if len(frames) > 20:
                frames, slots = frames[::-2][::-1], (slots + 1) // 2
            else:
                frames = [frame.reduce(2) for frame in frames]
        return gif


def _encode(frames: list["Image"], slots: int, duration: float) -> bytes:
    pause = 10 * round(min(500, duration / slots) / 10)  # A GIF counts in hundredths of a second.
    *earlier, last = (_with_bar(frame, n / len(frames)) for n, frame in enumerate(frames, 1))
    hold = _HOLD + pause * (slots - len(frames))
    content = io.BytesIO()
    # The loop starts on the episode's end, so that a printout shows how things turned out.
    durations = [_HOLD // 3, *[pause] * len(earlier), hold - _HOLD // 3]
    last.save(
        content, "GIF", save_all=True, append_images=[*earlier, last], duration=durations, loop=0
    )
    return content.getvalue()


def _with_bar(frame: "Image", share: float) -> "Image":
    """Add a strip below that shows how far the episode has got."""
    from PIL import Image

    bottom = frame.height + max(1, _BAR * frame.width // 400)
    framed = Image.new("RGB", (frame.width, bottom), _TRACK_COLOUR)
    framed.paste(frame)
    framed.paste(_BAR_COLOUR, (0, frame.height, round(share * frame.width), bottom))
    return framed.quantize(128, Image.Quantize.FASTOCTREE)
