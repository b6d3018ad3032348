"""The tasks that play a report's episodes again, to be read or watched."""

import base64
import re
from dataclasses import dataclass, replace

from rlvet.commands.gif import LoopingGif
from rlvet.commands.showing import frame_of
from rlvet.core.events import Event
from rlvet.core.illustrations import LARGEST_ANIMATION, Trace
from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef
from rlvet.rollout.context import RuleContext
from rlvet.rollout.traits import EnvTraits
from rlvet.rollout.transcript import transcribe
from rlvet.rules.rendering import declared_modes, switch_to
from rlvet.rules.rule import NotApplicable
from rlvet.runtime.task import Emit

_MOST_FRAMES, _WIDEST = 80, 480
_RANDOM_STEPS = 200
_MODES = ("rgb_array", "ansi", "ascii")
_LONGEST_TEXT_FRAME = 2000
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class EpisodesToShow:
    """Episodes to play in order. Without labels, only the last is shown."""

    key: int
    scripts: tuple[Script, ...]  # Empty for random play.
    labels: tuple[str, ...] = ()
    goal: ObjectRef | None = None


@dataclass(frozen=True)
class Played(Event):
    key: int
    traces: tuple[Trace, ...]


@dataclass(frozen=True)
class Transcribe:
    requests: tuple[EpisodesToShow, ...]
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> None:
        context.begin(self.traits)
        for request in self.requests:
            labels = request.labels or ("",)
            for script in request.scripts[: -len(labels)]:
                context.play(script)
            shown = zip(request.scripts[-len(labels) :], labels, strict=True)
            emit(
                Played(request.key, tuple(transcribe(context, *one, request.goal) for one in shown))
            )


@dataclass(frozen=True)
class Animate:
    """Returns why there are no animations, if there are none."""

    requests: tuple[EpisodesToShow, ...]
    traits: EnvTraits

    def run(self, context: RuleContext, emit: Emit) -> str | None:
        context.begin(replace(self.traits, rebuilds=True))
        mode = next((mode for mode in _MODES if mode in declared_modes(context)), None)
        if mode is None:
            return 'The environment declares neither the render mode "rgb_array" nor "ansi".'
        try:
            switch_to(context, mode)
        except NotApplicable as reason:
            return str(reason)
        for request in self.requests:
            scripts = request.scripts or (_random_play(context),)
            longest = max(len(script.actions) for script in scripts)
            traces = (
                _animate(context, script, label, request.goal, longest)
                if mode == "rgb_array"
                else transcribe(context, script, label, request.goal, lambda: _text_frame(context))
                for script, label in zip(scripts, request.labels, strict=True)
            )
            emit(Played(request.key, tuple(traces)))
        return None


def _random_play(context: RuleContext) -> Script:
    """Played once beforehand, as its length decides which frames to keep."""
    return context.session.script(
        context.play_new_episode(_RANDOM_STEPS, context.sampler.uniform())
    )


def _text_frame(context: RuleContext) -> str:
    frame = frame_of(context)
    return _COLOUR_CODE.sub("", frame)[:_LONGEST_TEXT_FRAME] if isinstance(frame, str) else ""


def _animate(
    context: RuleContext, script: Script, label: str, goal: ObjectRef | None, longest: int
) -> Trace:
    # Episodes shown side by side keep one pace, unless that would leave this one a mere flash.
    span = min(longest + 1, 8 * (len(script.actions) + 1))
    recording = LoopingGif(span, _MOST_FRAMES, _WIDEST)
    trace = transcribe(
        context, script, label, goal, lambda: recording.offer(lambda: frame_of(context))
    )
    if not trace.rows or trace.ending == "failed":
        return trace
    recording.finish(lambda: frame_of(context))
    gif = recording.loop(context.adapter.metadata.get("render_fps"), LARGEST_ANIMATION)
    return replace(trace, animation=base64.b64encode(gif).decode())
