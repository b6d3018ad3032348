"""Runs a single-agent experiment as each agent sees the environment, and joins the outcomes."""

from dataclasses import replace
from typing import Any

from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.core.multi_agent import about, as_joint, named
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.kinds.multi_agent.agent_view import AgentView
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import MOST_AGENT_VIEWS, Job, NotApplicable, Outcome, Passed, Undecided

_EPISODES_TO_FIND_AGENTS, _STEPS_AN_AGENT = 2, 3


def for_each_agent(context: RuleContext, job: Job) -> Outcome:
    if not isinstance(context.adapter, MultiAgentAdapter):
        return job.gather(context)
    agents = _chosen(context, context.adapter, must_act=bool(job.steps))
    found: dict[Any, Violation] = {}
    stops: dict[Any, Exception] = {}
    for place, agent in enumerate(agents):
        share = max(0, context.steps_left) // (len(agents) - place)
        view = AgentView(context, agent, share, sees_all_agents=job.sees_all_agents)
        try:
            if isinstance(outcome := job.gather(view), Violation):
                found[agent] = _with_joint_scripts(view, outcome)
        except (NotApplicable, Undecided) as stop:
            stops[agent] = stop
    if found:
        return _joined(found)
    for agent, reason in stops.items():
        if isinstance(reason, Undecided):
            raise Undecided(about([agent], str(reason)))
    if tried := [agent for agent in agents if agent not in stops]:
        effort = f", in {count(context.steps_taken, 'step')} in all" if context.steps_taken else ""
        return Passed(f"Not seen for {named(*tried)}{effort}.")
    raise next(iter(stops.values()), Undecided("No agent got a turn."))


def _chosen(context: RuleContext, joint: MultiAgentAdapter, *, must_act: bool) -> list[Any]:
    """Of many agents, one agent with each pair of spaces comes first."""
    if joint.possible_agents is None:
        raise NotApplicable("Without possible_agents, no agent is known to be there every time.")
    agents = list(joint.roster)
    if must_act:
        length = max(20, _STEPS_AN_AGENT * len(agents))
        episodes = [context.play_new_episode(length) for _ in range(_EPISODES_TO_FIND_AGENTS)]
        met = {agent for episode in episodes for agent in as_joint(episode).returns}
        agents = [agent for agent in agents if agent in met]
    by_spaces = {repr(joint.spaces_of(agent)): agent for agent in reversed(agents)}
    preferred = list(dict.fromkeys((*reversed(by_spaces.values()), *agents[-1:], *agents)))
    return [agent for agent in agents if agent in preferred[:MOST_AGENT_VIEWS]]


def _with_joint_scripts(view: AgentView, violation: Violation) -> Violation:
    if violation.reproducer is None or not violation.reproducer.episodes:
        return violation
    scripts, numberings = zip(
        *map(view.as_joint_script, violation.reproducer.episodes), strict=True
    )
    step = None if violation.step is None else numberings[0](violation.step)
    return replace(violation, reproducer=replace(violation.reproducer, episodes=scripts), step=step)


def _joined(found: dict[Any, Violation]) -> Violation:
    shown = min(found.values(), key=lambda seen: (seen.severity or Severity.ERROR).rank)
    alike = [agent for agent, seen in found.items() if seen.message == shown.message]
    others = [agent for agent in found if agent not in alike]
    rest = f" Much the same holds for {named(*others)}." if others else ""
    return replace(shown, message=about(alike, shown.message) + rest)
