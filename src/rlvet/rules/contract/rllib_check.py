"""Finds an RLlib `MultiAgentEnv` that RLlib's env runner refuses before it samples.

The runner puts the environment in a vector, which needs its spaces by agent. Then it checks one
reset and one random step, which ignores action masks. There every id must be in `agents`, every
flag a bool and every reward a number. rlvet runs that same code, with several draws of the actions.

Why it hurts training: building the algorithm fails, on every run or on some.

How to fix: declare observation_spaces and action_spaces as dicts by agent, and return what RLlib's
message asks for. If only the check's own step is at fault, as with a masked action, pass
disable_env_checking=True to config.environment() and give rlvet --ignore rllib-check.
"""

from dataclasses import replace
from typing import Any

import gymnasium

from rlvet.adapters.multi_agent.rllib import RllibAdapter
from rlvet.core.errors import describe_error, user_frames
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.rule import NotApplicable, Passed, Stage, experiment

_DRAWS = 20


class _ShieldedEnv(gymnasium.Wrapper):
    """A vector writes into its environment's metadata, and closes it when it is collected."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.metadata = {}

    def close(self) -> None:
        pass


@experiment(
    "rllib-check",
    Severity.ERROR,
    kinds=ONLY_MULTI_AGENT,
    steps=0,
    enough=0,
    stage=Stage.RISKY,
    watched=False,
)
def check(context: RuleContext) -> Violation | Passed:
    if not isinstance(context.adapter, RllibAdapter):
        raise NotApplicable("It applies to RLlib's MultiAgentEnv.")
    if context.adapter.lacked_keywords:
        raise NotApplicable("env-declaration covers this.")
    if refusal := _vector_refusal(context):
        return refusal
    is_new = context.renew(insist=True)
    for draw in range(_DRAWS):
        if refusal := _check_refusal(context, draw):
            # RLlib checks a new instance, on which `agents` may well be different.
            return refusal if is_new else replace(refusal, severity=Severity.WARNING)
        if not (context.traits.rebuilds and context.has_time_for(builds=2)):
            break
        context.close()
    return Passed(f"RLlib's own check passed with {count(draw + 1, 'draw')} of the actions.")


def _vector_refusal(context: RuleContext) -> Violation | None:
    from ray.rllib.env.vector.sync_vector_multi_agent_env import SyncVectorMultiAgentEnv

    try:
        context.call(
            UserCall.BUILD, SyncVectorMultiAgentEnv, [lambda: _ShieldedEnv(context.adapter.inner)]
        )
    except Exception as error:
        return Violation(
            f"RLlib cannot read its spaces by agent: {describe_error(error)}",
            fix="Set observation_spaces and action_spaces to dicts with a space for each agent.",
        )
    return None


def _check_refusal(context: RuleContext, draw: int) -> Violation | None:
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    adapter = context.adapter
    assert isinstance(adapter, RllibAdapter)
    context.retire_after_task()
    global_random.pin(draw)
    for place, space in enumerate(adapter.action_space.values()):
        space.seed(draw * len(adapter.roster) + place)
    try:
        context.call(UserCall.STEP, check_multiagent_environments, adapter.inner)
    except Exception as error:
        # RLlib blames the old gym interface for any exception of the environment's own.
        if cause := error.__cause__:
            return Violation(
                "RLlib's check calls reset(seed=42, options={}) and takes a step that ignores "
                f"masks. There the environment raised {describe_error(cause)}",
                frames=user_frames(cause),
            )
        reason = " ".join(describe_error(error).split())
        return Violation(f"RLlib's check of the first reset and step raises {reason}")
    return None
