"""Finds a `step` whose observation was taken before the action was applied, or never refreshed.

Two plays differ in one action. The observation lags if the change never shows until one step later,
and either the reward answers at once or the first step always repeats what `reset` showed. If the
reward lags just as much, the delay may be the physics, and this is a note.

Why it hurts training: the policy acts on the state before last, and rewards are credited to the
wrong states.

How to fix: build the observation last in step(), after the action has been applied and the
simulator has advanced.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.columns import reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rules.rule import Passed, experiment

_FEWEST = 8
_LONGEST_LEAD = 6


@dataclass
class _Responses:
    """How pairs of plays that differ in one action came apart."""

    pairs: list[Episode] = field(default_factory=list)
    seen_a_step_later: int = 0
    paid_a_step_later: int = 0
    ever_moved: bool = False
    first_step_moved: bool = False
    reward_gaps: defaultdict[str, set[float]] = field(default_factory=lambda: defaultdict(set))

    @property
    def paid_at_once(self) -> bool:
        """A cost on the action alone gives one gap for each pair of actions, so it is left out."""
        return any(len(gaps) > 1 for gaps in self.reward_gaps.values())


@experiment(
    "stale-observation", Severity.WARNING, steps=600, enough=150, compares=True, each_agent=True
)
def check(context: RuleContext) -> Violation | Passed | None:
    responses, draw = _Responses(), context.sampler.random
    candidates = list(islice(context.sampler.uniform(), 4))
    for _ in range(context.budget.steps):
        if context.steps_left <= 0:
            break
        script = context.new_script(draw.randint(2, _LONGEST_LEAD + 2), context.sampler.uniform())
        step = max(1, len(script.actions) - 1)
        pair = context.new_script(
            2, iter(draw.sample(context.sampler.choices * 2 or candidates, 2))
        ).actions
        plays = [_with_action(context, script, step, action) for action in (pair[0], pair[-1])]
        if min(play.length for play in plays) <= step or pair[0] == pair[-1]:
            continue
        first, second = plays
        if difference(first.observations[step], second.observations[step]):
            return Passed("An action shows in the observation that its own step returns.")
        _record(responses, first, second, step, repr(pair))
    return _verdict(context, responses)


def _with_action(context: RuleContext, script: Script, step: int, action: object) -> Episode:
    actions = (*script.actions[: step - 1], action, *script.actions[step:])
    return context.play(Script(script.seed, actions))


def _record(responses: _Responses, first: Episode, second: Episode, step: int, pair: str) -> None:
    responses.pairs.append(first)
    responses.first_step_moved |= bool(difference(*first.observations[:2]))
    responses.ever_moved |= any(difference(first.observations[0], o) for o in first.observations)
    responses.seen_a_step_later += bool(difference(first.observations[-1], second.observations[-1]))
    rewards = reward_column(
        [play.rewards[row] for play in (first, second) for row in (step - 1, step)]
    )
    if rewards is not None:
        responses.reward_gaps[pair].add(round(rewards[0] - rewards[2], 5))
        responses.paid_a_step_later += bool(rewards[1] != rewards[3])


def _verdict(context: RuleContext, responses: _Responses) -> Violation | None:
    if len(responses.pairs) < _FEWEST:
        return None
    example = responses.pairs[0]
    reproducer, start = (
        Reproducer((context.session.script(example),)),
        show(example.observations[0]),
    )
    if responses.seen_a_step_later >= _FEWEST // 2:
        if responses.first_step_moved and not responses.paid_at_once:
            return None  # Inertia.
        opening = f"The first step returns what reset() did ({start})."
        if responses.first_step_moved:
            opening = "The reward answers an action at once, but the observation does not."
        delayed = responses.paid_a_step_later >= _FEWEST // 2 and not responses.paid_at_once
        return Violation(
            f"{opening} In {len(responses.pairs)} pairs "
            "of plays, a changed action never showed in its own step's observation, and "
            f"{responses.seen_a_step_later} times showed in the next."
            + (" The reward lags as well, so this may be a real delay." if delayed else ""),
            reproducer,
            1,
            Severity.NOTE if delayed else None,
        )
    starts_vary = any(
        difference(example.observations[0], e.observations[0]) for e in responses.pairs
    )
    rewards = [reward_column(episode.rewards) for episode in responses.pairs]
    distinct = {reward for column in rewards if column is not None for reward in column}
    gaps = [gap for gaps in responses.reward_gaps.values() for gap in gaps]
    if context.adapter.has_other_agents and not any(gaps) and not responses.paid_a_step_later:
        return None  # Paid for what others do, it may only be there to pass on what it was shown.
    # A bandit also shows one observation throughout, but it is the same one, or pays in few sizes.
    if not responses.ever_moved and starts_vary and len(distinct) > 2 * _FEWEST:
        message = (
            f"In {len(responses.pairs)} episodes the observation never changed from what reset() "
            f"gave, such as {start}, though the reward did."
        )
        return Violation(message, reproducer, 1)
    return None
