"""Remembers which evidence this user's own audits saved, where no evidence file can claim to."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def remember(text: str) -> bool:
    """Take the text of an evidence file. Return False if there is nowhere to keep the record."""
    try:
        record = _record_of(json.loads(text))
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.touch()
    except OSError:
        return False
    return True


def was_audited_here(document: dict[str, Any]) -> bool:
    return os.path.exists(_record_of(document))  # noqa: PTH110


def _record_of(document: dict[str, Any]) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
    return Path(state, "rlvet", "audited", digest)
