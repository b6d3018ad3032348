"""Times rollouts as an audit plays them, recorded and checked, beside unchecked ones."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice

import gymnasium as gym
import numpy as np
from agents_timing import Row
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from rlvet.core.target import ObjectRef, Target
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.fast_path import play_fast
from rlvet.rollout.plain_env import PlainEnv
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.rules.scanner import EpisodeScanner


def bare_loop(env, *, seeded):
    actions = list(np.random.default_rng(0).integers(2, size=2**16))

    def work(steps):
        env.reset(seed=0)
        for number, action in enumerate(islice(cycle(actions), steps)):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset(seed=number if seeded else None)

    return work


class EnoughSteps(Exception):
    pass


def evaluated(model):
    """`evaluate_policy` counts episodes, so stop it from its callback."""
    env = Monitor(gym.make("CartPole-v1"))

    def work(steps):
        left = iter(range(steps - 1))

        def count(*_):
            if next(left, None) is None:
                raise EnoughSteps

        with suppress(EnoughSteps):
            evaluate_policy(model, env, steps, deterministic=False, callback=count)

    return work


def watched_context():
    """A context as a worker has it, with every episode rule scanning what it plays."""
    context = RuleContext(Target(ObjectRef("CartPole-v1")), CrashLog(), lambda *_: None)
    context.begin(EnvTraits(is_plain=True), seed=0, steps=0, seconds=3600)
    rules = [rule for rule in all_rules().values() if context.traits.kind in rule.kinds]
    scanner = EpisodeScanner(rules, lambda event: None)
    context.session.observer = scanner
    return context, scanner


def audited_random_play():
    context, scanner = watched_context()

    def work(steps):
        stop = context.crash_log.steps + steps
        while (left := stop - context.crash_log.steps) > 0:
            play_fast(
                context.session,
                context.sampler.seed(),
                islice(context.sampler.uniform(), left),
            )
        context.session.hand_over()
        scanner.flush()

    return work


def audited_actor(actor):
    context, scanner = watched_context()
    env = PlainEnv(context, horizon=500)

    def work(steps):
        over = True
        for _ in range(steps):
            if over:
                observation, _ = env.reset(seed=context.sampler.seed())
            observation, _, terminated, truncated, _ = env.step(actor.act(observation))
            over = terminated or truncated
        context.session.hand_over()
        scanner.flush()

    return work


def rollout_rows(actor, model) -> Iterator[Row]:
    for peer, seeded in (("bare loop", False), ("bare loop, resets seeded", True)):
        bare = bare_loop(gym.make("CartPole-v1"), seeded=seeded)
        yield Row("audited random rollouts", peer, audited_random_play(), bare, 1.3, at_most=True)
    yield Row("audited MLP rollouts", "evaluate_policy", audited_actor(actor), evaluated(model), 40)
