"""Finds action masks that disagree with what the actions do.

A mask may mean "legal" or "has an effect", so the rule first learns what this environment does:
it tries every action from a sample of states. It warns when masked actions often leave the
observation as it was, or raise, and yet one of them works like any other; when an allowed action
changes nothing and gets the penalty for a refusal; or when the mask seems to be inverted. Only
Discrete actions are compared.

With several agents, only the entries of the observation that no other agent moves count as an
effect, and a move that ends the game with nothing changed counts as refused.

Why it hurts training: the policy is never shown a move that it needs, and is offered others
that do nothing.

How to fix: compute the mask from the state that is being returned, with the test that step()
uses, in reset() too.
"""

from collections import Counter
from dataclasses import dataclass, replace

from rlvet.core.episode import Ending
from rlvet.core.masks import MASK_KEY
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import moment, show
from rlvet.kinds.multi_agent.agent_view import AgentViewAdapter
from rlvet.rollout.columns import reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import Entry, changed_entries
from rlvet.rollout.masks import usable_mask
from rlvet.rules.paired_play import new_scripts
from rlvet.rules.rule import NotApplicable, Stage, experiment

_MOST_ACTIONS = 12
_OFTEN = 0.25
_VARIATIONS = 2  # Of what the other agents do.


@dataclass(frozen=True)
class _TriedAction:
    script: Script  # Ends with the action tried.
    allowed: bool
    changed: set[Entry]  # In the observation.
    reward: float | None
    mask: str
    is_forfeit: bool  # It ended the game and moved nothing, as an illegal move often does.

    @property
    def worked(self) -> bool:
        return bool(self.changed)


def _tries(context: RuleContext, script: Script, foreign: set[Entry]) -> list[_TriedAction]:
    """Adds to `foreign` the entries of the observation that other agents are seen to move."""
    episode = context.play(script)
    is_open = episode.masks and episode.ending is Ending.CONTINUES
    parts = is_open and usable_mask(context.action_space, episode.masks[-1])
    if episode.fault or not parts:
        return []
    before, tries, choices = context.session.script(episode), [], context.sampler.choices
    outcomes, has_other_agents = {}, context.adapter.has_other_agents
    for action in context.sampler.random.sample(choices, min(len(choices), _MOST_ACTIONS)):
        branch = context.play(before)
        returned = context.session.step(action)
        changed = changed_entries(*branch.observations[-2:]) if returned else set()
        is_forfeit = (
            has_other_agents and branch.ending is Ending.TERMINATED and not _of_state(changed)
        )
        if returned and branch.ending is not Ending.CONTINUES and not is_forfeit:
            continue  # Ending the episode may be the goal or the penalty.
        if returned:
            outcomes[action] = branch.observations[-1]
        rewards = reward_column(branch.rewards[-1:]) if returned else None
        reward = None if rewards is None else float(rewards[0])
        allowed = bool(parts[0][action - getattr(context.action_space, "start", 0)])
        played = Script(before.seed, (*before.actions, int(action)))
        tries.append(
            _TriedAction(played, allowed, changed, reward, show(parts[0].astype(int)), is_forfeit)
        )
    if not isinstance(context.adapter, AgentViewAdapter) or not outcomes:
        return tries
    # The world moves on by itself here, so only what depends on this agent's choice counts.
    moves = [one.script.actions[-1] for one in tries if not one.is_forfeit]
    action = next((action for action in outcomes if action in moves), next(iter(outcomes)))
    outcome = outcomes[action]
    chosen = set[Entry]().union(*(changed_entries(outcome, other) for other in outcomes.values()))
    for variation in range(_VARIATIONS):
        branch = context.play(before)
        context.adapter.vary_other_agents(variation)
        if context.session.step(action):
            foreign |= changed_entries(outcome, branch.observations[-1])
    own = _of_state(chosen)
    return [replace(one, changed=one.changed & own) for one in tries] if own else []


def _of_state(entries: set[Entry]) -> set[Entry]:
    return {entry for entry in entries if MASK_KEY not in entry}


@experiment(
    "mask-mismatch",
    Severity.WARNING,
    steps=1500,
    compares=True,
    stage=Stage.RISKY,
    each_agent=True,
)
def check(context: RuleContext) -> Violation | None:
    if not context.sampler.choices or all(
        mask is None for mask in context.play_new_episode(1).masks
    ):
        raise NotApplicable("There is no mask over Discrete actions.")
    tries, foreign = [], set[Entry]()
    for number, script in enumerate(new_scripts(context, lengths=(1, 2, 4, 8, 16))):
        tries += _tries(context, Script(script.seed, script.actions if number % 3 else ()), foreign)
    # A change that others could have made shows neither that the action worked nor that it failed.
    clear = [one for one in tries if not one.changed or one.changed - foreign]
    # An action that is always allowed and always ends the game is a way to resign.
    moves = {one.script.actions[-1] for one in tries if not (one.allowed and one.is_forfeit)}
    clear = [one for one in clear if one.script.actions[-1] in moves]
    return _verdict(sorted(clear, key=lambda one: len(one.script.actions)))


def _verdict(tries: list[_TriedAction]) -> Violation | None:
    tally = Counter((one.allowed, one.worked) for one in tries)
    masked, allowed = (tally[side, True] + tally[side, False] for side in (False, True))
    often_refused = tally[False, False] >= _OFTEN * masked
    idle_when_allowed = {one.script.actions[-1] for one in tries if one.allowed and not one.worked}
    penalty = _penalty(tries)
    for one in tries:
        action = one.script.actions[-1]
        if one.worked and not one.allowed and (often_refused or action in idle_when_allowed):
            what = f"forbids action {action}, yet it changes the observation like any other"
        elif one.allowed and not one.worked and penalty is not None and one.reward == penalty:
            what = f"allows action {action}, yet it changes nothing and is fined {show(penalty)}"
        else:
            continue
        step = len(one.script.actions) - 1
        return Violation(
            f"{moment(step).capitalize()}, the mask {one.mask} {what}. In all, "
            f"{tally[False, True]} of {masked} masked actions had an effect, and "
            f"{tally[True, False]} of {allowed} allowed ones had none.",
            Reproducer((Script(one.script.seed, one.script.actions[:-1]),)),
            step,
        )
    return None


def _penalty(tries: list[_TriedAction]) -> float | None:
    """The one negative reward that refused actions get, if it is worse than any that works.

    A mask that is too generous may forbid nothing. Then it is what an action gets when it does
    nothing, if it works elsewhere and so is no way to wait.
    """
    working = [one for one in tries if one.worked]
    moves = {one.script.actions[-1] for one in working}
    refused = {one.reward for one in tries if not one.allowed and not one.worked} or {
        one.reward for one in tries if not one.worked and one.script.actions[-1] in moves
    }
    penalty = refused.pop() if len(refused) == 1 else None
    least = min([0.0, *(one.reward for one in working if one.reward is not None)])
    return penalty if penalty is not None and penalty < least else None
