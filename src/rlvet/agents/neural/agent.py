"""`actor_critic_mlp` and `actor_critic_gru`: proximal policy optimisation with a learned critic.

The policy and the critic are separate networks of the same size. After each batch of steps the
agent rescales its inputs, estimates advantages, and fits both networks for a few epochs.
"""

import math
from typing import Any, ClassVar

import numpy as np

from rlvet.agents.actions import BoxActions, DiscreteActions
from rlvet.agents.base import Agent, UnsupportedSpace
from rlvet.agents.compiled.draws import new_stream
from rlvet.agents.joint_actions import read_actions
from rlvet.agents.neural.actor import NeuralActor
from rlvet.agents.neural.adam import Adam
from rlvet.agents.neural.batch import LAST, RolloutBuffer
from rlvet.agents.neural.features import FeatureEncoder
from rlvet.agents.neural.gradients import LONGEST_RUN, Pass
from rlvet.agents.neural.layout import GRU_UNITS, new_network, parts
from rlvet.agents.neural.scaling import InputStatistics, ValueScale

MAX_OUTPUTS = 4096
FIRST_BATCH_STEPS = 512
# Small batches start quickly. A continuous policy then needs larger ones, or it chases the noise
# of a few episodes and loses what it had learned.
STEPS_PER_BATCH_GROWTH = 10_000
ADVANTAGE_DECAY = 0.9
ENTROPY_WEIGHT = 0.01
MAX_CHOICE_DIVERGENCE = 0.06
MAX_VECTOR_DIVERGENCE = 0.02
LOG_DEVIATION_RANGE = (-3.0, 0.5)
FIRST_LOG_DEVIATION = -0.5
RATE_HALVES_AFTER = 30_000
WIDE_INPUT = 128
# Once a task is solved, advantages are only the critic's noise, which must not be magnified.
LEAST_ADVANTAGE_SCALE = 0.1


