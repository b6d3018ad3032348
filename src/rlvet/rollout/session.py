"""Drives one instance of an environment and records what it returns."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from itertools import islice
from math import inf
from time import monotonic
from typing import Any

from gymnasium import spaces

from rlvet.adapters.base import Adapter, MalformedReturn, StepResult
from rlvet.core.budget import Budget
from rlvet.core.episode import Ending, Episode, Fault, FaultKind
from rlvet.core.errors import UsageError, describe_error, user_frames
from rlvet.core.reproducer import Script
from rlvet.core.wording import call_name
from rlvet.rollout import global_random
from rlvet.rollout.action_sampler import SpaceSampler
from rlvet.rollout.actions import to_plain
from rlvet.rollout.crash_log import CALL, OTHER_CALLS, SIZE, SLOW, STEPS, CrashLog, UserCall
from rlvet.rollout.masks import legalise
from rlvet.rollout.snapshot import keeper, snapshot

_FIRST_STEPS, _FIRST_RESETS = 3, 2  # These may compile or load something.
_LONGEST_HISTORY = 60_000  # Resets and steps.
LONGEST_EPISODE = 120_000  # Steps, unless more are declared. A year of 5-minute steps fits.
_SMALL_ARRAY = 1024  # Bytes.
_RESET, STEP = int(UserCall.RESET), int(UserCall.STEP)  # Arithmetic on an enum is slow.
FAILURES = (Exception, SystemExit, KeyboardInterrupt)  # A worker is stopped by other means.
_NO_INFO: dict[str, Any] = {}


class Session:
    """One live instance. A failed call ends the episode and is noted in its `fault`."""

    episode_class = Episode

    def __init__(self, adapter: Adapter, crash_log: CrashLog, *, logged: bool = True) -> None:
        self.adapter = adapter
        self.budget = Budget()  # Only its deadline stops a play.
        self.slow_resets = self.finishes_episodes = self.is_used = False
        self.replacement: Callable[[Adapter], Adapter] | None = None  # Before each seeded reset.
        self.observer: Callable[[Session, Episode], None] | None = None
        self.episode = Episode(None)
        self.returned: tuple[Any, Any] = (None, None)  # The very objects of the last result.
        self.sent: Any = None  # The very object that the last step was given.
        self.history: list[tuple[int | None, list[Any]]] = []
        self._crash_log = crash_log if logged else CrashLog()
        self.header, self._trimmed_at = crash_log.header, crash_log.steps
        self._keep_lean = self._keep = keeper(adapter.observation_space)
        self._whole = self._unseen = False
        # The fast path's results, not yet in the episode's columns.
        self.rows: list[StepResult] = []
        self._actions_are_immutable = isinstance(adapter.action_space, spaces.Discrete)
        self._start_instance()

    def _start_instance(self) -> None:
        self.history.clear()
        self.write_action = self._crash_log.start_instance(self.adapter.action_space)
        self._slow_steps_left, self._slow_resets_left = _FIRST_STEPS, _FIRST_RESETS
        self._step_call = STEP + SLOW

    def reset(
        self, seed: int | None, *, whole: bool = False, global_seed: int | None = 0
    ) -> Episode:
        """Start an episode. Only a `whole` record keeps `info` and large observations.

        The global generators are seeded from both seeds, unless either is None.
        """
        self.budget.check_time()
        self.hand_over()
        if self.replacement and self.is_used and seed is not None:
            self.adapter = self.replacement(self.adapter)
            self._start_instance()
        elif self.finishes_episodes:
            self.finish()
        self.is_used = True
        self._whole, self._keep = whole, snapshot if whole else self._keep_lean
        episode = self.episode = self.episode_class(seed, self.adapter.env)
        self._unseen = True
        if len(self.history) + self.header[STEPS] - self._trimmed_at > _LONGEST_HISTORY:
            del self.history[: len(self.history) // 2]
            self._trimmed_at = self.header[STEPS]
        self.history.append((seed, episode.actions))
        self._crash_log.start_episode(seed)
        if seed is not None and global_seed is not None:
            global_random.pin_for_episode(seed, global_seed)
        self.header[OTHER_CALLS] += 1
        self.header[CALL] = _RESET + SLOW * (self.slow_resets or self._slow_resets_left > 0)
        self._slow_resets_left -= 1
        try:
            observation, info = self.returned = self.adapter.reset(seed)
            mask = self.adapter.read_mask(observation, info)
        except FAILURES as error:
            episode.fault = fault_from(error, 0)
            return episode
        finally:
            self.header[CALL] = 0
        episode.observations.append(self._keep(observation))
        episode.infos.append(snapshot(info) if whole or not isinstance(info, dict) else _NO_INFO)
        episode.masks.append(mask if mask is None else snapshot(mask))
        return episode

    def step(self, action: Any) -> StepResult | None:
        """Return the raw result, or None if the call failed. The action must be a member."""
        if monotonic() > self.budget.deadline:
            raise self.budget.out_of_time()
        episode, header, adapter = self.episode, self.header, self.adapter
        episode.actions.append(action)
        self.write_action(action)
        if not self._actions_are_immutable:
            action = self.sent = snapshot(action)
        header[STEPS] += 1
        header[CALL] = self._step_call
        try:
            observation, reward, terminated, truncated, info = result = adapter.step(action)
            if terminated is False and truncated is False:
                mask = adapter.read_mask(observation, info)
            else:
                episode.ending = ending = ending_of(terminated, truncated)
                mask = adapter.read_mask(observation, info) if ending is Ending.CONTINUES else None
        except FAILURES as error:
            episode.fault = fault_from(error, len(episode.actions))
            return None
        finally:
            header[CALL] = 0
        if self._slow_steps_left:
            self._slow_steps_left -= 1
            self._step_call = STEP + SLOW * bool(self._slow_steps_left)
        self.returned = observation, info
        episode.observations.append(self._keep(observation))
        episode.rewards.append(reward if type(reward) is float else snapshot(reward))
        episode.terminations.append(terminated)
        episode.truncations.append(truncated)
        lean = not self._whole and isinstance(info, dict)
        episode.infos.append(_NO_INFO if lean else snapshot(info))
        episode.masks.append(mask if mask is None else snapshot(mask))
        return result

    def play(
        self,
        seed: int | None,
        actions: Iterable[Any],
        *,
        between: Callable[[], object] | None = None,
        whole: bool = False,
        global_seed: int | None = 0,
    ) -> Episode:
        """Play until the episode or the actions end, calling `between` after every call.

        A masked action is swapped for an allowed one: what it does is no fault of the environment.
        """
        episode = self.reset(seed, whole=whole, global_seed=global_seed)
        if not episode.fault:
            self.go_on(actions, between)
        return episode

    def go_on(self, actions: Iterable[Any], between: Callable[[], object] | None = None) -> None:
        """Play on in the episode that is under way."""
        episode = self.episode
        step, masks, continues = self.step, episode.masks, Ending.CONTINUES
        if between:
            between()
        for action in actions:
            if masks[-1] is not None:
                action = legalise(self.adapter.action_space, action, masks[-1], len(masks))
            if step(action) is None:
                break
            if between:
                between()
            if episode.ending is not continues:
                break

    def finish(self) -> bool:
        """Play out an episode that was cut short, off its record. Return whether it ended."""
        self.hand_over()
        episode = self.episode
        if not episode.observations or episode.fault or episode.ending is not Ending.CONTINUES:
            return True
        columns = {each.name: getattr(episode, each.name) for each in fields(episode)}
        copies = {name: value[:] for name, value in columns.items() if type(value) is list}
        rest = self.episode = replace(episode, **copies)  # type: ignore[arg-type]
        self._whole = False
        self._keep = keeper(self.adapter.observation_space, largest=_SMALL_ARRAY)
        sampler = SpaceSampler(self.adapter.action_space, seed=0)
        most = min(LONGEST_EPISODE, SIZE // 4 // sampler.action_bytes)
        self.go_on(islice(sampler.uniform(), most))
        return bool(rest.fault) or rest.ending is not Ending.CONTINUES

    @contextmanager
    def keeping_little(self) -> Iterator[None]:
        """Meanwhile keep digests of all but the smallest arrays, so that a long episode fits."""
        usual = self._keep_lean
        self._keep_lean = keeper(self.adapter.observation_space, largest=_SMALL_ARRAY)
        try:
            yield
        finally:
            self._keep_lean = usual

    @property
    def raw_result(self) -> tuple[Any, Any]:
        """The observation and info objects that the environment itself last handed over."""
        return self.returned

    @property
    def steps_since_seeding(self) -> float:
        """Resets count too. It is infinite if this instance has had no seed."""
        steps = 0
        for seed, actions in reversed(self.history):
            steps += len(actions) + 1
            if seed is not None:
                return steps
        return inf

    @property
    def is_warm(self) -> bool:
        """Whether the first steps, which may be slow, are behind it."""
        return not self._slow_steps_left

    def hand_over(self) -> None:
        """Show the last episode to the observer, once."""
        if self.rows:
            episode = self.episode
            observations, rewards, terminations, truncations, infos = zip(*self.rows, strict=True)
            episode.observations += observations
            episode.rewards += rewards
            episode.terminations += terminations
            episode.truncations += truncations
            episode.infos += infos
            episode.masks += [None] * len(self.rows)
            self.returned = observations[-1], infos[-1]
            self.rows.clear()
        unseen, self._unseen = self._unseen, False
        if unseen and self.observer:
            self.observer(self, self.episode)

    def script(self, episode: Episode, steps: int | None = None) -> Script:
        """Return what plays an episode again, up to a step."""
        return self._script(episode.seed, episode.actions[:steps])

    def scripts_before(self, episode: Episode) -> list[Script]:
        """Return what this instance had played before the episode."""
        place = next((i for i, (_, a) in enumerate(self.history) if a is episode.actions), 0)
        return [self._script(seed, actions) for seed, actions in self.history[:place]]

    def _script(self, seed: int | None, actions: list[Any]) -> Script:
        space = self.adapter.action_space
        return Script(seed, tuple(to_plain(space, action) for action in actions))


def ending_of(terminated: Any, truncated: Any) -> Ending:
    try:
        if terminated:
            return Ending.TERMINATED
        return Ending.TRUNCATED if truncated else Ending.CONTINUES
    except (ValueError, RuntimeError):  # An array of flags, which a rule reports.
        return Ending.TRUNCATED


def fault_from(error: BaseException, step: int) -> Fault:
    # Such as a lost server, which is no fault of the environment.
    if isinstance(error, UsageError):
        raise error
    if isinstance(error, MalformedReturn):
        return Fault(FaultKind.MALFORMED, str(error), step)
    frames = user_frames(error)
    call = "action_masks()" if " in action_masks" in "".join(frames[:1]) else call_name(step)
    if isinstance(error, SystemExit):
        return Fault(FaultKind.DIED, f"{call} called sys.exit({error.code!r}).", step, frames)
    kind = FaultKind.OUT_OF_MEMORY if isinstance(error, MemoryError) else FaultKind.RAISED
    return Fault(kind, f"{call} raised {describe_error(error)}", step, frames)
