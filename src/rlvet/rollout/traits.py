"""What has been learned about an environment so far, which every later task is told."""

from dataclasses import dataclass, field
from typing import Any

from rlvet.adapters.base import Dialect
from rlvet.core.kinds import Kind
from rlvet.core.settings import Reference


@dataclass(slots=True)
class Traits:
    kind: Kind = Kind.SINGLE_AGENT
    dialect: Dialect = field(default_factory=Dialect)
    time_limit: int | None = None
    nondeterministic: bool = False
    calmest_action: Any = None  # In its JSON form.

    start_seconds: float = 0.0  # Imports and the first instance.
    build_seconds: float = 0.0
    step_seconds: float = 0.0  # With its share of a reset.
    slow_resets: bool = False
    step_bytes: int = 0  # What a whole record of one step weighs.

    # Its results are small and never overwritten, and it has no mask and no global randomness.
    is_plain: bool = False
    playable: bool = True  # Some step has succeeded.
    rebuilds: bool = False  # Closing an instance and building another works, in good time.
    repeatable: bool = True

    score_can_be_peeked: bool = False  # Reading it mid-episode is quick, and changes nothing.

    goal: Reference | None = None  # The user's, or the one that the environment offers.
    goal_works_at_the_end: bool = False  # So if it raises earlier, that only means "not yet".

    # How to keep clear of a fault that kills the worker, so that other rules can still run.
    longest_episode: int | None = None
    avoided_actions: tuple[Any, ...] = ()
    most_steps: int | None = None
