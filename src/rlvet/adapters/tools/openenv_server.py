"""Drives a running OpenEnv server over its WebSocket, which alone keeps an episode going."""

import base64
import json
import re
from contextlib import suppress
from http.client import HTTPException
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from rlvet.adapters.base import MalformedReturn, ServerBusy
from rlvet.adapters.tools.openenv_env import Message, OpenEnvAdapter
from rlvet.adapters.tools.openenv_errors import refusal_in, session_ended, unsendable
from rlvet.core.errors import UsageError, describe_error
from rlvet.core.target import Target
from rlvet.core.tools import Refusal

_PATIENCE = 10.0  # Seconds.
_SECONDS_TO_FREE_A_SESSION = 3.0
_LARGEST_SCHEMA = 10 * 2**20
_SERVER_ERROR = re.compile(r"Server error: (.*) \(code: (\w+)\)", re.DOTALL)


class Server:
    """What is done once for a URL, so that it is not timed as building an instance."""

    def __init__(self, text: str) -> None:
        self.url, self._query, self._headers = _split(text)  # `url` holds no credentials.
        self.action_schema = self._read_schema()  # First, as the import takes seconds.
        try:
            from openenv.core.generic_client import GenericEnvClient
        except ImportError:
            raise UsageError(
                'A URL needs the openenv package: pip install "/path/to/rlvet[openenv]"'
            ) from None
        self._client_class = GenericEnvClient

    def open_session(self) -> Any:
        """A server frees the last connection's place a moment after it has closed."""
        give_up_at = monotonic() + _SECONDS_TO_FREE_A_SESSION
        while True:
            client = self._new_client()
            try:
                client.state()
                return client
            except Exception as error:
                code, reason = _reply_in(error)
            if code == "EXECUTION_ERROR":  # Some have no state before a reset.
                return client
            client.close()
            if code is None:
                raise UsageError(
                    f"The server at {self.url} dropped the connection ({reason}). "
                    "Its own log should say why."
                )
            if code != "CAPACITY_REACHED":
                raise UsageError(f"{self.url} refused a session. {reason}")
            if monotonic() > give_up_at:
                raise ServerBusy(f"{self.url} has no free session. {reason}")
            sleep(0.05)

    def _new_client(self) -> Any:
        # rlvet times calls itself.
        client = self._client_class(self.url, message_timeout_s=1e6, headers=self._headers or None)
        client._ws_url += self._query  # It has no option for one.
        return client.sync()

    def _read_schema(self) -> dict[str, Any]:
        request = Request(f"{self.url}/schema{self._query}")
        for name, value in self._headers.items():
            request.add_unredirected_header(name, value)
        try:
            with urlopen(request, timeout=_PATIENCE) as response:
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

    def __init__(self, server: Server, target: Target) -> None:
        if target.tools.action_class:
            raise UsageError("A server publishes its own action, so it has no --action-class.")
        self._server = server
        super().__init__(server.open_session(), target, server.action_schema)

    def _ask(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Raises the client's RuntimeError for an error that leaves the session open."""
        try:
            return getattr(self.env, method)(*arguments, **keywords)
        except TypeError as error:  # Such as a dataset's value that JSON has no form for.
            raise UsageError(f"Cannot send {method}() its arguments: {error}.") from None
        except Exception as error:
            code, reason = _reply_in(error)
            if code == "EXECUTION_ERROR" and "Unable to serialize" in reason and method != "state":
                raise MalformedReturn(unsendable(f"{method}()", reason)) from None
            if code not in (None, "SESSION_ERROR"):
                raise
        with suppress(Exception):
            self.env.close()
        self.env = self._server.open_session()  # For the next episode, if the server is still up.
        raise session_ended(reason)

    def _send_reset(self, arguments: dict[str, Any]) -> Message:
        return vars(self._ask("reset", **arguments))

    def _send_step(self, action: dict[str, Any]) -> Message | Refusal:
        try:
            return vars(self._ask("step", action))
        except RuntimeError as error:
            code, reason = _reply_in(error)
            return refusal_in(
                reason, "ValidationError" if code == "VALIDATION_ERROR" else f"{code}"
            )

    def _state(self) -> dict[str, Any]:
        return self._ask("state")


def is_url(text: str) -> bool:
    return bool(re.match(r"(https?|wss?)://", text, re.IGNORECASE))


def _split(text: str) -> tuple[str, str, dict[str, str]]:
    """Return the server's root, the query to put after each path, and the headers to send."""
    try:
        parts = urlsplit(text)
    except ValueError as error:
        raise UsageError(f"{text} is no URL: {error}.") from None
    path = re.sub(r"/(ws|web|docs|health|schema)?/?$", "", parts.path)
    root = f"{parts.scheme.replace('ws', 'http')}://{parts.netloc.rpartition('@')[2]}{path}"
    headers = {}
    if parts.username is not None:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    return root, f"?{parts.query}" if parts.query else "", headers


def _reply_in(error: Exception) -> tuple[str | None, str]:
    """Return the code and text of the server's error. There is no code if it sent none."""
    match = _SERVER_ERROR.fullmatch(str(error)) if isinstance(error, RuntimeError) else None
    return (match[2], match[1]) if match else (None, describe_error(error))
