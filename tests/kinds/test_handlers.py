import math

import pytest
from support.rule_context import open_context

from rlvet.adapters.base import Adapter, CallingConvention
from rlvet.adapters.factory import EnvFactory, Recogniser
from rlvet.core.kinds import ENVIRONMENTS, Kind
from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef, Target
from rlvet.kinds.multi_agent.agent_view import AgentView
from rlvet.kinds.registry import all_handlers, handler_for
from rlvet.rollout.trace import step_line

# A target of each kind, and how its trace shows the no-op.
EXAMPLES = {
    Kind.SINGLE_AGENT: ("CartPole-v1", "step 1: action 0 -> observation "),
    Kind.MULTI_AGENT: ("specimens.games:Ferries", "step 1: actions {'north': 0, 'south': 0} -> "),
    Kind.TOOLS: ("specimens.tool_envs:Orchard", "step 1: stop -> score "),
}


@pytest.mark.parametrize("kind", sorted(ENVIRONMENTS))
def test_a_kind_recognises_plays_and_describes_its_targets(kind):
    target, start = EXAMPLES[kind]
    context = open_context(target)
    assert context.traits.kind is kind
    assert context.handler is handler_for(kind)
    episode = context.play(Script(0, (context.traits.no_op_action,)))
    assert episode.kind is kind
    assert step_line(episode, 1).startswith(start)


def test_a_kind_may_claim_a_target_before_it_is_called_as_a_factory():
    class Scorer(Adapter):
        def reset(self, seed):
            return "", {}

        def step(self, action):
            return "", 1.0, True, False, {}

    class Scorers(Recogniser):
        def builder_for(self, target):
            return lambda: Scorer(target.source.text)

    target = Target(ObjectRef("specimens.text_rewards:correct"))
    factory = EnvFactory(target, [*all_handlers(), Scorers()])
    assert factory.build(CallingConvention()).env == target.source.text
    assert not factory.is_instance


def test_an_agents_view_has_its_own_traits_and_spends_the_joint_steps():
    context = open_context("specimens.games:Ferries")
    view = AgentView(context, "south", steps=10)
    assert (view.traits.kind, view.traits.no_op_action) == (Kind.SINGLE_AGENT, 0)
    assert (context.traits.kind, context.traits.agent_count) == (Kind.MULTI_AGENT, 2)
    view.play(Script(0, (0, 0, 0)))
    assert (view.steps_left, context.steps_taken, view.budget.deadline) == (7, 3, math.inf)
    assert not view.renew(insist=True)