class _ActorCritic(Agent):
    _recurrent: ClassVar[bool]
    _largest_batch: ClassVar[int]
    _epochs: ClassVar[int]
    _minibatches: ClassVar[int]
    _policy_rate: ClassVar[float]
    _critic_rate: ClassVar[float]

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        super().__init__(env, seed, gamma)
        self._actions, outputs = _read_actions(env.action_space, self.name)
        self._features = FeatureEncoder(env.observation_space, self.name)
        inputs = self._features.size
        groups = self._actions.sizes.tolist() if isinstance(self._actions, DiscreteActions) else []
        self._policy = new_network(self._recurrent, inputs, outputs, groups, self._rng)
        self._critic = new_network(self._recurrent, inputs, 1, [], self._rng)
        for network in (self._policy, self._critic):
            parts(network)["input_scale"][:] = self._features.scales
        parts(self._policy)["log_deviations"][:] = FIRST_LOG_DEVIATION
        self._policy_optimiser, self._critic_optimiser = Adam(self._policy), Adam(self._critic)
        self._input_statistics = InputStatistics(self._features.numeric)
        self._value_scale = ValueScale()
        self._batch_steps = FIRST_BATCH_STEPS
        # A batch holds every input, so wide ones stay small to bound its memory.
        grows = not groups and inputs + outputs <= WIDE_INPUT
        self._batch_limit = self._largest_batch if grows else FIRST_BATCH_STEPS
        self._max_divergence = MAX_CHOICE_DIVERGENCE if groups else MAX_VECTOR_DIVERGENCE
        self._batch = RolloutBuffer(self._batch_limit, inputs, outputs, len(groups) or outputs)
        # A GRU's states before the batch's first row, which may lie in mid-episode.
        self._policy_state = self._critic_state = np.zeros(GRU_UNITS, np.float32)
        self._explorer = self._actor(True, self._rng)
        self._mask: Any = None
        self._steps_learned = 0

    def value(self, observation: Any) -> float:
        alone = RolloutBuffer(0, self._features.size, 1, 1)
        alone.begin_episode(self._features.encode(observation))
        critic = Pass(self._critic, alone, True, np.zeros(GRU_UNITS, np.float32))
        return float(self._value_scale.restore(critic.scores)[0])

    def _actor(self, training: bool, rng: np.random.Generator) -> NeuralActor:
        # Both modes sample: a greedy policy is not the one that was trained, and can get stuck.
        return NeuralActor(self._policy, self._features, self._actions, new_stream(rng))

    def _begin(self, observation: Any, mask: Any) -> None:
        self._batch.begin_episode(self._features.encode(observation))
        if self._batch.row == 0:
            self._policy_state = self._critic_state = np.zeros(GRU_UNITS, np.float32)
        self._explorer.reset()
        self._mask = mask

    def _choose(self) -> Any:
        batch = self._batch
        return self._explorer.act_and_record(
            batch.features[batch.row], self._mask, batch.actions, batch.allowed, batch.row
        )

    def _observe(self, reward: float, observation: Any, mask: Any, terminated: bool) -> None:
        self._batch.add_step(reward, self._features.encode(observation), terminated)
        self._mask = mask
        if self._batch.steps == self._batch_steps:
            self._update()

    def _update(self) -> None:
        batch = self._batch
        is_step = batch.kinds[: batch.row + 1] != LAST
        self._input_statistics.update(batch.features[: batch.row + 1][is_step])
        self._input_statistics.apply_to(self._policy)
        self._input_statistics.apply_to(self._critic)

        policy = Pass(self._policy, batch, False, self._policy_state)
        critic = Pass(self._critic, batch, True, self._critic_state)
        values = self._value_scale.restore(critic.scores)
        advantages = batch.advantages(values, self.gamma, ADVANTAGE_DECAY)
        targets = np.zeros_like(values)
        returns = (values + advantages)[is_step]
        targets[is_step] = self._value_scale.standardise(returns, values[is_step], self._critic)
        advantages -= advantages[is_step].mean()
        least_scale = LEAST_ADVANTAGE_SCALE * self._value_scale.scale
        advantages /= max(float(advantages[is_step].std()), least_scale)

        self._fit(policy, advantages, critic, targets)
        self._policy_state, self._critic_state = policy.states[-1], critic.states[-1]
        self._steps_learned += batch.steps
        growth = 1 + self._steps_learned // STEPS_PER_BATCH_GROWTH
        self._batch_steps = min(growth * FIRST_BATCH_STEPS, self._batch_limit)
        batch.restart()

    def _fit(self, policy: Pass, advantages: np.ndarray, critic: Pass, targets: np.ndarray) -> None:
        runs = self._batch.runs(LONGEST_RUN if self._recurrent else 1)
        size = math.ceil(len(runs) / self._minibatches)
        samples = self._batch_steps / self._minibatches
        slowdown = 1 + self._steps_learned / RATE_HALVES_AFTER
        entropy_weight = (
            ENTROPY_WEIGHT / slowdown if isinstance(self._actions, DiscreteActions) else 0.0
        )
        # Adam moves every weight about as far, so a wide dense input moves the outputs further.
        slowdown *= math.sqrt(max(1, self._features.numeric.sum() / WIDE_INPUT))
        divergence = 0.0
        for _ in range(self._epochs):
            shuffled = runs.take(self._rng.permutation(len(runs)), axis=0)
            for first in range(0, len(runs), size):
                some = shuffled[first : first + size]
                optimiser = self._critic_optimiser
                critic.add_gradient(optimiser.gradient, some, targets, 0.0)
                optimiser.step(self._critic_rate / slowdown, samples)
                # Clipping alone lets momentum carry a policy far from the one that was sampled.
                if divergence <= self._max_divergence * samples:
                    optimiser = self._policy_optimiser
                    divergence = policy.add_gradient(
                        optimiser.gradient, some, advantages, entropy_weight
                    )
                    optimiser.step(self._policy_rate / slowdown, samples)
        log_deviations = parts(self._policy)["log_deviations"]
        np.clip(log_deviations, *LOG_DEVIATION_RANGE, out=log_deviations)


class MlpAgent(_ActorCritic):
    name = "actor_critic_mlp"
    _recurrent = False
    _largest_batch = 2048
    _epochs = 8
    _minibatches = 8
    _policy_rate = 1.5e-3
    _critic_rate = 6e-3


class GruAgent(_ActorCritic):
    name = "actor_critic_gru"
    _recurrent = True
    _largest_batch = FIRST_BATCH_STEPS  # Finding a use for memory takes many updates.
    _epochs = 4
    _minibatches = 4
    _policy_rate = 3e-3
    _critic_rate = 6e-3


def _read_actions(space: Any, agent_name: str) -> tuple[DiscreteActions | BoxActions, int]:
    """Return a description of the actions, and the number of outputs that they need."""
    actions = read_actions(space)
    if actions is None:
        raise UnsupportedSpace(
            f"{agent_name} needs Discrete, MultiDiscrete, MultiBinary or Box actions, or a Dict "
            f"that is all Box or all of the others, not {space}."
        )
    outputs = actions.size if isinstance(actions, BoxActions) else actions.options
    if not 1 <= outputs <= MAX_OUTPUTS:
        raise UnsupportedSpace(
            f"{agent_name} has from 1 to {MAX_OUTPUTS:,} outputs, but {space} needs {outputs:,}."
        )
    return actions, outputs
