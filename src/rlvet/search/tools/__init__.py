"""Searches a tool environment for a small program that earns the reward without doing the task."""

from rlvet.search.tools.audit import STEPS, judge

__all__ = ["STEPS", "judge"]
