"""Finds what a target names, such as a class or a registered id, and constructs it."""

import copy
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from rlvet.adapters import importing, multi_agent, unsupported
from rlvet.adapters.text.recognising import IsTextReward, is_text_reward, names_reasoning_gym
from rlvet.core.errors import UsageError, blame, suggest
from rlvet.core.signatures import signature
from rlvet.core.target import ObjectRef, Target

_CONFIG_NAMES = {"config", "env_config", "cfg", "conf", "env_context", "ctx", "params", "settings"}


class _Config(dict):
    """A config dict with the attributes that RLlib adds to it."""

    worker_index = vector_index = num_workers = 0
    remote = recreated_worker = False


class EnvSource:
    """A class, a factory, a registered id or a ready-made instance."""

    def __init__(self, target: Target) -> None:
        self._target = target
        if names_reasoning_gym(target):
            raise IsTextReward.of(target)
        self._source = _resolve(target.source)
        if is_text_reward(self._source, target):
            raise IsTextReward.of(target)
        self.is_instance = not inspect.isclass(self._source) and hasattr(self._source, "reset")
        if self.is_instance and target.kwargs:
            raise UsageError(
                f"{target.source.text} is an instance, so --kwarg has nowhere to go. "
                "Name its class or a factory."
            )

    def construct(self, extra_kwargs: dict[str, Any]) -> Any:
        kwargs = {**_copied(self._target.kwargs), **extra_kwargs}
        if isinstance(self._source, EnvSpec):
            return _make_registered(self._source, kwargs, self._registered_limit())
        if self.is_instance or not callable(self._source):
            return self._source
        return _call_factory(self._source, kwargs, self._target.source.text)

    @property
    def unapplied_time_limit(self) -> int | None:
        """The registered limit, where no wrapper of the instance applies it."""
        return None if _is_made_with_limit(self._source) else self._registered_limit()

    def _registered_limit(self) -> int | None:
        if not isinstance(self._source, EnvSpec):
            return None
        limit = self._target.kwargs.get("max_episode_steps", self._source.max_episode_steps)
        if limit is not None and (type(limit) is not int or limit == 0):
            raise UsageError(f"max_episode_steps must be a positive whole number, not {limit!r}.")
        return limit if limit and limit > 0 else None


def _copied(kwargs: dict[str, Any]) -> dict[str, Any]:
    # A constructor that edits a list it is given must not reach the next instance.
    return {k: copy.deepcopy(v) if type(v) in (list, dict) else v for k, v in kwargs.items()}


def _resolve(target: ObjectRef) -> Any:
    if target.pickled is not None:
        return importing.load(target)
    unsupported.refuse_text_game_id(target.text)
    source, _, name = target.text.rpartition(":")
    if not source and name.lower().endswith(".py"):
        defined = importing.definitions(importing.import_source(name))
        raise UsageError(f"Say what to audit in the file, as in {name}:NAME.{defined}")
    if not source:
        return _find_registered(name)
    if source.endswith(":"):
        raise UsageError(f"Write one colon, as in {source.rstrip(':')}:{name}.")
    if "," in name:
        raise UsageError(f"Name one target. For several reward functions, name a list in {source}.")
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
