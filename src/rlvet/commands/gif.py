"""Turns an environment's frames into a GIF, for the HTML report or for `rlvet replay --gif`."""

import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rlvet.core.errors import UsageError
from rlvet.core.wording import show

if TYPE_CHECKING:
    from PIL.Image import Image

_SHORTEST, _LONGEST, _HOLD = 3000, 10_000, 1500  # Milliseconds.
_BAR, _BAR_COLOUR, _TRACK_COLOUR = 4, (110, 118, 129), (216, 222, 228)


def _picture(frame: Any, widest: int) -> "Image":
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
        self._kept: list[Image] = []
        self._ending: list[Image] = []  # The last frame, if it fell between two that are kept.
        self._offered = 0

    def offer(self, draw: Callable[[], Any]) -> None:
        if self._offered % self._every == 0:
            self._kept.append(_picture(draw(), self._widest))
        self._ending = []
        self._offered += 1

    def finish(self, draw: Callable[[], Any]) -> None:
        """End on the frame that was last offered, unless more follow."""
        if (self._offered - 1) % self._every:
            self._ending = [_picture(draw(), self._widest)]

    def loop(self, fps: Any, largest: int) -> bytes:
        """Return a GIF of at most `largest` bytes, giving up frames and then pixels to fit."""
        duration = min(_LONGEST, max(_SHORTEST, 1000 * self._span / _rate(fps)))
        frames, slots = self._frames(), -(-self._span // self._every) + 1
        while len(gif := _encode_with_bar(frames, slots, duration)) > largest:
            if len(frames) > 20:
                frames, slots = frames[::-2][::-1], (slots + 1) // 2
            else:
                frames = [frame.reduce(2) for frame in frames]
        return gif

    def as_rendered(self, fps: Any) -> bytes:
        """Return a GIF of any size, with nothing added to its frames."""
        frames = self._frames()
        # Shrunk episodes are short, so slow them down enough to be seen.
        pause = max(1000 / _rate(fps), 20, min(400, _SHORTEST / len(frames)))
        return _encode(frames, [*[pause] * (len(frames) - 1), _HOLD])

    def _frames(self) -> list["Image"]:
        if not self._kept:
            raise UsageError("There is no frame for the GIF: nothing was rendered.")
        return self._kept + self._ending


def _rate(fps: Any) -> float:
    return fps if isinstance(fps, int | float) and fps > 0 else 10


def _encode(frames: Sequence["Image"], durations: Sequence[float]) -> bytes:
    first, *rest = frames
    content, duration = io.BytesIO(), durations if rest else durations[0]
    first.save(content, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return content.getvalue()


def _encode_with_bar(frames: list["Image"], slots: int, duration: float) -> bytes:
    pause = 10 * round(min(500, duration / slots) / 10)  # A GIF counts in hundredths of a second.
    *earlier, last = (_with_bar(frame, n / len(frames)) for n, frame in enumerate(frames, 1))
    hold = _HOLD + pause * (slots - len(frames))
    # The loop starts on the episode's end, so that a printout shows how things turned out.
    durations = [_HOLD // 3, *[pause] * len(earlier), hold - _HOLD // 3]
    return _encode([last, *earlier, last], durations)


def _with_bar(frame: "Image", share: float) -> "Image":
    """Add a strip below that shows how far the episode has got."""
    from PIL import Image

    bottom = frame.height + max(1, _BAR * frame.width // 400)
    framed = Image.new("RGB", (frame.width, bottom), _TRACK_COLOUR)
    framed.paste(frame)
    framed.paste(_BAR_COLOUR, (0, frame.height, round(share * frame.width), bottom))
    return framed.quantize(128, Image.Quantize.FASTOCTREE)
