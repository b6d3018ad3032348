"""Finds continuous actions whose range a new Gaussian policy cannot explore.

Such a policy draws from about -2 to 2, and its actions are then clipped. The rule warns when that
covers under a tenth of an entry's range, or when under a tenth of the draws land inside it.

Why it hurts training: the policy either never tries most of the range, or sits on its limits,
where changing its output changes nothing.

How to fix: declare the actions from -1 to 1 and rescale them inside step(), or use the
RescaleAction wrapper.
"""

from statistics import NormalDist

import numpy as np
from gymnasium import spaces

from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure, listing
from rlvet.rollout.columns import named_leaves
from rlvet.rollout.context import RuleContext
from rlvet.rollout.membership import entry_name
from rlvet.rules.rule import NotApplicable, experiment

_REACH, _TOO_LITTLE = 2.0, 0.1


@experiment("action-scale", Severity.WARNING, steps=0, enough=0)
def check(context: RuleContext) -> Violation | None:
    boxes = [
        (name, space)
        for name, _, space in named_leaves(context.action_space, "action")
        if isinstance(space, spaces.Box) and space.low.dtype.kind == "f"
    ]
    if not boxes:
        raise NotApplicable("The action is not continuous.")
    odd = [
        f"{entry_name(name, place)} runs from {figure(low)} to {figure(high)}"
        for name, box in boxes
        for place in np.ndindex(box.shape)
        if _is_out_of_reach(low := float(box.low[place]), high := float(box.high[place]))
    ]
    return Violation(f"{listing(odd, most=4)}.") if odd else None


def _is_out_of_reach(low: float, high: float) -> bool:
    if not 0 < high - low < 1e30:  # A fixed or unbounded entry has no scale.
        return False
    covered = max(0.0, min(high, _REACH) - max(low, -_REACH)) / (high - low)
    return min(covered, NormalDist().cdf(high) - NormalDist().cdf(low)) < _TOO_LITTLE
