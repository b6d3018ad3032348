"""What a worker does to protect the user's files."""

from rlvet.core.settings import Subject
from rlvet.protection.scratch import enter_scratch


def expect_tools(subject: Subject) -> None:
    """Call this before any tool is called."""
    enter_scratch()
