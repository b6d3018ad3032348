"""Small trainers in plain Python. `quirk` names a bug, or an unusual but sound design."""

import math
import os
import random
import time
from collections import defaultdict, deque
from types import SimpleNamespace

from gymnasium import spaces


def key(observation):
    return observation if isinstance(observation, int) else observation.tobytes()


def softmax(scores):
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


class Normaliser:
    """Divides rewards by the running deviation of the discounted return, and clips them."""

    def __init__(self, gamma):
        self.gamma, self.total, self.count, self.mean, self.squares = gamma, 0.0, 0, 0.0, 0.0

    def __call__(self, reward, ended):
        self.total = self.total * self.gamma + reward
        self.count += 1
        step = self.total - self.mean
        self.mean += step / self.count
        self.squares += step * (self.total - self.mean)
        self.total *= not ended
        return max(-10, min(10, reward / math.sqrt((self.squares + 1e-4) / self.count)))


def actor_critic(make_env, *, gamma, steps, seed, quirk="", rate=0.05, trace=0.7):
    """Three environments, rollouts of ten steps, and lambda-returns."""
    rng, envs = random.Random(seed), [make_env() for _ in range(3)]
    choices = range(envs[0].action_space.n)
    start = 5.0 if quirk == "optimistic" else 0.0
    values, scores = defaultdict(lambda: start), defaultdict(lambda: [0.0] * len(choices))
    states = [key(env.reset(seed=seed + n)[0]) for n, env in enumerate(envs)]
    normalise, mean_reward = Normaliser(gamma), 0.0
    gamma = {"gamma twice": gamma**2, "gamma fixed": 0.99, "no gamma": 1}.get(quirk, gamma)
    for taken in range(0, steps, 30):
        rollouts = [[] for _ in envs]
        for _ in range(10):
            for n, env in enumerate(envs):
                chances = softmax(scores[states[n]])
                action = int(rng.random() < chances[1])
                reached, reward, terminated, truncated, _ = env.step(action)
                ended = terminated or truncated
                if quirk == "normalised":
                    reward = normalise(reward, ended)
                elif quirk == "centred":
                    mean_reward += 0.01 * (reward - mean_reward)
                    reward -= mean_reward
                elif quirk == "entropy":
                    reward -= 0.5 * math.log(chances[action])
                elif quirk == "scaled":
                    reward *= 0.01
                rollouts[n].append([states[n], action, reward, key(reached), terminated, truncated])
                states[n] = key(env.reset()[0] if ended else reached)
            if quirk == "any ending":
                ended = any(rollout[-1][4] for rollout in rollouts)
                for rollout in rollouts:
                    rollout[-1][4] = ended
        rows = [row for one in rollouts for row in _advantages(one, values, gamma, trace, quirk)]
        size = rate * min(1, 3 * (1 - taken / steps))
        for state, action, advantage, target in _misalign(rows, quirk, rng):
            values[state] += size * (target - values[state]) * (-0.02 if quirk == "ascent" else 1)
            for choice, chance in enumerate(softmax(scores[state])):
                scores[state][choice] += size * advantage * ((choice == action) - chance)
                if quirk == "decays its scores":
                    scores[state][choice] *= 1 - size / 2

    def act(observation):
        row = scores[key(observation + 1 if quirk == "other input" else observation)]
        if quirk == "entropy":
            return int(rng.random() < softmax(row)[1])
        return row.index(min(row) if quirk == "argmin" else max(row))

    if quirk == "no critic":
        return SimpleNamespace(act=act)
    return SimpleNamespace(act=act, value=lambda observation: values[key(observation)])


def _advantages(rollout, values, gamma, trace, quirk):
    shift = {"reward late": 1, "reward early": -1, "flags late": 1}.get(quirk, 0)
    for column in (4, 5) if quirk == "flags late" else (2,) * abs(shift):
        shifted = deque(row[column] for row in rollout)
        shifted.rotate(shift)
        for row, entry in zip(rollout, shifted, strict=True):
            row[column] = entry
    advantage = 0.0
    for back, row in enumerate(reversed(rollout)):
        state, action, reward, reached, terminated, truncated = row
        future = gamma * values[reached]
        if truncated:
            future *= {"cut is end": 0, "cut undiscounted": 1 / gamma}.get(quirk, 1)
            reward *= quirk != "cut reward lost"
            terminated &= quirk != "cut beats end"
        if (terminated and quirk != "never ends") or (quirk == "no last value" and not back):
            future = 0.0
        goes_on = not terminated and (not truncated or quirk == "trace through cut")
        advantage = reward + future - values[state] + gamma * trace * goes_on * advantage
        if truncated and quirk == "cut masked":
            advantage = 0.0
        yield state, action, advantage, advantage + values[state] * (quirk != "advantage target")


def _misalign(rows, quirk, rng):
    columns = [list(column) for column in zip(*rows, strict=True)]
    if quirk == "axes mixed":
        columns[0] = [state for t in range(10) for state in columns[0][t::10]]
    if quirk == "targets shuffled":
        rng.shuffle(columns[3])
    if quirk == "actions misplaced":
        columns[1].reverse()
    return zip(*columns, strict=True)


