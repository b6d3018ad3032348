"""Reads what went wrong from an OpenEnv error, which reaches a client as text alone."""

import re

from rlvet.core.tools import Refusal

# Python's own wording for errors that no author raises on purpose.
_SLIPS = {
    "NameError": r"name '\w+' is not defined",
    "UnboundLocalError": r"cannot access (local|free) variable|referenced before assignment",
    "AttributeError": r"(object( '\w+')?|module '[\w.]+') has no attribute '",
    "ZeroDivisionError": r"(^|: )((integer|float|floor|division or) )*(division|modulo) by zero$",
    "RecursionError": r"maximum recursion depth exceeded",
    "ModuleNotFoundError": r"No module named '",
    "ImportError": r"cannot import name '",
    "IndexError": r"(list|tuple|string) (assignment )?index out of range|pop from empty list",
    "TypeError": r"unsupported operand type|object is not (subscriptable|iterable|callable)",
}


def refusal_in(text: str, kind: str) -> Refusal:
    """`kind` is for a text that may be the author's own way of saying no."""
    reply = Refusal(text)
    slip = next((name for name, wording in _SLIPS.items() if re.search(wording, text)), None)
    reply.kind, reply.deliberate = slip or kind, slip is None
    return reply


def session_ended(reason: str) -> ConnectionError:
    """The server closes the connection in answer to a message, so the episode cannot go on."""
    hint = (
        " A validator raised an exception that the server cannot write as JSON. Raise "
        "pydantic_core.PydanticCustomError there, or check the value in step()."
        if re.search(r"Unable to serialize unknown type: <class '[\w.]*Error'>", reason)
        else ""
    )
    return ConnectionError(f"the server ends the session ({reason}).{hint}")


def unsendable(call: str, reason: str) -> str:
    return (
        f"{call} returned an observation that the server cannot write as JSON ({reason}). Put "
        "only plain values in its fields, such as array.tolist()."
    )
