"""Notices when a reward reaches outside its process, or has Python run a completion."""

import re
import shutil
import sys
from types import CodeType
from typing import Any

_NETWORK_ERRORS = re.compile(r"Connect|gaierror|URLError|HTTP.*Error|APIError|APIStatus|RateLimit")
_LACKS_A_KEY = re.compile(r"api[ _-]?key|credentials", re.IGNORECASE)


class Watch:
    """Listens to Python's audit events, which cannot be undone, so a worker makes only one."""

    def __init__(self) -> None:
        self.reset()
        sys.addaudithook(self._hear)

    def reset(self) -> None:
        self.server: str | None = None
        self.missing_program: str | None = None
        self.ran_code = False

    def why_unavailable(self, error: BaseException) -> str | None:
        """Return what is lacking here, if that and not the completion is why a call raised."""
        if self.missing_program:
            return f"it runs {self.missing_program}, which is not installed"
        seen: BaseException | None = error
        for _ in range(10):
            if seen is None:
                break
            if any(_NETWORK_ERRORS.search(base.__name__) for base in type(seen).__mro__):
                return f"it got no answer from {self.server or 'a server'}"
            if self.server and isinstance(seen, OSError):
                return f"it got no answer from {self.server}"
            if isinstance(seen, ImportError) or _LACKS_A_KEY.search(str(seen)):
                return f"it raised {type(seen).__name__}: {str(seen).rstrip('.')}"
            seen = seen.__cause__ or seen.__context__
        return None

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            code = arguments[0]
            if (
                isinstance(code, CodeType)
                and "rlvet" in code.co_consts
                and "count" in code.co_names
            ):
                self.ran_code = True
        elif event == "socket.getaddrinfo":
            self.server = self.server or f"{arguments[0]}:{arguments[1]}"
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            self.server = self.server or f"{arguments[1][0]}:{arguments[1][1]}"
        elif event == "subprocess.Popen" and not shutil.which(arguments[0]):
            self.missing_program = str(arguments[0])
