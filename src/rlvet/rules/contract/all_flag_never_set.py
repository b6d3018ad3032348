"""Finds an RLlib environment that is never reset once its agents have all finished.

RLlib closes the episode when the last agent finishes, but resets only on `"__all__"`. Until then
it goes on stepping. So does this rule, until that flag is set, a new agent appears, a step raises,
or 10,000 steps have passed.

Why it hurts training: the runner stops at the exception, or samples a finished game for ever.

How to fix: set terminateds["__all__"] or truncateds["__all__"] on the step that finishes the last
agent.
"""

from rlvet.adapters.multi_agent.base import read_step
from rlvet.adapters.multi_agent.rllib import RllibAdapter
from rlvet.core.episode import Ending
from rlvet.core.errors import describe_error, user_frames
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.multi_agent import ALL, ByAgent, MultiAgentEpisode, as_joint
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.sampling import no_op
from rlvet.rules.rule import NotApplicable, Passed, Undecided, experiment

_MOST_IDLE_STEPS = 10_000
_GOES_ON = f'When every agent has finished, "{ALL}" or a new agent follows.'


@experiment("all-flag-never-set", Severity.ERROR, kinds=ONLY_MULTI_AGENT, steps=2000)
def check(context: RuleContext) -> Violation | Passed | None:
    if not isinstance(context.adapter, RllibAdapter):
        raise NotApplicable("It applies to RLlib's MultiAgentEnv.")
    has_ended = False
    while context.steps_left > 0:
        episode = as_joint(context.play_new_episode(context.steps_left))
        if episode.fault:
            break
        has_ended |= episode.ending is not Ending.CONTINUES
        if _ends_unflagged(episode):
            return _go_on(context, context.adapter, episode) or Passed(_GOES_ON)
    if not has_ended:
        raise NotApplicable("No episode ended.")
    return None


def _ends_unflagged(episode: MultiAgentEpisode) -> bool:
    last = episode.turns[-1]
    # A missing key is for all-flag-mismatch, and an agent without spaces for undeclared-agent.
    could_go_on = ALL in last.terminations and None not in episode.off_roster_spaces.values()
    has_ended = episode.ending is not Ending.CONTINUES
    return has_ended and could_go_on and last.flag_of(ALL) is Ending.CONTINUES


def _go_on(
    context: RuleContext, adapter: RllibAdapter, episode: MultiAgentEpisode
) -> Violation | None:
    start = f'At step {episode.length}, every agent has finished, but "{ALL}" is false.'
    reproducer, finished = Reproducer((context.session.script(episode),)), episode.returns.keys()
    actions: ByAgent = {}
    for _ in range(_MOST_IDLE_STEPS):
        if context.budget.seconds_left < 0:
            raise Undecided(f"{start} Time ran out before it was set.")
        try:
            turn = read_step(context.call(UserCall.STEP, adapter.env.step, actions))
        except Exception as error:
            message = f"{start} RLlib steps on, and step() then raises {describe_error(error)}"
            return Violation(message, reproducer, episode.length, frames=user_frames(error))
        if turn.flag_of(ALL) is not Ending.CONTINUES or turn.observations.keys() - finished:
            return None
        # RLlib takes what follows for new episodes, in which whoever is observed acts.
        acting = (agent for agent in turn.observations if turn.flag_of(agent) is Ending.CONTINUES)
        actions = {agent: no_op(adapter.ask_for_space("action", agent)) for agent in acting}
    message = f"{start} It still was {_MOST_IDLE_STEPS:,} steps later, so RLlib never resets it."
    return Violation(message, reproducer, episode.length)
