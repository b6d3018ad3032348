"""Keeps users' text as text on a terminal."""

import re
import sys
from typing import TextIO

from rich.console import Console

# Control characters move the cursor or start escapes, and the others reorder what is shown.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Write characters that a terminal would obey as escapes, such as \\x1b."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def open_console(*, stderr: bool = False) -> Console:
    stream: TextIO = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")
    return Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True)
