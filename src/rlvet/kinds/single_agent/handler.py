"""Recognises and plays a Gymnasium environment, alone or as a vector of one."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import gymnasium
from gymnasium import Space

from rlvet.adapters.base import Adapter
from rlvet.adapters.factory import BareEnv
from rlvet.adapters.gymnasium_env import GymnasiumAdapter
from rlvet.adapters.vector_env import VectorAdapter
from rlvet.core.errors import UsageError
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.kinds.handler import KindHandler
from rlvet.kinds.single_agent.fast_path_check import check_for_fast_path
from rlvet.kinds.single_agent.info_goal import InfoKeys
from rlvet.rollout.action_sampler import ActionSampler, SpaceSampler
from rlvet.rollout.actions import to_plain
from rlvet.rollout.context import RuleContext
from rlvet.rollout.sampling import no_op
from rlvet.rollout.session import Session
from rlvet.rollout.user_policy import UserPolicy


class SingleAgentHandler(KindHandler):
    goal_source = InfoKeys
    cuts_episodes_short = True
    can_be_rendered = True

    def adapter_for(self, bare: BareEnv, target: Target) -> Adapter | None:
        env = bare.env
        if isinstance(env, gymnasium.vector.VectorEnv):
            return VectorAdapter(env, target.reset_kwargs).prepared(target.reward_weights)
        if hasattr(env, "num_envs") and hasattr(env, "step_wait"):
            raise UsageError(
                f"{target.source.text} is a vector of {env.num_envs} in Stable-Baselines3's form. "
                "Name the single environment or the factory that you give to the VecEnv."
            )
        if not all(callable(getattr(env, method, None)) for method in ("reset", "step")):
            return None
        env = _with_numpy_arrays(env)
        adapter = GymnasiumAdapter(env, target.reset_kwargs, bare.convention, bare.time_limit)
        return adapter.prepared(target.reward_weights)

    def sampler(
        self, session: Callable[[], Session], seed: int, avoided: Collection[Any]
    ) -> ActionSampler:
        return SpaceSampler(session().adapter.action_space, seed, avoided)

    def no_op_action(self, space: Space) -> Any:
        return to_plain(space, no_op(space))

    def policy_action(self, policy: UserPolicy, context: RuleContext, observation: Any) -> Any:
        return policy.as_member(policy.ask(observation), context.action_space)

    def measure(self, context: RuleContext, limits: Limits) -> None:
        check_for_fast_path(context, limits)


def _with_numpy_arrays(env: Any) -> Any:
    metadata = getattr(env, "metadata", None)
    if isinstance(metadata, dict) and metadata.get("jax"):
        return gymnasium.wrappers.JaxToNumpy(env)
    if isinstance(metadata, dict) and metadata.get("torch"):
        return gymnasium.wrappers.ArrayConversion(env, sys.modules["torch"], sys.modules["numpy"])
    return env


HANDLER = SingleAgentHandler()
