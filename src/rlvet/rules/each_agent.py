"""Runs a single-agent experiment from the seat of each agent, and joins the outcomes."""

from dataclasses import replace
from typing import Any

from rlvet.core.team import TeamEpisode, about, named
from rlvet.core.trial import Severity, Sighting
from rlvet.core.wording import count
from rlvet.rollout.lab import Lab
from rlvet.rollout.seat import Seat
from rlvet.rollout.team_session import TeamSession
from rlvet.rules.rule import MOST_SEATS, NotApplicable, Passed, Study, Undecided

_EPISODES_TO_MEET, _STEPS_AN_AGENT = 2, 3


def for_each_agent(lab: Lab, study: Study) -> Sighting | Passed:
    agents = _chosen(lab, must_act=bool(study.steps))
    found: dict[Any, Sighting] = {}
    stops: dict[Any, Exception] = {}
    for place, agent in enumerate(agents):
        share = max(0, lab.steps_left) // (len(agents) - place)
        seat = Seat(lab, agent, share, sees_team=study.sees_team)
        try:
            if isinstance(outcome := study.gather(seat), Sighting):
                found[agent] = _for_the_team(seat, outcome)
        except (NotApplicable, Undecided) as stop:
            stops[agent] = stop
    if found:
        return _joined(found)
    for agent, reason in stops.items():
        if isinstance(reason, Undecided):
            raise Undecided(about([agent], str(reason)))
    if tried := [agent for agent in agents if agent not in stops]:
        effort = f", in {count(lab.steps_taken, 'step')} in all" if lab.steps_taken else ""
        return Passed(f"Not seen for {named(*tried)}{effort}.")
    raise next(iter(stops.values()), Undecided("No agent got a turn."))


def _chosen(lab: Lab, *, must_act: bool) -> list[Any]:
    """Of a large team, one agent with each pair of spaces comes first."""
    assert isinstance(lab.session, TeamSession)
    team = lab.session.adapter
    if team.possible_agents is None:
        raise NotApplicable("Without possible_agents, no agent is known to be there every time.")
    agents = list(team.roster)
    if must_act:
        length = max(20, _STEPS_AN_AGENT * len(agents))
        episodes = [lab.improvise(length) for _ in range(_EPISODES_TO_MEET)]
        met = {agent for e in episodes if isinstance(e, TeamEpisode) for agent in e.returns}
        agents = [agent for agent in agents if agent in met]
    kinds = {repr(team.spaces_of(agent)): agent for agent in reversed(agents)}
    chosen = list(dict.fromkeys((*reversed(kinds.values()), *agents[-1:], *agents)))[:MOST_SEATS]
    return [agent for agent in agents if agent in chosen]


def _for_the_team(seat: Seat, sighting: Sighting) -> Sighting:
    if sighting.trial is None or not sighting.trial.episodes:
        return sighting
    scripts, numberings = zip(*map(seat.for_the_team, sighting.trial.episodes), strict=True)
    step = None if sighting.step is None else numberings[0](sighting.step)
    return replace(sighting, trial=replace(sighting.trial, episodes=scripts), step=step)


def _joined(found: dict[Any, Sighting]) -> Sighting:
    shown = min(found.values(), key=lambda seen: (seen.severity or Severity.ERROR).rank)
    alike = [agent for agent, seen in found.items() if seen.message == shown.message]
    others = [agent for agent in found if agent not in alike]
    rest = f" Much the same holds for {named(*others)}." if others else ""
    return replace(shown, message=about(alike, shown.message) + rest)
