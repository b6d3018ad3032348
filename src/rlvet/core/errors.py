"""The one exception that rlvet raises on purpose."""


class UsageError(Exception):
    """rlvet could not run because of what it was given. The message names the cause."""
