"""What has been learned about an environment so far, which every later task is told."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

from rlvet.adapters.base import CallingConvention
from rlvet.core.kinds import Kind
from rlvet.core.target import ObjectRef

_QUICK_BUILD, _QUICK_START = 0.3, 3.0  # Seconds.


@dataclass(slots=True)
class EnvTraits:
    kind: Kind = Kind.SINGLE_AGENT
    convention: CallingConvention = field(default_factory=CallingConvention)
    time_limit: int | None = None
    declared_limits: dict[str, int] = field(default_factory=dict)  # On length, by their names.
    nondeterministic: bool = False
    agent_count: int = 1
    no_op_action: Any = None  # In its JSON form.

    start_seconds: float = 0.0  # Imports and the first instance.
    build_seconds: float = 0.0
    step_seconds: float = 0.0  # With its share of a reset.
    whole_step_seconds: float = inf  # The same, in episodes that are played to their end.
    seeding_is_slow: bool = False  # A seeded reset costs many steps, and an unseeded one does not.
    slow_resets: bool = False
    step_bytes: int = 0  # What a whole record of one step weighs.

    # Its results are small and never overwritten, and it has no mask and no global randomness.
    is_plain: bool = False
    playable: bool = True  # Some step has succeeded.
    rebuilds: bool = False  # Closing an instance and building another works, in good time.
    slow_to_build: bool = False  # So slow, for --time, that a second build was not tried.
    repeatable: bool = True
    time_to_inspect: float = 0.0  # The --time at which the inspection would have left nothing out.

    episode_length: int | None = None  # Of the longest that was played to its end before the plan.
    truncates: bool = False  # Whether that one was truncated.

    # How to play, so that what rlvet itself does is not taken for a fault.
    finishes_episodes: bool = False  # Play each out before the next reset.
    isolates_episodes: bool = False  # Build a new instance for each seeded reset.

    has_interim_score: bool = False  # Reading it mid-episode is quick, and changes nothing.

    goal: ObjectRef | None = None  # The user's, or the one that the environment offers.
    goal_works_at_the_end: bool = False  # So if it raises earlier, that only means "not yet".

    # How to keep clear of a fault that kills the worker, so that other rules can still run.
    longest_episode: int | None = None
    avoided_actions: tuple[Any, ...] = ()
    most_steps: int | None = None

    @property
    def rebuilds_quickly(self) -> bool:
        return self.rebuilds and self.build_seconds < _QUICK_BUILD

    @property
    def starts_quickly(self) -> bool:
        return self.start_seconds < _QUICK_START
