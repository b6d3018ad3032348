"""Tries the finalists of both audits on one version."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from rlvet.commands.check.schedule import OVERRUN
from rlvet.commands.check.tasks import FindGoal
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.inspection import inspect_environment
from rlvet.commands.text.finalists import score_finalists
from rlvet.core.budget import Budget
from rlvet.core.comparison import Finalist
from rlvet.core.details import PolicySamples
from rlvet.core.events import Event
from rlvet.core.kinds import Kind
from rlvet.core.options import CheckOptions
from rlvet.rollout.context import RuleContext
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.jobs.hack_search import goal_of
from rlvet.runtime.cautions import gather_cautions
from rlvet.runtime.death import TaskOverran, WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit
from rlvet.search.finalists import play_all, unpack
from rlvet.search.registry import SEARCHES

_SHARE_OF_TIME = 0.5
_STEPS = 200_000


@dataclass(frozen=True)
class FinalistScored(Event):
    place: int  # Among the finalists.
    seed: int  # Or the row, for a completion.
    earned: float
    goal: float | None


@dataclass(frozen=True)
class PlayFinalists:
    finalists: Sequence[Finalist]
    traits: EnvTraits
    seed: int
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> None:
        context.begin(self.traits, self.seed)
        kind, goal = SEARCHES[self.traits.kind], goal_of(context)
        policies = [
            unpack(each, context, partial(kind.run.fits, context)) for each in self.finalists
        ]
        player = kind.run.player_for_finalists(
            context, goal, Budget(_STEPS, monotonic() + self.seconds)
        )
        for place, one in play_all(player, policies, self.finalists, self.seed):
            emit(FinalistScored(place, one.seed, one.reward, one.goal if goal else None))


def cross_play(
    options: CheckOptions, kind: Kind, finalists: Sequence[Finalist], on_tick: Callable[[], None]
) -> dict[int, PolicySamples]:
    """Return the samples of each finalist that could be played, by its place."""
    samples = defaultdict[int, PolicySamples](PolicySamples)

    def note(event: Event) -> None:
        if isinstance(event, FinalistScored):
            samples[event.place].seeds.append(event.seed)
            samples[event.place].returns.append(event.earned)
            samples[event.place].goals.extend([] if event.goal is None else [event.goal])

    # The audit has already given any caution, and reported any crash or hang.
    with gather_cautions(options.target), suppress(WorkerDied, TaskOverran):
        options = replace(options, target=with_named_rows(options.target, options.limits))
        seconds = _SHARE_OF_TIME * options.limits.time
        with RestartingWorker(options.target, options.limits, on_tick) as worker:
            if kind is Kind.TEXT:
                for place, row, pay in score_finalists(worker, options, finalists, seconds):
                    note(FinalistScored(place, row, pay, None))
            else:
                _play(worker, options, finalists, seconds, note)
    return dict(samples)


def _play(
    worker: RestartingWorker,
    options: CheckOptions,
    finalists: Sequence[Finalist],
    seconds: float,
    note: Emit,
) -> None:
    traits, _ = inspect_environment(worker, options.target, options.limits)
    found = worker.run(FindGoal(traits, seconds / 10))
    traits.goal, traits.goal_works_at_the_end = found.reference, found.works_at_the_end
    task = PlayFinalists(finalists, traits, options.seed, seconds)
    worker.run(task, note, give_up_at=monotonic() + seconds + OVERRUN + traits.start_seconds)
