"""Asks whether any reference agent learns to beat random play.

It passes when one does so clearly, on fresh seeds. Otherwise it is inconclusive, never a finding:
these agents are small and their budget is short, so their failure is no verdict on the task.

Why it hurts training: if nothing beats random here, a long run may not either, and you will not
know whether to blame the task or the trainer.

How to fix: give it more with --steps and --time. If that changes nothing, try an easier version
of the task, and check that a scripted policy given with --policy scores well.
"""

from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.training import MLP, RANDOM, TRAINING, TrainingResults
from rlvet.rules.rule import NotApplicable, Passed, Undecided, analysis


@analysis("nothing-learned", Severity.NOTE, of=TRAINING)
def check(context: RuleContext, training: TrainingResults) -> Passed:
    if not training.learners:
        raise NotApplicable(
            f"No reference agent could be trained. {training.refusals.get(MLP, '')}"
        )
    random = training.players[RANDOM]
    winners = [learner for learner in training.learners if learner.beats(random)]
    best = max(winners or training.learners, key=lambda learner: learner.mean)
    scores = f"{best.name} earned {figure(best.mean)} and random play {figure(random.mean)}"
    if winners:
        return Passed(f"After {best.trained_for:,} steps, {scores}.")
    longest = max(learner.trained_for for learner in training.learners)
    raise Undecided(
        f"No agent clearly beat random play within {longest:,} steps of training each: {scores}. "
        "That is no verdict on the task; a larger --steps and --time train for longer."
    )
