"""Finds the secrets among a user's arguments, and keeps them out of all that rlvet writes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote, unquote

from rlvet.core.target import Target

HIDDEN = "***"
# A name that ends with one of these is a secret's.
_SECRET = {"password", "passwd", "passphrase", "secret", "credential", "cred", "apikey", "token"}
_SECRET |= {"authorization", "auth", "cookie", "bearer", "jwt", "pwd"}
_KINDS_OF_KEY = {"api", "access", "secret", "private", "license", "licence", "auth", "client"}
_KINDS_OF_KEY |= {"signing", "encryption", "subscription", "account", "app", "master"}
_KINDS_OF_PASS = {"db", "database", "user", "admin", "proxy", "smtp", "redis", "pg", "mysql"}
_OF_A_TOKENIZER = {"pad", "eos", "bos", "unk", "sep", "cls", "mask", "stop", "start", "end", "per"}
# These also name harmless things, as in obs_key, so they count only if the value looks made up.
_PERHAPS = _SECRET | {"key", "pass", "pw", "pat", "sig", "signature", "webhook"}
_MADE_UP = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{16,}|\S{32,}")
_SNAKE_CASE = re.compile(r"[a-z]{1,16}(?:_(?:[a-z]{1,16}|[a-z0-9]{1,5}))+")
# A password may hold a slash, unless it then reads as a port and a path.
_CREDENTIALS = re.compile(r"(?<=://)([^\s/:@]*)(?::([^\s/]*|(?!\d+/)[^\s@]{1,256}))?@")
_PAIR = re.compile(
    r"""(?<![\w-])([\w-]{1,64})["']?\s?[=:]\s?["']?(?=((?:Bearer |Basic )?[^\s"'&;,]{1,4096}))"""
)
_QUERY = re.compile(r"(?<=[?&])([\w-]{1,64})=([^\s&#'\"]+)")
_KEY_SUFFIXES = (".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keytab", ".env", ".tfvars")
_KEY_FILE = re.compile(
    r"^id_(rsa|dsa|ecdsa|ed25519)|service.?account|secret|kubeconfig", re.IGNORECASE
)
_DEEPEST = 100
_SHORTEST, _PIECE = 4, 8  # A shorter secret is hidden only where it was given.
# Fields that hold names and paths, which must still work if a secret happens to spell one.
_NAMES = {"rule", "family", "target", "directory", "goal", "policy", "reward", "invariants"}
_NAMES |= {"dataset", "action_class", "evidence_file", "replay", "animation", "needs"}
_NAMES |= {"answer"}

Thing = TypeVar("Thing")
_bound_in_code = defaultdict[str, set[str]](set)  # By target.


def names_a_secret(name: str) -> bool:
    *_, before, last = ["", "", *_words(name)]
    if last == "token" and (before in _OF_A_TOKENIZER or name.lower().endswith("tokens")):
        return before in _KINDS_OF_KEY
    if last in ("pass", "pw"):
        return before in _KINDS_OF_PASS
    return last in _SECRET or (last == "key" and before in _KINDS_OF_KEY)


def is_secret_file(path: Path) -> bool:
    is_key = path.suffix.lower() in _KEY_SUFFIXES or bool(_KEY_FILE.search(path.name))
    return is_key or any(
        map(names_a_secret, (path.stem, path.parent.name, re.split("[_.-]", path.stem)[0]))
    )


def secrets_in(name: str, value: Any) -> set[str]:
    """Return each secret in an argument, at any depth."""
    return set(filter(None, _search(name, value, names_a_secret(name), _DEEPEST, set())))


def note_secrets(target: Target, secrets: Iterable[str]) -> None:
    """Add those that only a worker can see, as it alone imports the target."""
    _bound_in_code[target.source.text].update(secrets)


def without_credentials(text: str) -> str:
    """Hide the credentials of any URL in it."""
    if "://" not in text:
        return text
    text = _CREDENTIALS.sub(lambda url: f"{url[1]}:{HIDDEN}@" if url[2] else f"{HIDDEN}@", text)
    return _QUERY.sub(lambda one: f"{one[1]}={HIDDEN}" if _is_secret_query(one) else one[0], text)


@dataclass(frozen=True)
class Secrets:
    values: frozenset[str]

    @classmethod
    def of(cls, target: Target) -> Self:
        named = (*target.kwargs.items(), *target.reset_kwargs.items(), ("", target.source.text))
        found = (secret for pair in named for secret in secrets_in(*pair))
        return cls(target.source.secrets.union(found, _bound_in_code[target.source.text]))

    def hide(self, text: str) -> str:
        """Pieces are hidden too, since a long value is often shown with its middle cut out."""
        spans = []
        for secret in self.values:
            escaped = (repr(secret)[1:-1], json.dumps(secret)[1:-1])
            for form in {secret, quote(secret, safe=""), unquote(secret), *escaped}:
                if len(form) >= _PIECE:
                    pieces = {form[n : n + _PIECE] for n in range(len(form) - _PIECE + 1)}
                    starts = (n for n in range(len(text)) if text[n : n + _PIECE] in pieces)
                    spans += [(start, start + _PIECE) for start in starts]
                    spans += [m.span() for m in re.finditer(_cut_ends(form), text)]
                elif len(form) >= _SHORTEST:
                    spans += [
                        m.span() for m in re.finditer(rf"(?<!\w){re.escape(form)}(?!\w)", text)
                    ]
        parts, end = [], -1
        for start, stop in sorted(spans):
            if start > end:
                parts += [text[max(end, 0) : start], HIDDEN]
            end = max(end, stop)
        return "".join(parts) + text[max(end, 0) :]

    def hide_in(self, thing: Thing) -> Thing:
        """Return a report, or any part of one, with its text made safe to keep."""
        return self._hidden(thing, is_name=False, is_played=False)

    def _hidden(self, thing: Any, is_name: bool, is_played: bool) -> Any:
        if isinstance(thing, str) and not isinstance(thing, Enum):
            # What is played must stay as it was: a URL there came from the environment.
            text = thing if is_played else without_credentials(thing)
            return text if is_name else self.hide(text)
        if isinstance(thing, dict):
            return {key: self._hidden(item, is_name, is_played) for key, item in thing.items()}
        if type(thing) in (tuple, list):
            return type(thing)(self._hidden(item, is_name, is_played) for item in thing)
        if is_dataclass(thing) and not isinstance(thing, type):
            parts = {
                one.name: self._hidden(
                    getattr(thing, one.name),
                    one.name in _NAMES and not is_played,
                    one.name in ("actions", "rows"),
                )
                for one in fields(thing)
            }
            return replace(thing, **parts)
        return thing


def _cut_ends(secret: str) -> str:
    """Return a pattern for what is left of it, when less than a piece, where a text was cut."""
    lengths = range(_PIECE - 1, _SHORTEST - 1, -1)
    heads = (rf"{re.escape(secret[:n])}(?=\.\.\.|…)" for n in lengths)
    tails = (rf"(?:(?<=\.\.\.)|(?<=…)|\A){re.escape(secret[-n:])}" for n in lengths)
    return "|".join((*heads, *tails))


def _search(name: str, value: Any, is_secret: bool, depth: int, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode(errors="replace")
        yield from [text] if is_secret or _looks_secret(name, text) else _in_text(text)
    elif isinstance(value, int) and not isinstance(value, bool):
        yield from [str(value)] if is_secret else []
    elif depth and id(value) not in seen:
        seen.add(id(value))
        for key, item in _parts(name, value):
            yield from _search(key, item, is_secret or names_a_secret(key), depth - 1, seen)


def _parts(name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(str(key), item) for key, item in value.items()]
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return list(value._asdict().items())
    if isinstance(value, partial):
        return [*((name, item) for item in value.args), *value.keywords.items()]
    if isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[0], str):
        return [(name, value[0]), (name, value[1]), (value[0], value[1])]  # Such as a header.
    if isinstance(value, list | tuple | set | frozenset):
        return [(name, item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return [(one.name, getattr(value, one.name, None)) for one in fields(value)]
    is_plain_object = not callable(value) and type(value).__name__ != "module"
    return list(getattr(value, "__dict__", {}).items()) if is_plain_object else []


def _in_text(text: str) -> Iterator[str]:
    """Text may be a URL, a header, a connection string or JSON."""
    yield from (url[2] or url[1] for url in _CREDENTIALS.finditer(text))
    yield from (one[2] for one in _QUERY.finditer(text) if _is_secret_query(one))
    for name, value in _PAIR.findall(text):
        if (names_a_secret(name) or _looks_secret(name, value)) and not value.startswith("//"):
            yield value


def _is_secret_query(pair: re.Match[str]) -> bool:
    return names_a_secret(pair[1]) or pair[1].lower() == "key" or _looks_secret(pair[1], pair[2])


def _looks_secret(name: str, value: str) -> bool:
    words = _words(name)
    is_place = bool({"file", "path", "dir", "env", "name"} & set(words[-1:]))
    is_random = _MADE_UP.fullmatch(value) and not _SNAKE_CASE.fullmatch(value)
    return bool(_PERHAPS.intersection(words) and not is_place and is_random)


def _words(name: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    words = [word.lower() for word in words]
    return [word[:-1] if word[:-1] in _PERHAPS and word[-1] == "s" else word for word in words]
