"""The questions that the rest of rlvet puts to a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any

from gymnasium import Space

from rlvet.adapters.base import Adapter
from rlvet.adapters.factory import Recogniser
from rlvet.core.episode import Episode, Fault
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.kinds.goal_source import GoalSource
from rlvet.kinds.step_format import StepFormat
from rlvet.rollout.action_sampler import ActionSampler
from rlvet.rollout.batch import Batch
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import Difference, step_difference
from rlvet.rollout.session import Session
from rlvet.rollout.user_policy import UserPolicy

# Returns why the summed reward is nobody's aim, or None if the agents share it.
CooperationTest = Callable[[RuleContext], str | None]


class KindHandler(Recogniser, ABC):
    """Recognises, plays and describes the targets of one kind. It keeps no state.

    What differs between the frameworks of one kind is for their adapters to say.
    """

    session_class: type[Session] = Session
    batch_class: type[Batch] = Batch
    step_format = StepFormat()
    goal_source: type[GoalSource]
    step_overhead_bytes = 400  # A step's record, less its observation and action.

    cuts_episodes_short: bool  # Play may stop before the end, so ends must be sought on purpose.
    can_be_rendered: bool
    cooperation_test: CooperationTest | None = None  # Training and the search wait on it.

    @abstractmethod
    def sampler(
        self, session: Callable[[], Session], seed: int, avoided: Collection[Any]
    ) -> ActionSampler:
        """Return the source of random actions for whichever instance `session` gives."""

    @abstractmethod
    def no_op_action(self, space: Space) -> Any:
        """Return the JSON form of the action that shrinking works towards."""

    @abstractmethod
    def policy_action(self, policy: UserPolicy, context: RuleContext, observation: Any) -> Any:
        """Ask the user's policy for an action. Raises UsageError if its answer is none."""

    @abstractmethod
    def measure(self, context: RuleContext, limits: Limits) -> None:
        """End the inspection of a playable target, by adding this kind's part to its traits."""

    def advice_on_failed_reset(self, target: Target, fault: Fault) -> str | None:
        """No reset has worked. Return a message if the user's options are the likely cause."""
        return None

    def model_spaces(self, adapter: Adapter) -> tuple[Space, Space]:
        """Return the observation and action space that a saved model must have."""
        return adapter.observation_space, adapter.action_space

    def step_difference(self, first: Episode, second: Episode, step: int) -> Difference | None:
        return step_difference(first, second, step)

    def observation_rows(self, space: Space, episodes: list[Episode]) -> tuple[Space, list[Any]]:
        """Return the observations to take statistics of, and the space that they are in."""
        return space, [seen for episode in episodes for seen in episode.observations]
