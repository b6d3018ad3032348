"""Runs `async` tools and rewards where TRL does: on one event loop, in a thread of its own."""

import asyncio
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any


def is_async(function: Any) -> bool:
    """TRL goes by the function, so it does not wait for a coroutine that a plain one returns."""
    while isinstance(function, functools.partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def waiting(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function, or one that waits for its result if it is `async`."""
    if not is_async(function):
        return function

    @functools.wraps(function)
    def wait(*positional: Any, **named: Any) -> Any:
        return awaited(function(*positional, **named))

    return wait


def awaited(coroutine: Any) -> Any:
    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await coroutine, None
        except BaseException as error:  # SystemExit would stop the loop, and leave us waiting.
            return None, error

    result, error = asyncio.run_coroutine_threadsafe(outcome(), _loop()).result()
    if error is not None:
        raise error
    return result


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async calls", daemon=True).start()
    return loop