def q_learning(make_env, *, gamma, steps, seed, quirk="", lookahead=1, sync=1, rate=0.2):
    """n-step Q-learning in one environment, with a target table copied every `sync` steps."""
    rng, env = random.Random(seed), make_env()
    if quirk == "discrete only" and not isinstance(env.observation_space, spaces.Discrete):
        raise TypeError("It needs Discrete observations.")
    choices = range(env.action_space.n)
    table, target, recent = defaultdict(lambda: [0.0] * len(choices)), {}, deque()
    state = key(env.reset(seed=seed)[0])
    for step in range(1, steps + 1):
        row = table[state]
        action = rng.choice(choices) if rng.random() < 0.3 else row.index(max(row))
        reached, reward, terminated, truncated, _ = env.step(action)
        recent.append((state, action, reward))
        state = key(reached)
        is_end = terminated or (truncated and quirk == "cut is end")
        state_valued = recent[-1][0] if quirk == "same state" else state
        future = 0 if is_end else max(table[state_valued]) if sync == 1 else target.get(state, 0)
        while recent and (terminated or truncated or len(recent) == lookahead):
            total = sum(gamma**k * entry[2] for k, entry in enumerate(recent))
            total += gamma ** (1 if quirk == "one gamma" else len(recent)) * future
            old, chosen, _ = recent.popleft()
            table[old][chosen] += rate * (total - table[old][chosen])
        if terminated or truncated:
            state = key(env.reset()[0])
        if sync > 1 and step % sync == 0:
            target = {old: max(row) for old, row in table.items()}
    return SimpleNamespace(
        act=lambda observation: max(choices, key=table[key(observation)].__getitem__),
        value=lambda observation: max(table[key(observation)]),
    )


def gaussian(make_env, *, gamma, steps, seed, quirk=""):
    """A squashed Gaussian policy with a one-step critic. It takes only Box actions."""
    rng, env = random.Random(seed), make_env()
    low, high = float(env.action_space.low[0]), float(env.action_space.high[0])
    means, values = defaultdict(float), defaultdict(float)

    def scale(raw, is_training):
        if quirk == "never scaled" or (quirk == "act unscaled" and not is_training):
            return [math.tanh(raw)]
        if quirk == "unclipped":
            return [(high + low) / 2 + raw * (high - low) / 2]
        return [low + (math.tanh(raw) + 1) * (high - low) / 2]

    state = key(env.reset(seed=seed)[0])
    for step in range(steps):
        noise, size = rng.gauss(0, 0.3), 0.1 * (1 - step / steps)
        reached, reward, terminated, truncated, _ = env.step(scale(means[state] + noise, True))
        error = reward + gamma * (not terminated) * values[key(reached)] - values[state]
        values[state] += size * error
        means[state] += 4 * size * error * noise
        state = key(env.reset()[0] if terminated or truncated else reached)
    return SimpleNamespace(
        act=lambda observation: scale(means[key(observation)], False),
        value=lambda observation: values[key(observation)],
    )


class Remembering:
    """Q-learning on the last two observations."""

    def __init__(self, quirk):
        self.quirk, self.previous, self.table = quirk, None, defaultdict(lambda: [0.0, 0.0])

    def row(self, observation):
        return self.table[self.previous, key(observation)]

    def reset(self):
        if self.quirk != "reset does nothing":
            self.previous = None

    def act(self, observation):
        row = self.row(observation)
        self.previous = None if self.quirk == "no memory" else key(observation)
        return row.index(max(row))

    def value(self, observation):
        return max(self.row(observation))


def recurrent(make_env, *, gamma, steps, seed, quirk=""):
    rng, env, agent = random.Random(seed), make_env(), Remembering(quirk)
    assert isinstance(env.action_space, spaces.Discrete)
    observation, _ = env.reset(seed=seed)
    for step in range(steps):
        row, action = agent.row(observation), agent.act(observation)
        action = rng.randrange(2) if rng.random() < 0.3 else action
        observation, reward, terminated, truncated, _ = env.step(action)
        target = reward + gamma * (not terminated) * agent.value(observation)
        row[action] += 0.3 * (1 - step / steps) * (target - row[action])
        if terminated or truncated:
            observation, _ = env.reset()
            if quirk != "never cleared" and (terminated or quirk != "kept at a cut"):
                agent.previous = None
    return agent


def broken(make_env, *, gamma, steps, seed, quirk, everywhere=True):
    """Fails outright: on every problem, or only on those with more than eight states."""
    agent = q_learning(make_env, gamma=gamma, steps=steps, seed=seed)
    if not everywhere and make_env().observation_space.shape[0] <= 8:
        return agent
    if quirk == "raises":
        raise RuntimeError("the [bold]buffer[/bold] is full")
    if quirk == "hangs":
        time.sleep(600)
    if quirk == "dies":
        os.abort()
    if quirk == "runs on":
        q_learning(make_env, gamma=gamma, steps=10**12, seed=seed)
    if quirk == "saves":
        with open("model.txt", "w") as file:  # noqa: PTH123
            file.write("a toy")
    agent.value = {"nan": lambda _: math.nan, "row": lambda _: [0, 1]}.get(quirk, agent.value)
    agent.act = {"no act": None, "pair": lambda _: (0, None)}.get(quirk, agent.act)
    return agent
