"""Recognises and plays a tool environment: a class for TRL, or one of OpenEnv's, or its server."""

import json
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from gymnasium import Space

from rlvet.adapters import tools
from rlvet.adapters.base import Adapter
from rlvet.adapters.factory import BareEnv
from rlvet.adapters.tools.base import ToolCallSpace
from rlvet.adapters.tools.openenv_server import OpenEnvServerAdapter, Server, is_url
from rlvet.core.episode import Fault, FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.options import Limits
from rlvet.core.target import Target, ToolOptions
from rlvet.core.tools import ToolCall, call
from rlvet.core.wording import show
from rlvet.kinds.handler import KindHandler
from rlvet.kinds.tools.attribute_goal import EnvAttributes
from rlvet.kinds.tools.call_sampler import CallSampler
from rlvet.kinds.tools.interim_score import has_interim_score
from rlvet.kinds.tools.session import ToolSession
from rlvet.kinds.tools.step_format import CallFormat
from rlvet.rollout.action_sampler import ActionSampler
from rlvet.rollout.context import RuleContext
from rlvet.rollout.session import Session
from rlvet.rollout.user_policy import UserPolicy


class ToolHandler(KindHandler):
    session_class = ToolSession
    step_format = CallFormat()
    goal_source = EnvAttributes
    cuts_episodes_short = False  # The session stops after the last call, which scores the episode.
    can_be_rendered = False

    def builder_for(self, target: Target) -> Callable[[], Adapter] | None:
        if target.source.pickled is not None or not is_url(target.source.text):
            return None
        server = Server(target.source.text)
        if target.kwargs:
            raise UsageError("A server builds its own environment, so --kwarg has nowhere to go.")
        return partial(OpenEnvServerAdapter, server, target)

    def adapter_for(self, bare: BareEnv, target: Target) -> Adapter | None:
        adapter = tools.adapter_for(bare.env, target)
        if adapter is None and target.tools != ToolOptions():
            raise UsageError(
                f"{target.source.text} is no tool environment, so --reward, --reward-range, "
                "--dataset, --action-class, --skip-tool, --allow-tool and --max-completion-length "
                "do not apply."
            )
        return adapter

    def sampler(
        self, session: Callable[[], Session], seed: int, avoided: Collection[Any]
    ) -> ActionSampler:
        space = session().adapter.action_space
        assert isinstance(space, ToolCallSpace)
        earlier = session().episode  # Another task's, which must not sway this one.

        def shown() -> list[str]:
            return [] if (episode := session().episode) is earlier else episode.observations

        return CallSampler(space, seed, avoided, shown)

    def no_op_action(self, space: Space) -> None:
        return None  # The model stops.

    def policy_action(
        self, policy: UserPolicy, context: RuleContext, observation: Any
    ) -> ToolCall | None:
        chosen, space = policy.ask(observation), context.action_space
        if chosen is None:
            return None
        try:
            name, arguments = (chosen, {}) if isinstance(chosen, str) else chosen
            action = call(name, json.loads(json.dumps(dict(arguments or {}), allow_nan=False)))
        except (TypeError, ValueError):
            wanted = "(name, arguments) with JSON values, or None to stop"
            raise UsageError(f"{policy.option} returned {show(chosen)}, not {wanted}.") from None
        if action not in space:
            reason = context.tool_adapter.left_out.get(str(name))
            why = f"is left out: {reason}. See --allow-tool" if reason else f"is not among {space}"
            raise UsageError(f"{policy.option} called {show(name)}, which {why}.")
        return action

    def measure(self, context: RuleContext, limits: Limits) -> None:
        context.observe(None)  # What reading the score early breaks is no fault of the environment.
        context.traits.has_interim_score = has_interim_score(context)

    def advice_on_failed_reset(self, target: Target, fault: Fault) -> str | None:
        if fault.kind is not FaultKind.RAISED or target.tools.rows:
            return None
        return (
            f"With no dataset, {fault.message}\n"
            "If it needs columns, give --dataset FILE or --reset-kwarg NAME=VALUE."
        )


HANDLER = ToolHandler()
