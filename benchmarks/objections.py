"""Collects what a framework's own checker objects to."""

import re
import warnings


def objections_of(check, counts=lambda warning: True):
    """Return ("error", text) if the check raises, and ("warning", text) for each that `counts`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            check()
            raised = []
        except Exception as error:
            raised = [("error", f"{type(error).__name__}: {error}")]
    advice = (str(one.message) for one in caught if counts(one))
    return raised + [("warning", re.sub(r"\x1b\[\d+m", "", text)) for text in advice]
