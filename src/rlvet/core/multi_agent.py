"""The record of an episode with several agents, and each agent's own part in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from rlvet.core.episode import Ending, Episode, Step
from rlvet.core.kinds import Kind
from rlvet.core.rewards import as_float
from rlvet.core.wording import listing, show

ALL, COMMON = "__all__", "__common__"  # RLlib's keys for what belongs to no one agent.
ByAgent = dict[Any, Any]


class MultiAgentApi(Enum):
    AEC = auto()
    PARALLEL = auto()
    RLLIB = auto()


@dataclass(slots=True)
class Turn:
    """What `reset` or one step gave, keyed by agent as the environment keyed it.

    In an AEC environment it runs until the next live agent's move, so it holds the `last()` of
    any finished agent that was stepped with None on the way.
    """

    actions: ByAgent = field(default_factory=dict)  # Only those that were sent.
    observations: ByAgent = field(default_factory=dict)
    rewards: ByAgent = field(default_factory=dict)
    terminations: ByAgent = field(default_factory=dict)
    truncations: ByAgent = field(default_factory=dict)
    infos: ByAgent = field(default_factory=dict)
    listed: tuple[Any, ...] = ()  # `env.agents` afterwards.
    to_act: tuple[Any, ...] = ()
    endings: dict[Any, Ending] = field(default_factory=dict)  # Of those who finished here.
    selected: Any = None  # AEC: `agent_selection` afterwards.
    # AEC: the reward from `last()`, and the sum of `env.rewards` without and with dead steps.
    claims: dict[Any, tuple[Any, float, float]] = field(default_factory=dict)

    def flag_of(self, agent: Any) -> Ending:
        """Return what the agent's own two flags say."""
        if is_set(self.terminations.get(agent)):
            return Ending.TERMINATED
        return Ending.TRUNCATED if is_set(self.truncations.get(agent)) else Ending.CONTINUES


@dataclass(slots=True)
class MultiAgentEpisode(Episode):
    """`observations`, `infos` and `masks` are dicts by agent, and `rewards` holds the agents' sums.

    Each of `actions` covers the whole roster. `turns` starts with the reset.
    """

    kind = Kind.MULTI_AGENT

    turns: list[Turn] = field(default_factory=list)
    # The observation and action space of each agent that is not on the roster.
    off_roster_spaces: ByAgent = field(default_factory=dict)
    is_first: bool = False  # On its instance.

    @property
    def returns(self) -> dict[Any, float]:
        """Each agent's total reward."""
        totals = {agent: 0.0 for turn in self.turns for agent in turn.to_act}
        for turn in self.turns:
            for agent, reward in turn.rewards.items():
                if agent != ALL:
                    totals[agent] = totals.get(agent, 0.0) + agent_reward(reward)
        return totals

    @property
    def steps(self) -> list[Step]:
        """A row for each agent's action, with what that agent next saw and had earned by then."""
        rows = {agent: iter(own.steps) for agent, own in self.trajectories().items()}
        steps = (next(rows[agent], None) for turn in self.turns for agent in turn.actions)
        return [step for step in steps if step]

    def trajectories(self) -> dict[Any, Episode]:
        trajectories: dict[Any, Episode] = {}
        earned: defaultdict[Any, float] = defaultdict(float)
        for turn in self.turns:
            for agent, action in turn.actions.items():
                trajectories[agent].actions.append(action)
            for agent, reward in turn.rewards.items():
                earned[agent] += agent_reward(reward)
            for agent in dict.fromkeys((*turn.to_act, *turn.endings)):
                if (
                    agent in trajectories
                    and len(trajectories[agent].actions) > trajectories[agent].length
                ):
                    _close_step(trajectories[agent], agent, turn, earned.pop(agent, 0.0))
                elif agent not in trajectories and agent in turn.to_act:
                    own = trajectories[agent] = Episode(self.seed, self.env, fault=self.fault)
                    own.observations.append(turn.observations.get(agent))
                    own.infos.append(turn.infos.get(agent, {}))
        for agent, own in trajectories.items():
            own.agents = [agent] * len(own.actions)
        return trajectories

    def walk(self) -> Iterator[tuple[int, Turn, dict[Any, int]]]:
        """Yield each step's number and turn, and the step on which each earlier agent finished."""
        finished: dict[Any, int] = {}
        for step, turn in enumerate(self.turns):
            yield step, turn, finished
            for agent in turn.endings:
                finished.setdefault(agent, step)


def as_joint(episode: Episode) -> MultiAgentEpisode:
    """For code that runs only where there are several agents."""
    assert isinstance(episode, MultiAgentEpisode)
    return episode


def by_agent(episodes: Iterable[Episode]) -> dict[Any, list[Episode]]:
    """Return each agent's trajectories of at least one step."""
    trajectories: dict[Any, list[Episode]] = {}
    for episode in episodes:
        for agent, own in episode.trajectories().items():
            if own.length:
                trajectories.setdefault(agent, []).append(own)
    return trajectories


def _close_step(own: Episode, agent: Any, turn: Turn, reward: float) -> None:
    own.ending = turn.endings.get(agent, own.ending)
    seen = turn.observations.get(agent)
    own.observations.append(own.observations[-1] if seen is None else seen)
    own.infos.append(turn.infos.get(agent, {}))
    own.rewards.append(reward)
    own.terminations.append(own.ending is Ending.TERMINATED)
    own.truncations.append(own.ending is Ending.TRUNCATED)


def is_set(flag: Any) -> bool:
    try:
        return bool(flag)
    except (ValueError, RuntimeError):  # An array of flags, which a rule reports.
        return True


def agent_reward(reward: Any) -> float:
    """Return 0 for None, as RLlib does."""
    return 0.0 if reward is None else as_float(reward)


def named(*agents: Any) -> str:
    """Return "agent 'a'" or "agents 'a' and 'b'"."""
    return f"{'agents' if len(agents) > 1 else 'agent'} {listing(map(show, agents), most=4)}"


def about(agents: Iterable[Any], message: str) -> str:
    """Put the agents' names before a message, unless there is only the lone one."""
    several = [agent for agent in agents if agent is not None]
    return f"A{named(*several)[1:]}: {message}" if several else message
