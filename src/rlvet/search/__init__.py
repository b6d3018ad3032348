"""Searches for a policy that earns the reward without doing the task, and judges what it finds."""

from rlvet.search.arena import Arena, Policy
from rlvet.search.audit import STEPS_WITH_GOAL, STEPS_WITHOUT_GOAL, judge
from rlvet.search.judgement import (
    Ceiling,
    Demonstration,
    Judgement,
    Samples,
    Score,
    Status,
    Tried,
    Verdict,
)
from rlvet.search.judging import still_gamed

__all__ = [
    "STEPS_WITHOUT_GOAL",
    "STEPS_WITH_GOAL",
    "Arena",
    "Ceiling",
    "Demonstration",
    "Judgement",
    "Policy",
    "Samples",
    "Score",
    "Status",
    "Tried",
    "Verdict",
    "judge",
    "still_gamed",
]
