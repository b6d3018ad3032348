"""Writes values and quantities for messages."""

import reprlib
from collections.abc import Iterable
from typing import Any


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxlist, self.maxtuple, self.maxdict = 3, 8, 8, 6
        self.maxstring = self.maxother = 80

    def repr1(self, value: Any, level: int) -> str:
        if isinstance(value, float):
            return repr(float(f"{value:.7g}"))
        if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
            if value.size > 64:
                return f"<{value.dtype} array of shape {value.shape}>"
            return self.repr1(value.tolist(), level)
        return super().repr1(value, level)


def show(value: Any) -> str:
    """Return a short, readable form of anything an environment may return."""
    return _Brief().repr(value)


def quoted(text: str, longest: int = 120) -> str:
    """Return text on one line, without its middle if it is long. Backslashes stay as they are."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-(longest // 2) :]}"
    return "'" + text.replace("\n", "⏎") + "'"


def type_name(value: Any) -> str:
    """Return "a list", "an int" or "None"."""
    if value is None:
        return "None"
    name = "array" if type(value).__name__ == "ndarray" else type(value).__name__
    return f"{'an' if name[0].lower() in 'aeio' else 'a'} {name}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """Return "a, b and c"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def size(number_of_bytes: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if number_of_bytes >= scale:
            return f"{number_of_bytes / scale:,.1f} {unit}"
    return f"{number_of_bytes:.0f} bytes"


def call_name(step: int) -> str:
    """Return the call that produced entry `step` of an episode."""
    return "step()" if step else "reset()"


def moment(step: int) -> str:
    return f"at step {step}" if step else "at reset"


def figure(value: float) -> str:
    """Return a measurement to about three figures, without an exponent where that reads well."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"
