"""Small PettingZoo games, sound and faulty."""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

MOVES = (-1, 0, 1)


class Ferries(ParallelEnv):
    """Each ferry sails to its own pier at 6, and leaves on arriving. Both see both positions."""

    metadata = {"render_modes": []}
    render_mode = None
    limit = 12

    def __init__(self):
        self.possible_agents = ["north", "south"]
        self.seen, self.done = spaces.Box(0, 6, (2,), np.float32), spaces.Discrete(3)
        self.rng = np.random.default_rng()

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.done

    def observe(self, agent):
        return np.array(list(self.at.values()), np.float32)

    def info(self, agent):
        return {"arrived": self.at[agent] == 6}

    def pay(self, agent, before):
        return float(self.at[agent] - before) - 0.1

    def move(self, agent, action):
        self.at[agent] = min(6, max(0, self.at[agent] + MOVES[action]))

    def reset(self, seed=None, options=None):
        self.rng = self.rng if seed is None else np.random.default_rng(seed)
        self.agents, self.time = list(self.possible_agents), 0
        self.at = {agent: int(self.rng.integers(3)) for agent in self.agents}
        return tuple({a: read(a) for a in self.agents} for read in (self.observe, self.info))

    def step(self, actions):
        live, before, self.time = self.agents, dict(self.at), self.time + 1
        for agent in live:
            self.move(agent, actions[agent])
        arrived = {agent: self.at[agent] == 6 for agent in live}
        late = {agent: self.time >= self.limit and not arrived[agent] for agent in live}
        self.agents = [agent for agent in live if not (arrived[agent] or late[agent])]
        rewards = {agent: self.pay(agent, before[agent]) for agent in live}
        infos = {agent: self.info(agent) for agent in live}
        return {agent: self.observe(agent) for agent in live}, rewards, arrived, late, infos


def ferries_in_turn():
    return parallel_to_aec(Ferries())


class Masked(Ferries):
    """Sound, though the other ferry changes the observation while a masked move does nothing."""

    def observe(self, agent):
        return np.array([self.at[agent], abs(self.at["north"] - self.at["south"])], np.float32)

    def info(self, agent):
        return {"action_mask": np.array([self.at[agent] > 0, 1, 1], np.int8)}


class MaskOfTheOther(Masked):
    def info(self, agent):
        return super().info("north")


class EmptyMask(Masked):
    def info(self, agent):
        is_stuck = agent == "south" and self.at[agent] == 4
        return {"action_mask": super().info(agent)["action_mask"] * (not is_stuck)}


class Overshoots(Ferries):
    def observe(self, agent):
        return super().observe(agent) + np.float32(agent == "south")


class Doubles(Ferries):
    def observe(self, agent):
        return super().observe(agent).astype(float if agent == "south" else np.float32)


class NanAtThePier(Ferries):
    def pay(self, agent, before):
        return np.nan if agent == "south" and self.at[agent] == 6 else super().pay(agent, before)


class OneBuffer(Ferries):
    def observe(self, agent):
        if agent == "north":
            return super().observe(agent)
        buffer = vars(self).setdefault("buffer", np.zeros(2, np.float32))
        buffer[:] = super().observe(agent)
        return buffer


class OneDict(Ferries):
    def step(self, actions):
        observations, *rest = super().step(actions)
        shared = vars(self).setdefault("shared", {})
        shared.clear()
        shared.update(observations)
        return shared, *rest


class KeepsItsBonus(Ferries):
    """Only the split of the reward changes, so the team's sum hides it."""

    trips = 0

    def pay(self, agent, before):
        self.trips += agent == "north"
        return super().pay(agent, before) + (self.trips > 30) * (1 if agent == "north" else -1)


class IgnoresTheSeed(Ferries):
    def reset(self, seed=None, options=None):
        return super().reset()


class SouthIsAnchored(Ferries):
    def move(self, agent, action):
        super().move(agent, 1 if agent == "south" else action)


class SouthIsUnpaid(Ferries):
    def pay(self, agent, before):
        return 0.0 if agent == "south" else super().pay(agent, before)


