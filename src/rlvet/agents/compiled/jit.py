"""Compiles functions with Numba, and caches the result wherever that is possible."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    # Full fast-math would assume away the NaNs and infinities that kernels have to catch.
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "error_model": "numpy",
    # Kernels never allocate. Without reference counts, passing an array costs half as much.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_SOURCE_DIGEST = _source_digest()


def helper(function: Function) -> Function:
    """Let kernels call `function`. Called from Python, it runs uncompiled."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(signature: str) -> Callable[[Function], Function]:
    """Compile a function for calls from Python, with exactly the types in `signature`.

    The result skips Numba's dispatch, which costs more than a small network does. So nothing
    checks an array's dtype, rank or layout: never pass one straight from user code.
    """

    def compile_now(function: Function) -> Function:
        # Numba notices edits to a kernel's own file only, not to the helpers compiled into it.
        function.__qualname__ += f"_{_SOURCE_DIGEST}"
        try:
            dispatcher = numba.njit(signature, cache=True, **_OPTIONS)(function)
        except Exception:
            # No folder is writable, or the cache is damaged. A fault in the code raises again.
            dispatcher = numba.njit(signature, **_OPTIONS)(function)
        _DISPATCHERS.append(dispatcher)
        return cast(Function, dispatcher.get_overload(dispatcher.signatures[0]))

    return compile_now


# A dispatcher owns its machine code, so it has to outlive the entry point taken from it.
_DISPATCHERS: list[Any] = []
