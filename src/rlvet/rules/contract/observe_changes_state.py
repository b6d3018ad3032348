"""Finds an `observe()` that changes how a turn-based game goes on.

The same moves are played twice, once with a look at every live agent's observation before each.

Why it hurts training: a centralised critic, a logger or the conversion to a Parallel environment
asks what the waiting agents see. The game that they get is then not the one that was tested.

How to fix: make observe() only read the state. Work out in step() whatever step() needs, such as
the legal moves, and draw any noise there too.
"""

from rlvet.adapters.multi_agent.aec import AecAdapter
from rlvet.core.episode import Ending
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.paired_play import effect_of, first_violation
from rlvet.rules.rule import NotApplicable, Stage, experiment


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    if not isinstance(context.adapter, AecAdapter):
        raise NotApplicable("Only an AEC environment has observe().")

    def look() -> None:
        env = context.adapter.env
        for agent in list(env.agents) if context.session.episode.ending is Ending.CONTINUES else ():
            try:
                context.call(UserCall.STEP, env.observe, agent)
            except Exception:
                raise NotApplicable("observe() raises for an agent that is not to move.") from None

    situation = "Calling observe() for every agent between moves changed the episode"
    return effect_of(context, reproducer.episodes[-1], look, situation)


@experiment(
    "observe-changes-state",
    Severity.WARNING,
    recheck=observe,
    kinds=ONLY_MULTI_AGENT,
    steps=400,
    stage=Stage.RISKY,
    compares=True,
)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, lengths=(30, 60))
