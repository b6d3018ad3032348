"""Spends a step budget on as many kinds of episode as it can."""

from functools import partial
from itertools import chain, cycle, islice

from rlvet.rollout.action_sampler import ActionStream
from rlvet.rollout.context import RuleContext
from rlvet.rollout.fast_path import play_fast
from rlvet.rollout.user_policy import UserPolicy, user_policies

_SHORT, _ORDINARY = 3, 500
_LONG_SHARE, _SHORT_SHARE, _POLICY_SHARE = 0.35, 0.06, 0.4
_MOST_FAILURES_IN_A_ROW = 30


def explore(context: RuleContext) -> None:
    """Play ordinary episodes of every style, many short ones, and a few very long ones."""
    sampler, session = context.sampler, context.session
    policies = cycle(user_policies(context))
    ordinary = context.horizon(max(50, min(_ORDINARY, context.budget.steps // 8)))
    long = context.horizon(max(ordinary, int(context.budget.steps * _LONG_SHARE)))
    spent = {"short": 0, "long": 0, "policy": 0, "ordinary": 0}
    number = failures = 0
    while (left := context.steps_left) > 0 and failures < _MOST_FAILURES_IN_A_ROW:
        taken = context.steps_taken
        if spent["policy"] <= taken * _POLICY_SHARE and (policy := next(policies, None)):
            kind, length, plan = (
                "policy",
                long,
                _policy_then_blind_play(context, policy, number, ordinary),
            )
        elif spent["short"] < taken * _SHORT_SHARE:  # Rare faults in reset need many resets.
            kind, length, plan = "short", _SHORT, sampler.varied()
        elif spent["long"] + long < taken * 0.8:
            kind, length, plan = "long", long, sampler.varied()
        else:
            kind, length, plan = "ordinary", ordinary, sampler.varied()
        if context.traits.finishes_episodes:  # The rest would be played anyway, and go unchecked.
            length = long
        # Trainers seed only the first reset, so some here go unseeded too.
        seed = None if number % 7 == 3 and kind != "long" else sampler.seed()
        seed = context.sparingly(seed) if number else seed
        play = (
            partial(play_fast, session)
            if context.traits.is_plain and kind != "policy"
            else session.play
        )
        episode = play(seed, islice(plan, min(length, left)))
        spent[kind] += max(1, len(episode.actions))
        failures = failures + 1 if episode.fault and not episode.length else 0
        number += 1


def _policy_then_blind_play(
    context: RuleContext, policy: UserPolicy, number: int, length: int
) -> ActionStream:
    """Follow the policy throughout, or hand over to blind play from somewhere deep."""
    if number == 0 or context.sampler.random.random() < 0.4:
        return policy.actions()
    handover = int(length ** context.sampler.random.random())
    return chain(islice(policy.actions(), handover), context.sampler.varied())
