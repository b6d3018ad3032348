"""Everything a rule needs inside a worker: instances, ways to play, and a budget."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from math import inf
from multiprocessing.connection import Connection
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from gymnasium import Space

from rlvet.adapters.base import Adapter
from rlvet.adapters.factory import EnvFactory
from rlvet.adapters.tools.base import ToolAdapter
from rlvet.core.budget import Budget
from rlvet.core.episode import Episode
from rlvet.core.events import Event
from rlvet.core.reproducer import Script
from rlvet.core.target import Target
from rlvet.kinds.registry import all_handlers, handler_for
from rlvet.rollout import global_random
from rlvet.rollout.action_sampler import ActionSampler, ActionStream
from rlvet.rollout.actions import from_plain, to_plain
from rlvet.rollout.crash_log import SIZE, STEPS, CrashLog, UserCall
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rollout.session import Session
from rlvet.rollout.traits import EnvTraits

if TYPE_CHECKING:
    from rlvet.kinds.handler import KindHandler

_WHOLE_RECORD_BYTES = 300e6
_STEPS_A_SLOW_SEED = 3000  # Evidence goes back to the last seed, and so may be this long.
Result = TypeVar("Result")
Observer = Callable[[Session, Episode], None]
# Plays scripts in a new process with a given hash seed. Gives None if that process fails.
NewProcessPlay = Callable[[Sequence[Script], int], list[Episode] | None]


class RuleContext:
    """Lives as long as its worker, and holds one instance at a time unless a rule asks for two."""

    def __init__(self, target: Target, crash_log: CrashLog, new_process: NewProcessPlay) -> None:
        self.target, self.crash_log, self._new_process = target, crash_log, new_process
        self.traits = EnvTraits()
        self.seed = self._first_step = 0
        self.budget = Budget(0)  # A rule keeps to its steps by `steps_left`, below.
        self.counts = PlayCounts()  # Of the task's watched play.
        self._session: Session | None = None
        self._sampler: ActionSampler | None = None
        self._special = False
        self._build_options: dict[str, Any] = {}  # Those of a special instance.
        self._observer: Observer | None = None
        # A worker sets these: the way to its supervisor, and to the workers that come to help it.
        self.emit: Callable[[Event], None] = lambda _: None
        self.new_links: Callable[[], list[Connection]] = list

    def begin(self, traits: EnvTraits, seed: int = 0, steps: int = 0, seconds: float = inf) -> None:
        """Start a task. A new instance keeps its result independent of the tasks before it."""
        self.traits, self.seed = traits, seed
        self.budget = Budget(steps, monotonic() + seconds)
        self._first_step, self._sampler, self.counts = self.crash_log.steps, None, PlayCounts()
        self.renew()
        if self._session:
            self._instruct(self._session)

    def observe(self, observer: Observer | None) -> None:
        """Show each episode played from now on to `observer`."""
        self._observer = observer
        if self._session:
            self._session.hand_over()
            self._session.observer = observer

    @cached_property
    def factory(self) -> EnvFactory:
        global_random.pin(0)
        with self.crash_log.calling(UserCall.IMPORT, slow=True):
            return EnvFactory(self.target, all_handlers())

    @property
    def session(self) -> Session:
        if self._session is None:
            self._session = self._open(self.build())
        return self._session

    @property
    def adapter(self) -> Adapter:
        return self.session.adapter

    @property
    def handler(self) -> "KindHandler":
        """Does whatever depends on the kind of target."""
        return handler_for(self.adapter.kind)

    @property
    def tool_adapter(self) -> ToolAdapter:
        """For the rules that apply only to tools."""
        assert isinstance(self.adapter, ToolAdapter)
        return self.adapter

    @property
    def action_space(self) -> Space:
        return self.adapter.action_space

    @property
    def observation_space(self) -> Space:
        return self.adapter.observation_space

    @property
    def sampler(self) -> ActionSampler:
        if self._sampler is None:
            self._sampler = self.sampler_for(lambda: self.session, self.seed)
        return self._sampler

    def sampler_for(self, session: Callable[[], Session], seed: int) -> ActionSampler:
        """`session` is a function because the instance may be replaced meanwhile."""
        handler = handler_for(session().adapter.kind)
        return handler.sampler(session, seed, self.traits.avoided_actions)

    @property
    def steps_taken(self) -> int:
        return self.crash_log.steps - self._first_step

    @property
    def steps_left(self) -> int:
        return self.budget.steps - self.steps_taken

    def horizon(self, wanted: int, *, whole: bool = False) -> int:
        """Return how long an episode may be, given the faults and sizes known so far."""
        limits = [self.recordable(wanted), self.traits.time_limit]
        if whole:
            limits.append(int(_WHOLE_RECORD_BYTES / max(1, self.traits.step_bytes)))
        return max(1, min(limit for limit in limits if limit is not None))

    def recordable(self, wanted: int) -> int:
        """Return how many steps of an episode the crash log can hold, short of a known death."""
        most = min(wanted, SIZE // 4 // self.sampler.action_bytes)
        return min(most, self.traits.longest_episode or most)

    def new_script(
        self, length: int, stream: ActionStream | None = None, *, whole: bool = False
    ) -> Script:
        """Return a script with a new seed, not yet played."""
        actions = islice(stream or self.sampler.varied(), self.horizon(length, whole=whole))
        return Script(
            self.sampler.seed(), tuple(map(partial(to_plain, self.action_space), actions))
        )

    def sparingly(self, seed: int | None) -> int | None:
        """Where seeding is slow, seed once for a run of episodes, as a trainer does."""
        if self.traits.seeding_is_slow and self.session.steps_since_seeding < _STEPS_A_SLOW_SEED:
            return None
        return seed

    def play(self, script: Script, on: Session | None = None, **options: Any) -> Episode:
        """Play a script. The options are those of `Session.play`."""
        session = on or self.session
        actions = map(partial(from_plain, session.adapter.action_space), script.actions)
        return session.play(script.seed, actions, **options)

    def play_new_episode(
        self, length: int, stream: ActionStream | None = None, *, whole: bool = False
    ) -> Episode:
        """Play a new episode of at most `length` steps."""
        actions = islice(stream or self.sampler.varied(), self.horizon(length, whole=whole))
        return self.session.play(self.sampler.seed(), actions, whole=whole)

    def adopt(self, steps: int, events: Iterable[Event]) -> None:
        """Count as this worker's own what a helper played and saw for it."""
        self.crash_log.header[STEPS] += steps
        for event in events:
            if isinstance(event, PlayCounts):
                self.counts.merge(event)
            else:
                self.emit(event)

    def call(self, call: UserCall, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run the user's code under the watch for hangs. Any such call may load something."""
        with self.crash_log.calling(call, slow=True):
            return function(*arguments)

    def build(self, *, global_seed: int = 0, **extra_kwargs: Any) -> Adapter:
        factory = self.factory
        global_random.pin(global_seed)
        with self.crash_log.calling(UserCall.BUILD, slow=True):
            return factory.build(self.traits.convention, **extra_kwargs)

    def renew(self, *, insist: bool = False) -> bool:
        """Return whether the next episode will be played on an unused instance.

        A used one is replaced where that is cheap, or with `insist` wherever it can be.
        """
        may_build = self.traits.rebuilds if insist else self.traits.rebuilds_quickly
        if self._special or (may_build and self._is_used):
            self.close()
        return not self._is_used

    @property
    def _is_used(self) -> bool:
        return bool(self._session and self._session.is_used)

    def rebuild(self, **options: Any) -> None:
        """Replace the instance with one built differently, until the next renewal."""
        self.close()
        self._session, self._special = self._open(self.build(**options)), True
        self._build_options = options

    def retire_after_task(self) -> None:
        """Mark the instance as altered, so that the next task builds another if it can."""
        self._special = self.traits.rebuilds

    def has_time_for(self, builds: int) -> bool:
        return builds * self.traits.build_seconds < max(1.0, self.budget.seconds_left)

    def second_session(self, adapter: Adapter) -> Session:
        """Drive a second instance while the first is alive."""
        return self._open(adapter, logged=False)

    def play_in_new_process(
        self, scripts: Sequence[Script], hash_seed: int
    ) -> list[Episode] | None:
        """Play scripts in a new process, first closing the instance here if it can be replaced."""
        if self.traits.rebuilds:
            self.close()
        return self.call(UserCall.OTHER_PROCESS, self._new_process, scripts, hash_seed)

    def close(self) -> None:
        session, self._session, self._special = self._session, None, False
        self._build_options = {}
        if session:
            session.hand_over()
            self.close_quietly(session.adapter)

    def close_quietly(self, adapter: Adapter) -> None:
        # One rule reports a failing close(); the others need not.
        with suppress(Exception, SystemExit), self.crash_log.calling(UserCall.CLOSE):
            adapter.close()

    def _open(self, adapter: Adapter, *, logged: bool = True) -> Session:
        session = handler_for(adapter.kind).session_class(adapter, self.crash_log, logged=logged)
        self._instruct(session, is_main=logged)
        session.observer = self._observer if logged else None
        return session

    def _instruct(self, session: Session, *, is_main: bool = True) -> None:
        traits = self.traits
        session.budget, session.slow_resets = self.budget, traits.slow_resets
        session.finishes_episodes = traits.finishes_episodes
        session.replacement = self._replace if is_main and traits.isolates_episodes else None

    def _replace(self, used: Adapter) -> Adapter:
        self.close_quietly(used)
        return self.build(**self._build_options)
