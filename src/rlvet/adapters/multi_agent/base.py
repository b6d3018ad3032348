"""What the adapters for several agents share: one joint environment, and a record of each turn."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gymnasium import Space, spaces

from rlvet.adapters.base import MalformedReturn, StepResult, shape_of
from rlvet.adapters.gym_spaces import as_space
from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.spaces_adapter import SpacesAdapter
from rlvet.core.episode import Ending
from rlvet.core.errors import UsageError, blame
from rlvet.core.kinds import Kind
from rlvet.core.masks import mask_in
from rlvet.core.multi_agent import ALL, ByAgent, MultiAgentApi, Turn, agent_reward, named
from rlvet.core.wording import show, type_name

LARGEST_ROSTER = 1000
_STEP_PARTS = ("observations", "rewards", "terminations", "truncations", "infos")
_OLD = " That is the old interface."


class MultiAgentAdapter(SpacesAdapter):
    """The action is a Dict over the roster, of which only the entries of those to act are sent.

    The reward is the agents' sum and the flags are the whole episode's. `turn` has the raw values.
    Where the bookkeeping leaves no way to go on, the episode ends here and a rule says why.
    """

    kind = Kind.MULTI_AGENT
    api: MultiAgentApi
    observation_space: spaces.Dict
    action_space: spaces.Dict

    def __init__(self, env: Any, reset_kwargs: dict[str, Any]) -> None:
        super().__init__(env)
        self.read_mask, self._options = self._masks, reset_kwargs
        self.lacked_keywords = [key for key in ("seed", "options") if not accepts(env.reset, key)]
        self.turn = Turn()
        self.off_roster_spaces: dict[Any, tuple[Space, Space] | None] = {}
        self.off_roster_actions: ByAgent = {}  # For the next step. The action leaves these out.
        # Every id that it has declared so far. None where it makes its agents up as it goes.
        self.possible_agents: dict[Any, None] | None = None
        self._finished: set[Any] = set()
        declared = self._with_spaces(self._find_agents())
        self.roster = tuple(declared)
        observed, acted = zip(*declared.values(), strict=True)
        # From pairs, as a Dict would sort a dict's keys.
        self.observation_space = spaces.Dict(list(zip(self.roster, observed, strict=True)))
        self.action_space = spaces.Dict(list(zip(self.roster, acted, strict=True)))

    def reset(self, seed: int | None) -> tuple[Any, Any]:
        self._finished, self.off_roster_spaces = set(), {}
        self.turn = self._started(self._call_reset(seed))
        self._find_off_roster_spaces()
        return self.turn.observations, self.turn.infos

    def step(self, action: ByAgent) -> StepResult:
        before = self.turn
        if self._is_over(before):  # Already at reset.
            self.turn = Turn(listed=before.listed, selected=before.selected)
            return {}, 0.0, False, True, {}
        off_roster = self.off_roster_actions
        sent = {
            agent: off_roster[agent] if agent in off_roster else action[agent]
            for agent in before.to_act
        }
        turn = self.turn = self._advance(sent)
        turn.rewards = self._as_numbers(turn.rewards)
        self._finished.update(turn.endings)
        self._find_off_roster_spaces()
        reward = sum((agent_reward(r) for agent, r in turn.rewards.items() if agent != ALL), 0.0)
        over = self._is_over(turn)
        terminated = over and Ending.TERMINATED in turn.endings.values()
        return turn.observations, reward, terminated, over and not terminated, turn.infos

    @property
    def has_wrapped_action_space(self) -> bool:
        return False  # The joint space is rlvet's own, so it cannot be compared with the inner one.

    def spaces_of(self, agent: Any) -> tuple[Space, Space] | None:
        """Return the observation and action space of an agent in this episode."""
        if agent in self.off_roster_spaces or agent not in self.action_space.spaces:
            return self.off_roster_spaces.get(agent)
        return self.observation_space[agent], self.action_space[agent]

    @abstractmethod
    def _started(self, result: Any) -> Turn:
        """Read what `reset` returned."""

    @abstractmethod
    def _advance(self, actions: ByAgent) -> Turn: ...

    def _is_over(self, turn: Turn) -> bool:
        return self._finished.issuperset(turn.to_act)

    def ask_for_space(self, role: str, agent: Any) -> Any:
        """`role` is "observation" or "action"."""
        method = getattr(self.env, f"{role}_space", None)
        return method(agent) if callable(method) else getattr(self.env, f"{role}_spaces")[agent]

    def _reward_spaces(self) -> Iterator[tuple[Any, Any]]:
        """As in MOMAland: a method of the agent, or a dict."""
        declared = getattr(self.inner, "reward_space", None)
        by_agent = getattr(self.inner, "reward_spaces", None) or {}
        for agent in self.roster:
            yield agent, declared(agent) if callable(declared) else by_agent.get(agent, declared)

    def _as_numbers(self, rewards: ByAgent) -> ByAgent:
        if not (known := self._scalarisers):
            return rewards
        return {agent: known[agent](r) if agent in known else r for agent, r in rewards.items()}

    def _listed(self) -> tuple[Any, ...]:
        agents = getattr(self.env, "agents", None)
        if not isinstance(agents, Iterable):
            raise MalformedReturn(f"env.agents is {type_name(agents)}, not a list of live agents.")
        return tuple(agents)

    def _call_reset(self, seed: int | None) -> Any:
        arguments: dict[str, Any] = {}
        if seed is not None and "seed" not in self.lacked_keywords:
            arguments["seed"] = seed
        if self._options:
            arguments["options"] = copy.deepcopy(self._options)
        return self.env.reset(**arguments)

    def _read_possible_agents(self) -> tuple[Any, ...]:
        """The list may grow, or shrink by being the very same list as `agents`."""
        declared = getattr(self._agent_list_owner, "possible_agents", None)
        if declared is not None:
            self.possible_agents = (self.possible_agents or {}) | dict.fromkeys(declared)
        return tuple(self.possible_agents or ())

    @property
    def _agent_list_owner(self) -> Any:
        return self.env

    def _find_agents(self) -> tuple[Any, ...]:
        roster = self._read_possible_agents()
        if not roster:
            first = self._started(self._call_reset(0))
            roster = self._read_possible_agents() or (*first.listed, *first.to_act)
        if not roster:
            raise UsageError("It has no agents. Set possible_agents in the constructor.")
        if len(roster) > LARGEST_ROSTER:
            raise UsageError(f"It has {len(roster):,} agents, and the limit is {LARGEST_ROSTER:,}.")
        return tuple(dict.fromkeys(roster))

    def _with_spaces(self, agents: tuple[Any, ...]) -> dict[Any, tuple[Space, Space]]:
        """One that lacks them is left out, and becomes a finding if it takes part."""
        declared, failures = {}, []
        for agent in agents:
            try:
                declared[agent] = self._declared_spaces(agent)
            except UsageError as failure:
                failures.append(failure)
        if not declared:
            raise failures[0]
        return declared

    def _declared_spaces(self, agent: Any) -> tuple[Space, Space]:
        found = []
        for role in ("observation", "action"):
            name = f"{role} space of {named(agent)}"
            try:
                space = self.ask_for_space(role, agent)
            except Exception as error:
                raise blame(f"Asking for the {name}", error) from None
            found.append(as_space(space, name))
        return found[0], found[1]

    def _find_off_roster_spaces(self) -> None:
        """Find spaces for agents off the roster. If one has none, play cannot go on."""
        fixed = () if self.possible_agents is None else self.action_space.spaces
        for agent in (*self.turn.listed, *self.turn.to_act):
            if agent in fixed or agent in self.off_roster_spaces:
                continue
            self._read_possible_agents()
            if agent in self.turn.to_act:
                try:
                    self.off_roster_spaces[agent] = self._declared_spaces(agent)
                except UsageError:
                    self.off_roster_spaces[agent] = None
        if None in self.off_roster_spaces.values():
            self.turn.to_act = ()

    def _masks(self, observations: ByAgent, infos: ByAgent) -> ByAgent:
        return {a: mask_in(observations.get(a), infos.get(a)) for a in self.turn.to_act}


def read_reset(result: Any) -> Turn:
    if not isinstance(result, tuple) or len(result) != 2:
        hint = _OLD if isinstance(result, dict) else ""
        raise MalformedReturn(
            f"reset() returned {shape_of(result)}, not (observations, infos).{hint}"
        )
    return Turn(
        observations=keyed(result[0], "reset()'s observations"),
        infos=keyed(result[1], "reset()'s infos"),
    )


def read_step(result: Any) -> Turn:
    if not isinstance(result, tuple) or len(result) != len(_STEP_PARTS):
        hint = _OLD if isinstance(result, tuple) and len(result) == 4 else ""
        raise MalformedReturn(
            f"step() returned {shape_of(result)}, not ({', '.join(_STEP_PARTS)}).{hint}"
        )
    parts = zip(result, _STEP_PARTS, strict=True)
    return Turn({}, *(keyed(part, f"step()'s {name}") for part, name in parts))  # type: ignore[arg-type]


def keyed(value: Any, name: str) -> ByAgent:
    if not isinstance(value, Mapping):
        raise MalformedReturn(
            f"In place of {name}, a dict keyed by agent, there is {type_name(value)}: "
            f"{show(value)}."
        )
    return value if isinstance(value, dict) else dict(value)
