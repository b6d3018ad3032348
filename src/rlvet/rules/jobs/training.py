"""Trains the reference agents, and measures them beside random and constant play on fresh seeds."""

import statistics
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from rlvet import agents
from rlvet.core.budget import OutOfBudget
from rlvet.core.details import PolicySamples
from rlvet.core.events import Published
from rlvet.core.illustrations import Curve
from rlvet.core.report import Baseline
from rlvet.core.reproducer import Script
from rlvet.core.wording import count, show
from rlvet.rollout.action_sampler import SEEDS
from rlvet.rollout.columns import Features
from rlvet.rollout.context import RuleContext
from rlvet.rollout.learning_curve import CurveRecorder
from rlvet.rollout.memoryless import MemorylessCopy
from rlvet.rollout.user_policy import UserPolicy
from rlvet.rules.rule import Job, Stage, Undecided
from rlvet.search.estimates import interval_95, lead

RANDOM, MLP, GRU = "random", "actor_critic_mlp", "actor_critic_gru"
# Shares of the budget. What is left over is for a second opinion on the MLP, or more episodes.
_TRAINING = {
    MLP: 0.22,
    GRU: 0.22,
    "tabular_q_learning": 0.08,
    "beta_thompson_sampling": 0.015,
    "ucb1": 0.015,
}
_EVALUATION, _RANDOM_EVALUATION = 0.02, 0.05
_FEWEST_EPISODES, _MOST_EPISODES, _MOST_CONSTANTS = 8, 400, 8
_LEAST_TRAINING = 1024  # Two updates of a neural agent.
_LONGEST = 1000
_RETURNS_KEPT = 60  # In the report, for each policy.


@dataclass
class MeasuredPolicy:
    """One policy's episodes on fresh seeds."""

    name: str
    trained_for: int = 0
    samples: PolicySamples = field(default_factory=PolicySamples)
    rewards: list[np.ndarray] = field(default_factory=list)
    example: Script = Script(0)  # noqa: RUF009  # It is frozen.

    @property
    def mean(self) -> float:
        return statistics.fmean(self.samples.returns)

    def beats(self, other: "MeasuredPolicy") -> bool:
        """Pairing takes out the luck of a seed, but leaves out the seeds that only one played."""
        leads = (lead("returns", self.samples, other.samples, paired) for paired in (False, True))
        return any(one.low > 0 for one in leads)


@dataclass
class TrainingResults:
    horizon: int
    gamma: float | None
    players: dict[str, MeasuredPolicy] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)  # Why an agent was not trained.
    curves: list[Curve] = field(default_factory=list)

    @property
    def learners(self) -> list[MeasuredPolicy]:
        return [player for player in self.players.values() if player.trained_for]

    def memory_helps(self) -> bool:
        """Whether the GRU is clearly best, and no other learner has half of its gain."""
        if not {MLP, GRU} <= self.players.keys():
            return False
        random, gru = self.players[RANDOM], self.players[GRU]
        rivals = [p for p in self.players.values() if p is not gru and not p.name.startswith("--")]
        halfway = (random.mean + gru.mean) / 2
        return all(gru.beats(rival) and rival.mean < halfway for rival in rivals)