class SouthSeesLate(Ferries):
    def observe(self, agent):
        return np.full(2, self.at[agent], np.float32)

    def step(self, actions):
        earlier = self.observe("south")
        observations, *rest = super().step(actions)
        return observations | {"south": earlier} if "south" in observations else observations, *rest


class TimeIsFatal(Ferries):
    def step(self, actions):
        observations, rewards, arrived, late, infos = super().step(actions)
        ended = {agent: arrived[agent] or late[agent] for agent in late}
        return observations, rewards, ended, dict.fromkeys(late, False), infos


class Stowaway(Ferries):
    def reset(self, seed=None, options=None):
        self.possible_agents = ["north", "south", "tug"]
        try:
            return super().reset(seed)
        finally:
            self.possible_agents = ["north", "south"]


class ReportsAfterLeaving(Ferries):
    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        return observations, dict.fromkeys(self.possible_agents, 0.0) | rewards, *rest


class SlipsAway(Ferries):
    def step(self, actions):
        observations, rewards, arrived, *rest = super().step(actions)
        return observations, rewards, dict.fromkeys(arrived, False), *rest


class NoLastLook(Ferries):
    def step(self, actions):
        observations, *rest = super().step(actions)
        return {agent: observations[agent] for agent in self.agents}, *rest


class PaysOnlyMovers(Ferries):
    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        return observations, {a: r for a, r in rewards.items() if actions[a] != 1}, *rest


class OldStep(Ferries):
    def step(self, actions):
        observations, rewards, arrived, _, infos = super().step(actions)
        return observations, rewards, arrived, infos


class PaysForSpeed(Ferries):
    """Sailing to and fro earns more than arriving."""

    limit = 20

    def pay(self, agent, before):
        return float(abs(self.at[agent] - before))


class Race(Ferries):
    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        mean = sum(rewards.values()) / len(rewards)
        return observations, {agent: reward - mean for agent, reward in rewards.items()}, *rest


class Pile(AECEnv):
    """Three players add 1 or 2 to their own piles in turn, and each is out on reaching 5."""

    metadata = {"render_modes": []}
    render_mode = None

    def __init__(self):
        self.possible_agents = ["a", "b", "c"]
        self.seen, self.done = spaces.Discrete(7), spaces.Discrete(2)

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.done

    def observe(self, agent):
        return np.int64(self.piles[agent])

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection = list(self.possible_agents), "a"
        self.piles, self.rewards, self._cumulative_rewards = (
            dict.fromkeys(self.agents, 0) for _ in range(3)
        )
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {} for agent in self.agents}

    def after(self, agent):
        return self.agents[(self.agents.index(agent) + 1) % len(self.agents)]

    def settle(self, agent):
        self._cumulative_rewards[agent] = 0
        self._accumulate_rewards()

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        self._clear_rewards()
        self.piles[agent] += 1 + int(action)
        self.rewards[agent] = 1 + int(action)
        self.terminations[agent] = self.piles[agent] >= 5
        self.settle(agent)
        self.agent_selection = self.after(agent)
        self._deads_step_first()


class NeverClears(Pile):
    def settle(self, agent):
        self._accumulate_rewards()


class FixedRota(Pile):
    def after(self, agent):
        return {"a": "b", "b": "c", "c": "a"}[agent]


class SkipsOnLeaving(Pile):
    def after(self, agent):
        following = super().after(agent)
        return (
            super().after(following) if self.terminations[agent] and self.agents[2:] else following
        )


class StaysWhenOut(Pile):
    def _was_dead_step(self, action):
        pass


class ClearsTheTable(Pile):
    def step(self, action):
        super().step(action)
        if any(self.terminations.values()):
            self.terminations, self.agents = dict.fromkeys(self.agents, True), []


class ForgetsThird(Pile):
    def after(self, agent):
        return "b" if agent == "a" else "a"

    def settle(self, agent):
        super().settle(agent)
        self.terminations = dict.fromkeys(self.agents, self.terminations[agent])


