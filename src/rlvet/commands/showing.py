"""Plays evidence for a person to see: as lines of text, in a window, or as a GIF."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from rlvet.commands.gif import LoopingGif
from rlvet.core.errors import UsageError, blame
from rlvet.core.events import Event
from rlvet.core.reproducer import Script
from rlvet.core.wording import count, show
from rlvet.rollout.actions import is_member
from rlvet.rollout.context import RuleContext
from rlvet.rollout.trace import step_line
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rendering import declared_modes, draw, switch_to
from rlvet.rules.rule import NotApplicable
from rlvet.runtime.task import Emit

_EDGE = 10  # Of a long episode, this many steps are printed at each end.
_EPISODES_SHOWN = 3
_MOST_FRAMES, _WIDEST = 300, 640


@dataclass(frozen=True)
class LinePrinted(Event):
    line: str


@dataclass(frozen=True)
class GifMade(Event):
    gif: bytes


@dataclass(frozen=True)
class FindInvalidAction:
    """Returns the first saved action that is not in the action space, as text."""

    scripts: tuple[Script, ...]

    def run(self, context: RuleContext, emit: Emit) -> str | None:
        actions = (action for script in self.scripts for action in script.actions)
        return next((show(a) for a in actions if not is_member(context.action_space, a)), None)


@dataclass(frozen=True)
class ShowEpisodes:
    scripts: tuple[Script, ...]
    labels: tuple[str, ...]  # One for each script, or none.
    traits: EnvTraits
    render: bool
    gif: bool

    def run(self, context: RuleContext, emit: Emit) -> None:
        context.begin(self.traits)
        mode = self._choose_mode(context)
        hidden = max(0, len(self.scripts) - _EPISODES_SHOWN)
        if hidden:
            emit(LinePrinted(f"({count(hidden, 'earlier episode')} played first)"))
        for script in self.scripts[:hidden]:
            context.play(script)
        span = sum(len(script.actions) + 1 for script in self.scripts[hidden:])
        recording = LoopingGif(span, _MOST_FRAMES, _WIDEST)
        for place, script in enumerate(self.scripts[hidden:], hidden):
            for label in self.labels[place : place + 1]:
                emit(LinePrinted(f"\n{label}" if place else label))
            self._play(context, script, mode, recording, emit)
        self._send(context, recording, emit)

    def _play(
        self,
        context: RuleContext,
        script: Script,
        mode: str | None,
        recording: LoopingGif,
        emit: Emit,
    ) -> None:
        last = len(script.actions)

        def look() -> None:
            episode = context.session.episode
            step = episode.length
            if step <= _EDGE or step > last - _EDGE:
                emit(LinePrinted(step_line(episode, step)))
            elif step == _EDGE + 1:
                emit(LinePrinted(f"({count(last - 2 * _EDGE, 'step')} not shown)"))
            frame = frame_of(context) if mode and mode != "human" else None
            if isinstance(frame, str):
                emit(LinePrinted(frame))
            elif frame is not None:
                recording.offer(lambda: frame)
                recording.finish(lambda: frame)
                if step == last - 1:  # The last step may be the one that kills the process.
                    self._send(context, recording, emit)

        episode = context.play(script, between=look)
        if episode.fault:
            emit(LinePrinted(step_line(episode, episode.fault.step)))

    def _send(self, context: RuleContext, recording: LoopingGif, emit: Emit) -> None:
        if self.gif:
            emit(GifMade(recording.as_rendered(context.adapter.metadata.get("render_fps"))))

    def _choose_mode(self, context: RuleContext) -> str | None:
        if not self.render and not self.gif:
            return None
        modes = declared_modes(context)
        has_screen = sys.platform == "darwin" or any(
            os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
        )
        if self.gif:
            wanted = ["rgb_array"]
        else:
            wanted = ["human", "ansi", "ascii"] if has_screen else ["ansi", "ascii"]
        mode = next((mode for mode in wanted if mode in modes), None)
        if mode is None:
            need = (
                '--gif needs the render mode "rgb_array"'
                if self.gif
                else ('--render needs the render mode "ansi", or "human" and a screen')
            )
            hint = " Try --gif PATH." if "rgb_array" in modes else ""
            raise UsageError(f"{need}; the environment declares {show(modes)}.{hint}")
        try:
            switch_to(context, mode)
        except NotApplicable as reason:
            raise UsageError(f"Cannot show it. {reason}") from None
        return mode


def frame_of(context: RuleContext) -> Any:
    try:
        return draw(context)
    except NotApplicable as reason:
        raise UsageError(str(reason)) from None
    except Exception as error:
        raise blame("render()", error) from None
