"""Streams episodes through the episode rules, a batch at a time, and keeps none."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from rlvet.core.episode import Ending, Episode
from rlvet.core.events import Checked, Concluded, Event, Exceeded, Refuted, ViolationSeen
from rlvet.core.report import Status
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Violation
from rlvet.kinds.registry import handler_for
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rollout.session import Session
from rlvet.rollout.trace import last_steps
from rlvet.rules.lengths import Lengths
from rlvet.rules.rule import Rule, Undecided

_LARGEST_BATCH = 1024
_MOST_CAUSES = 3


class EpisodeScanner:
    """Call it with each episode, and `flush` it at the end."""

    def __init__(
        self, rules: Sequence[Rule], emit: Callable[[Event], None], counts: PlayCounts | None = None
    ) -> None:
        self.counts = counts  # For the profile.
        self._scanning = [rule for rule in rules if rule.scan]
        self._refutable = [rule for rule in rules if rule.refuted_by]
        self._emit = emit
        self.lengths = Lengths()
        self._session: Session | None = None
        self._episodes: list[Episode] = []
        self._rows = 0
        self._batch_rows = 1  # Small at first, so that a worker that soon dies has told something.
        # For each rule and severity, whether each cause has been seen in a seeded episode.
        self._causes: defaultdict[tuple[object, ...], dict[str, bool]] = defaultdict(dict)
        self._excesses: dict[str, float] = {}

    def __call__(self, session: Session, episode: Episode) -> None:
        if session is not self._session:
            self.flush()
            self._session = session
        self._episodes.append(episode)
        self.lengths.add(episode)
        info = session.returned[1]
        if self.counts and episode.rewards and isinstance(info, dict) and info:
            self.counts.add_info(info)
        self._rows += len(episode.actions) + 1
        if self._rows >= self._batch_rows:
            self._batch_rows = min(4 * self._batch_rows, _LARGEST_BATCH)
            self.flush()

    @property
    def saw_any(self) -> bool:
        return bool(self._causes)

    def flush(self) -> None:
        if self._session is None or not self._episodes:
            return
        session, episodes = self._session, self._episodes
        batch = handler_for(session.adapter.kind).batch_class(session.adapter, episodes)
        self._episodes, self._rows = [], 0
        for rule in self._scanning:
            try:
                for faulty_step in _scan(rule, batch):
                    self._tell(rule, session, faulty_step)
            except Undecided as stop:
                self._emit(Concluded(rule.name, Status.INCONCLUSIVE, str(stop)))
        for rule in list(self._refutable):
            if rule.refuted_by and rule.refuted_by(batch):
                self._refutable.remove(rule)
                self._emit(Refuted(rule.name))
        if self.counts:
            self.counts.add_batch(batch)
        ended = sum(episode.ending is not Ending.CONTINUES for episode in episodes)
        self._emit(Checked(len(batch.column("rewards")), len(batch.episodes), ended))

    def _tell(self, rule: Rule, session: Session, faulty_step: FaultyStep) -> None:
        causes, seeded = (
            self._causes[rule.name, faulty_step.severity],
            faulty_step.episode.seed is not None,
        )
        is_new = faulty_step.cause not in causes and len(causes) < _MOST_CAUSES
        if is_new or (seeded and causes.get(faulty_step.cause) is False):
            causes[faulty_step.cause] = seeded
            self._emit(ViolationSeen(rule.name, _violation(session, faulty_step)))
        if faulty_step.worst and faulty_step.worst[0] > self._excesses.get(rule.name, 0.0):
            self._excesses[rule.name] = faulty_step.worst[0]
            self._emit(Exceeded(rule.name, *faulty_step.worst))


def _scan(rule: Rule, batch: Batch) -> Iterable[FaultyStep]:
    assert rule.scan
    return batch.for_each_agent(rule.scan) if rule.scans_each_agent else rule.scan(batch)


def _violation(session: Session, faulty_step: FaultyStep) -> Violation:
    episode = faulty_step.episode
    scripts = [*session.scripts_before(episode), session.script(episode, faulty_step.step)]
    reproducer, earlier = Reproducer.from_last_seed(scripts)
    failed_here = episode.fault and episode.fault.step == faulty_step.step
    return Violation(
        faulty_step.message,
        reproducer,
        faulty_step.step,
        faulty_step.severity,
        cause=faulty_step.cause,
        frames=episode.fault.frames if episode.fault and failed_here else (),
        trace=last_steps(episode, faulty_step.step),
        earlier=earlier,
    )