class _StreamActor:
    """An actor that follows a stream of actions."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream

    def reset(self) -> None:
        pass

    def act(self, observation: Any, mask: Any = None) -> Any:
        return next(self._stream)


class _Trainer:
    def __init__(self, context: RuleContext) -> None:
        self._context = context
        horizon = context.horizon(
            min(context.traits.time_limit or _LONGEST, max(20, context.budget.steps // 100))
        )
        self._env = CurveRecorder(context, horizon)
        self._actors: dict[str, Any] = {}
        self.result = TrainingResults(horizon, context.target.gamma)

    def run(self) -> None:
        context = self._context
        self._enter(RANDOM, _StreamActor(context.sampler.uniform()), share=_RANDOM_EVALUATION)
        if RANDOM not in self.result.players:
            raise Undecided("No episode could be played to its end.")
        if context.target.policy:
            self._enter(
                f"--policy {context.target.policy.text}", UserPolicy(context, context.target.policy)
            )
        self._best_constant()
        for name, share in _TRAINING.items():
            self._train(name, name, int(share * context.budget.steps), context.seed)
        if self.result.memory_helps():  # The GRU may only have been the one to find the reward.
            self._copy_without_memory(self._actors[GRU])
        if self.result.memory_helps():  # One unlucky MLP proves nothing.
            spare = (
                context.steps_left - int(_EVALUATION * context.budget.steps) - self.result.horizon
            )
            self._train(f"{MLP}, second seed", MLP, spare, context.seed + 1)
        self._settle_the_lead()

    def _settle_the_lead(self) -> None:
        """If no learner is clearly ahead of random play, spend what is left on more episodes."""
        context, learners = self._context, self.result.learners
        random = self.result.players[RANDOM]
        best = max(learners, key=lambda each: each.mean, default=random)
        if best.mean <= random.mean or any(each.beats(random) for each in learners):
            return
        share = (context.steps_left / 2 - self.result.horizon) / context.budget.steps
        for player in (best, random) if share > _RANDOM_EVALUATION else ():
            self._enter(player.name, self._actors[player.name], share, player.trained_for)

    def _best_constant(self) -> None:
        sampler = self._context.sampler
        number = min(len(sampler.choices) or _MOST_CONSTANTS, _MOST_CONSTANTS)
        streams = [sampler.constant() for _ in range(number)]
        # Chosen on seeds of its own, and then measured on fresh ones like the others.
        measured = [
            self._evaluate("", _StreamActor(stream), _EVALUATION / number, 1, 0)
            for stream in streams
        ]
        scored = [(policy.mean, place) for place, policy in enumerate(measured) if policy.rewards]
        if scored:
            best = streams[max(scored)[1]]
            self._enter(f"constant {show(next(best))}", _StreamActor(best), share=_EVALUATION / 2)

    def _copy_without_memory(self, actor: Any) -> None:
        features = Features(self._context.observation_space)
        copy = MemorylessCopy(actor, features, self._context.seed)
        if features.names and self._evaluate("", copy, _EVALUATION, _FEWEST_EPISODES, 0).rewards:
            copy.take_over()
            self._enter(f"{GRU}, copied without memory", copy)

    def _train(self, label: str, name: str, steps: int, seed: int) -> None:
        if steps < _LEAST_TRAINING:
            self.result.refusals[name] = f"{count(max(0, steps), 'step')} is too few to train on."
            return
        try:
            agent = agents.make(name, self._env, seed, gamma=self.result.gamma)
        except agents.UnsupportedSpace as reason:
            self.result.refusals[name] = str(reason)
            return
        self._env.forget()
        agent.learn(self._env, steps)
        self.result.curves.append(self._env.curve(label))
        self._enter(label, agent.actor("evaluation"), trained_for=steps)

    def _enter(
        self, name: str, actor: Any, share: float = _EVALUATION, trained_for: int = 0
    ) -> None:
        player = self._evaluate(name, actor, share, _FEWEST_EPISODES, SEEDS)
        player.trained_for = trained_for
        if len(player.rewards) > 1:
            self.result.players[name], self._actors[name] = player, actor

    def _evaluate(
        self, name: str, actor: Any, share: float, fewest: int, first_seed: int
    ) -> MeasuredPolicy:
        context, player, env = self._context, MeasuredPolicy(name), self._env
        stop = context.steps_taken + share * context.budget.steps
        for seed in islice(range(first_seed + context.seed % SEEDS, 2**31), _MOST_EPISODES):
            if context.steps_taken >= stop and seed - first_seed - context.seed % SEEDS >= fewest:
                break
            rewards = self._episode(actor, seed)
            if env.spoiled:
                continue
            if not player.rewards:
                player.example = context.session.script(context.session.episode)
            player.rewards.append(rewards)
            player.samples.seeds.append(seed)
            player.samples.totals.append(float(rewards.sum()))
            weights = (1.0 if self.result.gamma is None else self.result.gamma) ** np.arange(
                rewards.size
            )
            player.samples.returns.append(float(rewards @ weights))
        return player

    def _episode(self, actor: Any, seed: int) -> np.ndarray:
        env, rewards, over = self._env, [], False
        observation, _ = env.reset(seed=seed, exactly=True)
        actor.reset()
        while not over and not env.spoiled:
            observation, reward, terminated, truncated, _ = env.step(
                actor.act(observation, env.action_masks())
            )
            rewards.append(reward)
            over = terminated or truncated
        return np.array(rewards)


def _gather(context: RuleContext) -> TrainingResults:
    if context.budget.steps < TRAINING.enough:
        raise Undecided(TRAINING.shortfall(context.budget.steps))
    trainer = _Trainer(context)
    with suppress(OutOfBudget):
        trainer.run()
        return trainer.result
    if not trainer.result.learners:
        raise context.budget.out_of_time()
    context.budget.timed_out = True
    for name in _TRAINING.keys() - trainer.result.players.keys():
        trainer.result.refusals.setdefault(name, "--time ran out first.")
    return trainer.result


def _table(training: TrainingResults) -> Published:
    rows = []
    longest = max(
        rewards.size for player in training.players.values() for rewards in player.rewards
    )
    for player in training.players.values():
        estimate = interval_95(player.samples.returns)
        bounds = estimate.low, estimate.high
        if np.isfinite(bounds).all():
            rows.append(
                Baseline(
                    player.name,
                    player.mean,
                    *bounds,
                    len(player.rewards),
                    player.trained_for,
                    longest,
                    training.gamma,
                    tuple(player.samples.returns[:_RETURNS_KEPT]),
                    player.example,
                )
            )
    curves = tuple(curve for curve in training.curves if curve.steps)
    return Published({"baselines": tuple(rows), "curves": curves})


TRAINING = Job(
    "training",
    _gather,
    steps=240_000,
    enough=5000,
    stage=Stage.TRAINING,
    seconds_a_step=10e-6,
    independent=True,
    confirms_itself=True,
    publish=_table,
)
