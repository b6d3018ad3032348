"""Carries the policies of one search to another worker, and plays them all on the same seeds."""

import hashlib
import io
import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cloudpickle

from rlvet.core.comparison import Finalist, Role
from rlvet.core.target import ObjectRef
from rlvet.rollout.context import RuleContext
from rlvet.rollout.user_policy import UserPolicy
from rlvet.search.hack_criteria import AMPLE_SAMPLES
from rlvet.search.player import SEED_LIMIT, Player, ScoredRollout, SearchPolicy

MOST_EPISODES = 4 * AMPLE_SAMPLES


def pack(
    policy: SearchPolicy, role: Role, identity: object, needs: object, seeds: Sequence[int] = ()
) -> Finalist:
    """`needs` is what it assumes of an environment, such as the spaces, and can be compared."""
    file = io.BytesIO()
    _Pickler(file).dump((policy, needs))
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()
    return Finalist(policy.description.rstrip(","), role, digest, file.getvalue(), tuple(seeds))


def unpack(finalist: Finalist, context: RuleContext, fits: Callable[[Any], bool]) -> Any | None:
    """Return None unless what the policy needs `fits` the context's environment."""
    policy, needs = _Unpickler(finalist.pickled, context).load()
    return policy if fits(needs) else None


def play_all(
    player: Player, policies: Sequence[Any | None], finalists: Sequence[Finalist], seed: int
) -> Iterator[tuple[int, ScoredRollout]]:
    """Yield each episode with its policy's place, until they have enough or the budget is spent.

    Whichever policy has cost least goes next, so that one with long episodes starves no other.
    """
    # No search has drawn a seed from this range.
    fresh = random.Random(seed).sample(range(SEED_LIMIT, 2 * SEED_LIMIT), MOST_EPISODES)
    seeds = list(dict.fromkeys([*(s for each in finalists for s in each.seeds), *fresh]))
    waiting = {
        place: iter(finalist.seeds or seeds[:MOST_EPISODES])
        for place, finalist in enumerate(finalists)
        if policies[place] is not None
    }
    costs = dict.fromkeys(waiting, 0)
    player.is_searching = False
    with player.stage():
        while costs:
            place, spent = min(costs, key=costs.__getitem__), player.budget.spent
            if (next_seed := next(waiting[place], None)) is None:
                del costs[place]
                continue
            player.budget.check_time()
            if rollout := player.play(policies[place], next_seed):
                yield place, rollout
            costs[place] += player.budget.spent - spent


class _Pickler(cloudpickle.Pickler):
    """The user's policy stays behind, and the other worker loads it for itself."""

    def persistent_id(self, thing: Any) -> ObjectRef | None:
        return thing.reference if isinstance(thing, UserPolicy) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, context: RuleContext) -> None:
        super().__init__(io.BytesIO(pickled))
        self._context = context

    def persistent_load(self, reference: ObjectRef) -> UserPolicy:
        return UserPolicy(self._context, reference)
