"""Finds a task that cannot be done well from the current observation alone.

The recurrent agent must clearly beat every policy without memory on fresh seeds, and none of those
may reach half of its gain over random play. Those include a copy of the recurrent policy that
looks only at the current observation, and a second MLP with another seed.

Why it hurts training: a policy without memory, which is most trainers' default, levels off far
below what is possible, however long it runs.

How to fix: add what is missing to the observation, such as a velocity, the time or an earlier
cue. If it is hidden on purpose, stack frames or use a recurrent policy.
"""

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.training import GRU, MLP, RANDOM, TRAINING, TrainingResults
from rlvet.rules.rule import NotApplicable, Passed, Undecided, analysis


@analysis("needs-memory", Severity.WARNING, of=TRAINING)
def check(context: RuleContext, training: TrainingResults) -> Violation | Passed:
    if missing := [name for name in (MLP, GRU) if name not in training.players]:
        stop = Undecided if context.budget.timed_out else NotApplicable
        raise stop(training.refusals.get(missing[0], "Its episodes all failed."))
    gru, random = training.players[GRU], training.players[RANDOM]
    mlps = [player for player in training.learners if player.name.startswith(MLP)]
    mlp = max(mlps, key=lambda player: player.mean)
    scores = (
        f"with memory (GRU) earned {figure(gru.mean)}, and one without (MLP) {figure(mlp.mean)}"
    )
    if not training.memory_helps():
        return Passed(f"No clear gain from memory: a policy {scores}.")
    if len(mlps) == 1:
        raise Undecided(f"A policy {scores}, but there was no room to try a second MLP.")
    samples = {player.name: player.samples.returns for player in (gru, *mlps, random)}
    return Violation(
        f"On fresh seeds a policy {scores} at best, in two tries of up to "
        f"{max(player.trained_for for player in mlps):,} steps. Random play earned "
        f"{figure(random.mean)}.",
        Reproducer((gru.example,), {"samples": samples}),
    )
