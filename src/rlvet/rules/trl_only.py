"""For the rules about what TRL itself demands of a class."""

from rlvet.adapters.tools.conversation import is_content
from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.core.wording import show, type_name
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import NotApplicable


def trl_adapter(context: RuleContext) -> TrlAdapter:
    if not isinstance(context.adapter, TrlAdapter):
        raise NotApplicable("It applies to classes for TRL's environment_factory.")
    return context.adapter


def opening_problem(adapter: TrlAdapter) -> str | None:
    """Return why TRL would stop on what the last reset returned."""
    if adapter.was_async:
        return "reset() is async, and TRL does not wait for it."
    if isinstance(opening := adapter.opening, str | None) or is_content(opening):
        return None
    return f"reset() returned {type_name(opening)}, {show(opening)}, not text."
