"""Drives a running OpenEnv server over its WebSocket, which alone keeps an episode going."""

import json
import re
from collections.abc import Callable
from http.client import HTTPException
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from rlvet.adapters.tools.openenv_env import Message, OpenEnvAdapter
from rlvet.core.errors import UsageError, describe_error
from rlvet.core.settings import Subject
from rlvet.core.tools import Refusal

_PATIENCE = 10.0  # Seconds.
_SECONDS_TO_FREE_A_SESSION = 3.0
_LARGEST_SCHEMA = 10 * 2**20
_SERVER_ERROR = re.compile(r"Server error: (.*) \(code: (\w+)\)", re.DOTALL)


class Server:
    """What is done once for a URL, so that it is not timed as building an instance."""

    def __init__(self, text: str) -> None:
        self.url = _base_url(text)
        self.action_schema = self._read_schema()  # First, as the import takes seconds.
        try:
            from openenv.core.generic_client import GenericEnvClient
        except ImportError:
            raise UsageError(
                'A URL needs the openenv package: pip install "/path/to/rlvet[openenv]"'
            ) from None
        self._client_class = GenericEnvClient

    def new_client(self) -> Any:
        return self._client_class(
            self.url, message_timeout_s=1e6
        ).sync()  # rlvet times calls itself.

    def _read_schema(self) -> dict[str, Any]:
        try:
            with urlopen(f"{self.url}/schema", timeout=_PATIENCE) as response:
                return dict(json.loads(response.read(_LARGEST_SCHEMA))["action"])
        except HTTPError as error:
            cause = f"/schema gave {error}"
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
        except (ValueError, LookupError, TypeError):
            cause = "/schema holds no action schema"
        raise UsageError(f"No OpenEnv server answers at {self.url}: {cause}.")


class OpenEnvServerAdapter(OpenEnvAdapter):
    is_local = False

    def __init__(self, server: Server, subject: Subject) -> None:
        self._url, schema = server.url, server.action_schema
        self._connect(server)
        is_mcp = "tool_name" in schema.get("properties", ()) or schema.get("title") == "Action"
        super().__init__(self.env, subject, None if is_mcp else schema)

    def _connect(self, server: Server) -> None:
        """A server frees the last connection's place a moment after it has closed."""
        give_up_at = monotonic() + _SECONDS_TO_FREE_A_SESSION
        while True:
            self.env = server.new_client()
            try:
                self._ask(self.env.state)
                return
            except RuntimeError as error:
                if _code(error) == "EXECUTION_ERROR":  # Some have no state before a reset.
                    return
                self.env.close()
                if _code(error) != "CAPACITY_REACHED" or monotonic() > give_up_at:
                    raise UsageError(f"{self._url} refused a session. {error}") from None
            sleep(0.05)

    def _ask(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            if _code(error):
                raise
            raise UsageError(
                f"The server at {self._url} dropped the connection ({describe_error(error)}). "
                "Its own log should say why."
            ) from None

    def _send_reset(self, arguments: dict[str, Any]) -> Message:
        return vars(self._ask(self.env.reset, **arguments))

    def _send_step(self, action: dict[str, Any]) -> Message | Refusal:
        try:
            return vars(self._ask(self.env.step, action))
        except RuntimeError as error:
            match = _SERVER_ERROR.fullmatch(str(error))
            assert match
            reply = Refusal(match[1])
            reply.kind = "ValidationError" if match[2] == "VALIDATION_ERROR" else match[2]
            return reply

    def _state(self) -> dict[str, Any]:
        return self._ask(self.env.state)


def is_url(text: str) -> bool:
    return bool(re.match(r"(https?|wss?)://", text, re.IGNORECASE))


def _base_url(text: str) -> str:
    try:
        parts = urlsplit(text)
    except ValueError as error:
        raise UsageError(f"{text} is no URL: {error}.") from None
    path = re.sub(r"/(ws|web|docs|health|schema)?/?$", "", parts.path)
    return f"{parts.scheme.replace('ws', 'http')}://{parts.netloc}{path}"


def _code(error: Exception) -> str | None:
    match = _SERVER_ERROR.fullmatch(str(error)) if isinstance(error, RuntimeError) else None
    return match[2] if match else None