class Claims(Pile):
    """Each claims a free cell in turn, or resigns. Claiming a taken cell forfeits the game."""

    def __init__(self):
        self.possible_agents = ["a", "b"]
        self.seen, self.done = spaces.Box(-1, 1, (5,), np.int8), spaces.Discrete(6)

    def observe(self, agent):
        return self.cells * np.int8(1 if agent == "a" else -1)

    def reset(self, seed=None, options=None):
        super().reset()
        self.cells = np.zeros(5, np.int8)
        self.tell(self.cells)

    def tell(self, before):
        mask = np.append(self.cells == 0, 1).astype(np.int8)
        self.infos = {agent: {"action_mask": mask} for agent in self.agents}

    def step(self, action):
        agent, before = self.agent_selection, self.cells.copy()
        if self.terminations[agent]:
            return self._was_dead_step(action)
        self._clear_rewards()
        loses = action == 5 or bool(self.cells[action])
        if not loses:
            self.cells[action] = 1 if agent == "a" else -1
        self.rewards[agent] = -int(loses)
        self.terminations = dict.fromkeys(self.agents, bool(loses or self.cells.all()))
        self.tell(before)
        self.settle(agent)
        self.agent_selection = self.after(agent)
        return None


class MaskFromBeforeTheMove(Claims):
    def tell(self, before):
        mask = np.append(before == 0, 1).astype(np.int8)
        self.infos = {agent: {"action_mask": mask} for agent in self.agents}


class RosterIsTheLiveList(Pile):
    """Sound, as the list that shrinks is made anew for each episode."""

    def reset(self, seed=None, options=None):
        self.possible_agents = ["a", "b", "c"]
        super().reset()
        self.agents = self.possible_agents


class UsesUpItsRoster(Pile):
    def reset(self, seed=None, options=None):
        super().reset()
        self.agents = self.possible_agents


class RollsWhenWatched(Pile):
    """Looking draws from the generator that the moves draw from."""

    def reset(self, seed=None, options=None):
        super().reset()
        self.rng = np.random.default_rng(seed)

    def observe(self, agent):
        return np.int64(min(6, self.piles[agent] + self.rng.integers(2)))


class Vans(Ferries):
    """Three vans drive round a ring road. Each is paid at the depot and fined at the camera."""

    limit, stops = 20, 12

    def __init__(self):
        super().__init__()
        self.possible_agents = ["van_0", "van_1", "van_2"]
        self.seen = spaces.Box(0, self.stops, (2,), np.float32)

    def observe(self, agent):
        return np.float32([self.at[agent], self.time % self.stops])

    def info(self, agent):
        return {}

    def start(self, agent):
        return int(self.rng.integers(self.stops))

    def fine(self, agent):
        return 2.0 * (self.at[agent] == 3)

    def pay(self, agent):
        return 5.0 * (self.at[agent] == 9) - self.fine(agent)

    def reset(self, seed=None, options=None):
        self.rng = self.rng if seed is None else np.random.default_rng(seed)
        self.agents, self.time = list(self.possible_agents), 0
        self.at = {agent: self.start(agent) for agent in self.agents}
        return tuple({a: read(a) for a in self.agents} for read in (self.observe, self.info))

    def step(self, actions):
        live, self.time = self.agents, self.time + 1
        self.at = {agent: (self.at[agent] + MOVES[actions[agent]]) % self.stops for agent in live}
        self.agents = live if self.time < self.limit else []
        seen, paid, infos = ({a: f(a) for a in live} for f in (self.observe, self.pay, self.info))
        return seen, paid, dict.fromkeys(live, False), dict.fromkeys(live, not self.agents), infos


class LastTakesTheFines(Vans):
    def fine(self, agent):
        return sum(map(super().fine, self.at)) if agent == "van_2" else 0.0


class OneVanIsNearer(Vans):
    limit = 2

    def start(self, agent):
        return 8 if agent == "van_0" else 6


class VansOfTwoMinds(Vans):
    """The first van gains what the second loses by meeting it."""

    def __init__(self):
        super().__init__()
        del self.possible_agents[2]

    def pay(self, agent):
        return (self.at["van_0"] == self.at["van_1"]) * (1.0 if agent == "van_0" else -1.0)


class AllSeeTheFirstVan(Vans):
    def observe(self, agent):
        return super().observe("van_0")
