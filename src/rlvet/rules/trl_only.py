"""For the rules about what TRL itself demands of a class."""

from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import NotApplicable


def trl_adapter(lab: Lab) -> TrlAdapter:
    if not isinstance(lab.adapter, TrlAdapter):
        raise NotApplicable("It applies to classes for TRL's environment_factory.")
    return lab.adapter
