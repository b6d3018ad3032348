"""Turns a target, in any of its forms, into instances behind an adapter. Runs in workers only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rlvet.adapters import unsupported
from rlvet.adapters.base import Adapter, CallingConvention
from rlvet.adapters.env_source import EnvSource
from rlvet.adapters.text.recognising import IsTextReward, is_text_reward
from rlvet.core.errors import UsageError, blame
from rlvet.core.target import Target
from rlvet.core.wording import type_name
from rlvet.protection.worker import expect_tools


@dataclass(frozen=True)
class BareEnv:
    """An instance that has no adapter yet."""

    env: Any
    convention: CallingConvention
    time_limit: int | None  # For the adapter to apply.


class Recogniser:
    """Knows the targets of one kind. Each method gives None for a target of another."""

    def builder_for(self, target: Target) -> Callable[[], Adapter] | None:
        """Claim a target that is not constructed as an environment is, such as a URL."""
        return None

    def adapter_for(self, bare: BareEnv, target: Target) -> Adapter | None:
        """Claim what was constructed."""
        return None


class EnvFactory:
    """Builds instances of what a target names. The first recogniser to claim it decides how."""

    def __init__(self, target: Target, recognisers: Sequence[Recogniser]) -> None:
        self._target, self._recognisers = target, recognisers
        claims = (recogniser.builder_for(target) for recogniser in recognisers)
        self._source = next(filter(None, claims), None) or EnvSource(target)

    @property
    def is_instance(self) -> bool:
        return isinstance(self._source, EnvSource) and self._source.is_instance

    def build(self, convention: CallingConvention, **extra_kwargs: Any) -> Adapter:
        """Raises UsageError if the constructor fails or gives no environment."""
        try:
            if not isinstance(self._source, EnvSource):
                return self._source()
            adapter = self.adapt(self._source.construct(extra_kwargs), convention)
            if adapter.runs_made_up_input:
                expect_tools(self._target)
            return adapter
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise blame(f"Building {self._target.source.text}", error) from None

    def adapt(self, env: Any, convention: CallingConvention) -> Adapter:
        """Put an adapter round a constructed instance, or round a copy of one."""
        assert isinstance(self._source, EnvSource)
        if is_text_reward(env, self._target):
            raise IsTextReward.of(self._target)
        unsupported.refuse_other_interfaces(env, self._target)
        bare = BareEnv(env, convention, self._source.unapplied_time_limit)
        for recogniser in self._recognisers:
            if adapter := recogniser.adapter_for(bare, self._target):
                return adapter
        lacked = "step" if callable(getattr(env, "reset", None)) else "reset"
        raise UsageError(
            f"{self._target.source.text} gives {type_name(env)}, which is no environment: "
            f"it has no {lacked}()."
        )
