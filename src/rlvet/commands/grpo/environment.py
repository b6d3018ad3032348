"""The user's environment as the trainer meets it, with every call to it under watch."""

import copy
import functools
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from rlvet.adapters.base import CallingConvention
from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.tools.conversation import column_arguments
from rlvet.adapters.tools.rewards import as_number
from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.commands.grpo.inputs import Prompt, choose_prompts
from rlvet.core.errors import UsageError, blame
from rlvet.core.grpo import GrpoOptions
from rlvet.core.signatures import signature
from rlvet.core.wording import listing, show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall


class RolloutInstance:
    """One of the instances that TRL keeps, and what it has done since its last reset."""

    def __init__(self, context: RuleContext, adapter: TrlAdapter) -> None:
        self._context, self.adapter = context, adapter
        self.started, self.raised = 0.0, 0
        self.tools = {
            name: self._watched(method)
            for name, method in adapter.methods.items()
            if name not in adapter.left_out
        }

    def reset(self, prompt: Prompt) -> Any:
        self.started, self.raised = monotonic(), 0
        try:
            with self._context.crash_log.calling(UserCall.RESET, slow=True):
                opening = self.adapter.env.reset(**copy.deepcopy(prompt.columns))
        except (Exception, SystemExit) as error:
            row = f" on {self._context.target.tools.place_of(prompt.row - 1)}" if prompt.row else ""
            raise blame(f"reset(){row}", error) from None
        if not isinstance(opening, str | list | None):
            raise UsageError(f"TRL needs text or None from reset(), and got {show(opening)}.")
        return opening

    def stand_in(self, prompts: Sequence[Prompt]) -> Any:
        """TRL offers whatever functions a class has, so leaving one out takes another class."""

        def reset(place: int, **_: Any) -> Any:
            return self.reset(prompts[place])

        members = {name: staticmethod(one) for name, one in (self.tools | {"reset": reset}).items()}
        return type("StandIn", (), {**members, "_instance": self})()

    def _watched(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def tool(**arguments: Any) -> Any:
            signature(method).bind(**arguments)  # This failure is not the tool's.
            try:
                with self._context.crash_log.calling(UserCall.STEP):
                    return method(**arguments)
            except Exception:
                self.raised += 1
                raise

        return tool


class GrpoEnvironment:
    """Raises UsageError for whatever would stop the trainer and shows without it."""

    def __init__(self, context: RuleContext, options: GrpoOptions) -> None:
        self._context, self.target, self._built = context, context.target, list[RolloutInstance]()
        if context.factory.is_instance:
            raise UsageError(
                f"{context.target.source.text} is an instance, and each rollout of a group needs "
                "its own. Name its class or a factory."
            )
        first = self._build()
        self._unused = [first]
        self.tools, self.left_out = first.tools, first.adapter.left_out
        # TRL never adds a seed, so one that went unasked into **kwargs might break what works.
        seeded = first.adapter.takes_seed and "seed" in first.adapter.reset_parameters
        self.prompts = choose_prompts(self.target, options, seeded=seeded)
        self._require_usable(first)
        self.rewards = first.adapter.rewards
        if self.rewards.source is None:
            raise UsageError(
                f"{self.target.source.text} has neither get_reward() nor a reward attribute. Add "
                "one, or give --reward FILE.py:FN."
            )

    def stand_in(self) -> Any:
        """The trainer's `environment_factory`."""
        return (self._unused.pop() if self._unused else self._build()).stand_in(self.prompts)

    def scores(
        self, instances: Sequence[RolloutInstance], prompt: Prompt, batch: dict[str, Any]
    ) -> list[float]:
        """`batch` holds what TRL gives a reward function, the dataset's columns apart."""
        arguments = column_arguments(copy.deepcopy(prompt.columns), len(instances)) | batch
        doing = f"Getting a number from {self.rewards.source}"
        try:
            with self._context.crash_log.calling(UserCall.USER_FUNCTION):
                values = self.rewards.scores([one.adapter.env for one in instances], arguments)
        except (Exception, SystemExit) as error:
            raise blame(doing, error) from None
        numbers = []
        for value in values:
            if (number := as_number(value)) is None:
                raise UsageError(f"{doing} failed: it gave {show(value)}.")
            numbers.append(number)
        return numbers

    def close(self) -> None:
        while self._built:
            self._context.close_quietly(self._built.pop().adapter)

    def _build(self) -> RolloutInstance:
        # context.build would reseed PyTorch, in the middle of the trainer's own sampling.
        adapter = self._context.call(
            UserCall.BUILD, self._context.factory.build, CallingConvention()
        )
        name = self.target.source.text
        if not isinstance(adapter, TrlAdapter):
            self._context.close_quietly(adapter)
            raise UsageError(
                f"{name} is no class for TRL's environment_factory, with reset() and a public "
                "method for each tool. To train on a Gymnasium or OpenEnv environment, wrap it in "
                "such a class and name that. `rlvet check` audits it as it is."
            )
        if any(adapter.env is other.adapter.env for other in self._built):
            raise UsageError(f"{name} returns one instance twice, and each rollout needs its own.")
        self._built.append(RolloutInstance(self._context, adapter))
        return self._built[-1]

    def _require_usable(self, first: RolloutInstance) -> None:
        if not self.tools:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in self.left_out.items())
            raise UsageError(
                f"Every tool is left out ({reasons}). --allow-tool NAME lets the model call one, "
                "for real and with whatever it writes."
            )
        passed = {*self.prompts[0].columns} - {"seed"}
        missing = [name for name in first.adapter.missing_columns if name not in passed]
        if missing and self.target.tools.rows:
            raise UsageError(
                f"reset() needs {listing(map(repr, missing))}, and TRL passes it only the "
                "dataset's columns."
            )
        for column in self.prompts[0].columns:
            if not accepts(first.adapter.env.reset, column):
                raise UsageError(
                    f"reset() does not take {column!r}, and TRL passes it every column, the "
                    "prompt included. Add **kwargs to its parameters."
                )
        for prompt in self.prompts:
            if not first.reset(prompt) and not any(
                message.get("content") for message in prompt.messages
            ):
                raise UsageError(
                    "The model would be told nothing: reset() returns no text, and there is no "
                    "prompt. Give --prompt TEXT, or a --dataset with a prompt column."
                )
