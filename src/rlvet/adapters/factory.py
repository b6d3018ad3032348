"""Turns a target, in any of its forms, into instances behind an adapter. Runs in workers only."""

import copy
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from rlvet.adapters import importing, multi_agent, tools, unsupported
from rlvet.adapters.base import Adapter, CallingConvention
from rlvet.adapters.gymnasium_env import GymnasiumAdapter
from rlvet.adapters.tools.openenv_server import OpenEnvServerAdapter, Server, is_url
from rlvet.adapters.vector_env import VectorAdapter
from rlvet.core.errors import UsageError, blame, suggest
from rlvet.core.kinds import Kind
from rlvet.core.signatures import signature
from rlvet.core.target import ObjectRef, Target, ToolOptions
from rlvet.core.wording import type_name
from rlvet.protection.worker import expect_tools

_CONFIG_NAMES = {"config", "env_config", "cfg", "conf", "env_context", "ctx", "params", "settings"}


class _Config(dict):
    """A config dict with the attributes that RLlib adds to it."""

    worker_index = vector_index = num_workers = 0
    remote = recreated_worker = False


class EnvFactory:
    """Builds instances of the environment that a target names."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._source = _resolve(target.source)
        self.is_instance = not inspect.isclass(self._source) and hasattr(self._source, "reset")
        unsupported.refuse_reward_functions(self._source, target.source.text)
        if isinstance(self._source, Server) and target.kwargs:
            raise UsageError("A server builds its own environment, so --kwarg has nowhere to go.")
        if self.is_instance and target.kwargs:
            raise UsageError(
                f"{target.source.text} is an instance, so --kwarg has nowhere to go. "
                "Name its class or a factory."
            )

    def build(self, convention: CallingConvention, **extra_kwargs: Any) -> Adapter:
        """Raises UsageError if the constructor fails or gives no environment."""
        try:
            if isinstance(self._source, Server):
                return OpenEnvServerAdapter(self._source, self._target)
            kwargs = {**_copied(self._target.kwargs), **extra_kwargs}
            adapter = self.adapt(self._construct(kwargs), convention)
            if adapter.kind is Kind.TOOLS:
                expect_tools(self._target)
            return adapter
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise blame(f"Building {self._target.source.text}", error) from None

    def adapt(self, env: Any, convention: CallingConvention) -> Adapter:
        """Put an adapter round an instance, or round a copy of one."""
        adapter = self._adapter_for(env, convention)
        adapter.freeze_normalisers()
        if adapter.kind is not Kind.TOOLS:  # There, the weights are those of reward functions.
            adapter.weigh_rewards(self._target.reward_weights)
        return adapter

    def _adapter_for(self, env: Any, convention: CallingConvention) -> Adapter:
        name, reset_kwargs = self._target.source.text, self._target.reset_kwargs
        unsupported.refuse_other_interfaces(env, self._target)
        if with_tools := tools.adapter_for(env, self._target):
            return with_tools
        if self._target.tools != ToolOptions():
            raise UsageError(
                f"{name} is no tool environment, so --reward, --reward-range, --dataset, "
                "--action-class, --skip-tool, --allow-tool and --max-completion-length do not "
                "apply."
            )
        if isinstance(env, gymnasium.vector.VectorEnv):
            return VectorAdapter(env, reset_kwargs)
        if hasattr(env, "num_envs") and hasattr(env, "step_wait"):
            raise UsageError(
                f"{name} is a vector of {env.num_envs} in Stable-Baselines3's form. Name the "
                "single environment or the factory that you give to the VecEnv."
            )
        if several := multi_agent.adapter_for(env, reset_kwargs):
            return several
        for method in ("reset", "step"):
            if not callable(getattr(env, method, None)):
                raise UsageError(
                    f"{name} gives {type_name(env)}, which is no environment: it has no {method}()."
                )
        metadata = getattr(env, "metadata", None)
        if isinstance(metadata, dict) and metadata.get("jax"):
            env = gymnasium.wrappers.JaxToNumpy(env)
        elif isinstance(metadata, dict) and metadata.get("torch"):
            env = gymnasium.wrappers.ArrayConversion(
                env, sys.modules["torch"], sys.modules["numpy"]
            )
        limit = None if _is_made_with_limit(self._source) else self._registered_limit()
        return GymnasiumAdapter(env, reset_kwargs, convention, limit)

    def _registered_limit(self) -> int | None:
        if not isinstance(self._source, EnvSpec):
            return None
        limit = self._target.kwargs.get("max_episode_steps", self._source.max_episode_steps)
        if limit is not None and (type(limit) is not int or limit == 0):
            raise UsageError(f"max_episode_steps must be a positive whole number, not {limit!r}.")
        return limit if limit and limit > 0 else None

    def _construct(self, kwargs: dict[str, Any]) -> Any:
        if isinstance(self._source, EnvSpec):
            return _make_registered(self._source, kwargs, self._registered_limit())
        if self.is_instance or not callable(self._source):
            return self._source
        return _call_factory(self._source, kwargs, self._target.source.text)


def _copied(kwargs: dict[str, Any]) -> dict[str, Any]:
    # A constructor that edits a list it is given must not reach the next instance.
    return {k: copy.deepcopy(v) if type(v) in (list, dict) else v for k, v in kwargs.items()}


def _resolve(target: ObjectRef) -> Any:
    if target.pickled is not None:
        return importing.load(target)
    if is_url(target.text):
        return Server(target.text)
    unsupported.refuse_text_game_id(target.text)
    source, _, name = target.text.rpartition(":")
    if not source and name.lower().endswith(".py"):
        defined = importing.definitions(importing.import_source(name))
        raise UsageError(f"Say what to audit in the file, as in {name}:MyEnv.{defined}")
    if not source:
        return _find_registered(name)
    module = importing.import_source(source)
    could_be_attribute = all(part.isidentifier() for part in name.split("."))
    if hasattr(module, name) or (could_be_attribute and not _versions(name)):
        return importing.attribute(module, name, source)
    return _find_registered(name)


def _versions(name: str) -> list[EnvSpec]:
    specs = gymnasium.registry.values()
    return [spec for spec in specs if name in (spec.id, spec.id.removesuffix(f"-v{spec.version}"))]


def _find_registered(name: str) -> Any:
    if specs := _versions(name):
        spec = max(specs, key=lambda spec: spec.version or 0)
        if isinstance(spec.entry_point, str):
            try:
                load_env_creator(spec.entry_point)  # So that imports are not timed as building.
            except (Exception, SystemExit) as error:
                raise blame(f"Importing {spec.id}", error) from None
        return spec
    old_registry = getattr(getattr(sys.modules.get("gym"), "envs", None), "registry", {})
    if name in getattr(old_registry, "env_specs", old_registry):
        return _old_gym_factory(name)
    hint = suggest(name, gymnasium.registry)
    raise UsageError(
        f"No environment is registered as {name!r}.{hint} "
        f"If a package registers it when imported, write package:{name}."
    )


def _old_gym_factory(name: str) -> Callable[..., Any]:
    make = sys.modules["gym"].make
    has_checker = "disable_env_checker" in signature(make).parameters
    quiet = {"disable_env_checker": True} if has_checker else {}
    return lambda **kwargs: make(name, **quiet, **kwargs)


def _is_made_with_limit(source: Any) -> bool:
    """Registered wrappers go round the time limit, so it counts their steps and they see it end."""
    return isinstance(source, EnvSpec) and bool(source.additional_wrappers)


def _make_registered(spec: EnvSpec, kwargs: dict[str, Any], limit: int | None) -> Any:
    if spec.entry_point is None:
        return gymnasium.make_vec(spec, **{"num_envs": 1, **kwargs})
    kwargs.pop("max_episode_steps", None)
    creator = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    if inspect.isclass(creator) and not issubclass(creator, gymnasium.Env):
        return _call_factory(creator, {**spec.kwargs, **kwargs}, spec.id)  # make() refuses these.
    # Gymnasium's own wrappers would trip over a fault before a rule saw the raw values.
    bare = replace(spec, order_enforce=False)
    steps = limit if limit and _is_made_with_limit(spec) else -1
    return gymnasium.make(bare, max_episode_steps=steps, disable_env_checker=True, **kwargs)


def _call_factory(factory: Callable[..., Any], kwargs: dict[str, Any], name: str) -> Any:
    try:
        parameters = signature(factory).parameters
    except ValueError:  # Compiled classes may have no signature.
        return factory(**kwargs)
    if inspect.isclass(factory) and "num_envs" in parameters:
        kwargs = {"num_envs": 1, **kwargs}
    named = [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    missing = [p for p in named if p.default is p.empty and p.name not in kwargs]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    unknown = {} if takes_any else {k: v for k, v in kwargs.items() if k not in parameters}
    # RLlib always passes a config, so a default of None may never have worked.
    is_rllib = bool(named) and multi_agent.is_rllib_class(factory) and named[0].default is None
    if named and _is_config(named[0]) and named[0].name not in kwargs:
        own = {key: value for key, value in kwargs.items() if key in parameters}
        if unknown or named[0] in missing or is_rllib:
            return factory(_Config({k: v for k, v in kwargs.items() if k not in own}), **own)
    if unknown:
        key = next(iter(unknown))
        raise UsageError(f"{name} takes no argument {key!r}.{suggest(key, parameters)}")
    if missing:
        options = " ".join(f"--kwarg {parameter.name}=..." for parameter in missing)
        raise UsageError(f"{name} needs more arguments. Add {options}")
    return factory(**kwargs)


def _is_config(parameter: inspect.Parameter) -> bool:
    annotation = str(parameter.annotation).lower()
    is_mapping = any(word in annotation for word in ("dict", "mapping", "envcontext"))
    is_open = parameter.annotation is parameter.empty or is_mapping
    return parameter.kind is not parameter.KEYWORD_ONLY and (
        (parameter.name in _CONFIG_NAMES and is_open)
        or (is_mapping and parameter.default is parameter.empty)
    )
