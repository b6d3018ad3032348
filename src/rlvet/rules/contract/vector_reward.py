"""Finds vector rewards that do not fit the declared `reward_space`.

An environment with several objectives declares a Box as `reward_space`, as in MO-Gymnasium. A
game whose two spaces are Tuples with a part for each player may pay each one without declaring it.
The other rules see the sum of the entries, each times its weight in --reward-weights. Without that
option every weight is 1, and a note says so. A vector of another shape, or with an entry outside
its bounds, is an error. One number among vectors, other than 0, is a warning.

Why it hurts training: trainers size their networks and buffers by reward_space, and code that
scales an objective by its bounds distorts it.

How to fix: return an array of the declared shape on every path, and correct the bound or the term
that exceeds it.
"""

from collections.abc import Iterator

from rlvet.adapters.vector_reward import WeightedSum, is_one_number
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.membership import MismatchKind, find_mismatches
from rlvet.rules.rule import episode_rule


@episode_rule("vector-reward", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    rewards = batch.column("rewards")
    if WeightedSum not in set(map(type, rewards)):
        return
    places = [index for index, reward in enumerate(rewards) if type(reward) is WeightedSum]
    first = rewards[places[0]]
    for mismatch in find_mismatches(
        first.space, [rewards[index].entries for index in places], "reward"
    ):
        if mismatch.problem in (MismatchKind.STRUCTURE, MismatchKind.BOUNDS):
            episode, step = batch.locate("rewards", places[mismatch.index])
            yield FaultyStep(episode, step, f"At step {step}, {mismatch.text}.", mismatch.severity)
    for index in [index for index, reward in enumerate(rewards) if is_one_number(reward)][:1]:
        _, step = batch.locate("rewards", index)
        message = f"At step {step}, the reward is {show(rewards[index])}, and not a vector."
        shows_both = batch.locate("rewards", max(index, places[0]))
        yield FaultyStep(*shows_both, message, Severity.WARNING, cause="one number")
    if not first.weights:
        message = (
            f"The reward is a vector, such as {show(first.entries)}. rlvet added up its entries "
            "with equal weights. To audit the sum that you train on, give --reward-weights."
        )
        yield FaultyStep(
            *batch.locate("rewards", places[0]), message, Severity.NOTE, cause="weights"
        )
