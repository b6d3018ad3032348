"""Tells whether an environment can be recorded by `rollout.fast_path`."""

from itertools import islice
from typing import Any

from rlvet.core.options import Limits
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rollout.snapshot import snapshot

_STEPS = 20
_SMALL_STEP = 4000  # Bytes.
_SHARE = 0.02  # Of --time, at most.


def check_for_fast_path(context: RuleContext, limits: Limits) -> None:
    traits = context.traits
    traits.time_to_inspect = _STEPS * traits.step_seconds / _SHARE
    traits.is_plain = traits.time_to_inspect <= limits.time and _is_plain(context)


def _is_plain(context: RuleContext) -> bool:
    session, returned = context.session, list[Any]()
    before = global_random.state()
    actions = islice(context.sampler.uniform(), context.horizon(_STEPS))
    episode = session.play(
        1, actions, between=lambda: returned.append(session.returned[0]), global_seed=None
    )
    session.reset(2, global_seed=None)
    return (
        context.traits.step_bytes < _SMALL_STEP
        and global_random.state() == before
        and all(mask is None for mask in episode.masks)
        and difference(snapshot(returned), episode.observations) is None
        and len(set(map(repr, returned))) > 1  # Or an overwrite could not have shown.
    )
