"""The tasks that play a report's episodes again, to be read or watched."""

import base64
import re
from dataclasses import dataclass, replace

from rlvet.commands.reel import Reel
from rlvet.commands.showing import frame_of
from rlvet.core.events import Event
from rlvet.core.illustrations import LARGEST_ANIMATION, Trace
from rlvet.core.settings import Reference
from rlvet.core.trial import Script
from rlvet.rollout.lab import Lab
from rlvet.rollout.traits import Traits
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
class Scene:
    """Episodes to play in order. Without labels, only the last is shown."""

    key: int
    scripts: tuple[Script, ...]  # Empty for random play.
    labels: tuple[str, ...] = ()
    goal: Reference | None = None


@dataclass(frozen=True)
class Played(Event):
    key: int
    traces: tuple[Trace, ...]


@dataclass(frozen=True)
class Transcribe:
    scenes: tuple[Scene, ...]
    traits: Traits

    def run(self, lab: Lab, emit: Emit) -> None:
        lab.begin(self.traits, seed=0, budget=0, seconds=float("inf"))
        for scene in self.scenes:
            labels = scene.labels or ("",)
            for script in scene.scripts[: -len(labels)]:
                lab.play(script)
            shown = zip(scene.scripts[-len(labels) :], labels, strict=True)
            emit(Played(scene.key, tuple(transcribe(lab, *one, scene.goal) for one in shown)))


@dataclass(frozen=True)
class Animate:
    """Returns why there are no animations, if there are none."""

    scenes: tuple[Scene, ...]
    traits: Traits

    def run(self, lab: Lab, emit: Emit) -> str | None:
        lab.begin(replace(self.traits, rebuilds=True), seed=0, budget=0, seconds=float("inf"))
        mode = next((mode for mode in _MODES if mode in declared_modes(lab)), None)
        if mode is None:
            return 'The environment declares neither the render mode "rgb_array" nor "ansi".'
        try:
            switch_to(lab, mode)
        except NotApplicable as reason:
            return str(reason)
        for scene in self.scenes:
            scripts = scene.scripts or (_random_play(lab),)
            longest = max(len(script.actions) for script in scripts)
            traces = (
                _film(lab, script, label, scene.goal, longest)
                if mode == "rgb_array"
                else transcribe(lab, script, label, scene.goal, lambda: _text_frame(lab))
                for script, label in zip(scripts, scene.labels, strict=True)
            )
            emit(Played(scene.key, tuple(traces)))
        return None


def _random_play(lab: Lab) -> Script:
    """Played once beforehand, as its length decides which frames to keep."""
    return lab.session.script(lab.improvise(_RANDOM_STEPS, lab.behaviours.uniform()))


def _text_frame(lab: Lab) -> str:
    frame = frame_of(lab)
    return _COLOUR_CODE.sub("", frame)[:_LONGEST_TEXT_FRAME] if isinstance(frame, str) else ""


def _film(lab: Lab, script: Script, label: str, goal: Reference | None, longest: int) -> Trace:
    # Episodes shown side by side keep one pace, unless that would leave this one a mere flash.
    span = min(longest + 1, 8 * (len(script.actions) + 1))
    reel = Reel(span, _MOST_FRAMES, _WIDEST)
    trace = transcribe(lab, script, label, goal, lambda: reel.offer(lambda: frame_of(lab)))
    if not trace.rows or trace.ending == "failed":
        return trace
    reel.finish(lambda: frame_of(lab))
    gif = reel.loop(lab.adapter.metadata.get("render_fps"), LARGEST_ANIMATION)
    return replace(trace, animation=base64.b64encode(gif).decode())
