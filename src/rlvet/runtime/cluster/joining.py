"""Joins a running Ray cluster. It never starts one."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, redirect_stdout
from time import monotonic
from urllib.parse import urlsplit

from rlvet.core.errors import UsageError, describe_error

_SECONDS_TO_CONNECT, _SECONDS_TO_JOIN = 10, 18  # Ray itself would try for many minutes.
_FORMS = "the HOST:PORT that `ray start --head` prints, ray://HOST:PORT or auto"


@contextmanager
def joined(address: str) -> Iterator[None]:
    """A connection that this process already has is used as it is, and left open."""
    deadline, address = monotonic() + _SECONDS_TO_JOIN, _reachable(address.strip())
    try:
        import ray
    except ModuleNotFoundError:
        raise UsageError('--ray needs Ray: pip install "/path/to/rlvet[ray]"') from None
    if ray.is_initialized():
        yield
        return
    outcome = Future[object]()

    def join() -> None:
        try:
            outcome.set_result(ray.init(address, logging_level=logging.ERROR, log_to_driver=False))
        except Exception as error:
            outcome.set_exception(error)

    # In another thread it can be given up on, and it leaves our signal handlers alone.
    threading.Thread(target=join, daemon=True).start()
    if wait([outcome], max(5.0, deadline - monotonic())).not_done:
        raise UsageError(f"No Ray cluster answered at {address}. --ray takes {_FORMS}.")
    if error := outcome.exception():
        raise UsageError(f"Could not join the Ray cluster at {address}: {describe_error(error)}")
    with redirect_stdout(sys.stderr):  # Ray prints there on losing a worker, and so may `--json`.
        try:
            yield
        finally:
            ray.shutdown()


def _reachable(address: str) -> str:
    """Return the address as Ray wants it. Given "local" or nothing, Ray would start a cluster."""
    if address.lower() == "auto":
        address = os.environ.get("RAY_ADDRESS") or "auto"
    if address == "auto":
        return address
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port or (10001 if parts.scheme else None)
        if not (host and port) or parts.scheme not in ("", "ray"):
            raise ValueError
        socket.create_connection((host, port), _SECONDS_TO_CONNECT).close()
    except ValueError:
        raise UsageError(f"--ray takes {_FORMS}, not {address!r}.") from None
    except OSError as error:
        cause = error.strerror or "No answer"
        raise UsageError(f"Could not reach a Ray cluster at {address}: {cause}.") from None
    return f"ray://{parts.netloc}" if parts.scheme else parts.netloc
