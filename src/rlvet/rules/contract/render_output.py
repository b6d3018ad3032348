"""Finds a `render` that raises, or returns the wrong thing for its mode, and faulty metadata.

Every declared mode that needs no screen is tried. To test another, such as "human", pass it with
`--kwarg render_mode=human`. A missing `render_fps` is a note.

Why it hurts training: recording a video is often the first call to render(), and it stops a run
at its first evaluation.

How to fix: list the modes in metadata["render_modes"] with a "render_fps". Return a uint8 array
of height x width x 3 for "rgb_array", a string for "ansi" and None for "human".
"""

from numbers import Real
from typing import Any

import numpy as np

from rlvet.core.errors import describe_error, user_frames
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import moment, show, type_name
from rlvet.rollout.context import RuleContext
from rlvet.rules.rendering import declared_modes, draw, headless_modes, switch_to
from rlvet.rules.rule import NotApplicable, Stage, experiment


@experiment("render-output", Severity.WARNING, steps=6, enough=0, stage=Stage.RISKY)
def check(context: RuleContext) -> Violation | None:
    if context.adapter.metadata.get("render_modes") == [] and context.adapter.render_mode is None:
        raise NotApplicable("It declares no render modes.")
    remark = _metadata_problem(context)
    if remark and remark.severity is None:
        return remark
    modes = headless_modes(context)
    if not modes and not remark:
        raise NotApplicable("It declares no render mode that works without a screen.")
    return next(filter(None, (_frame_problem(context, mode) for mode in modes)), remark)


def _metadata_problem(context: RuleContext) -> Violation | None:
    metadata, mode = context.adapter.metadata, context.adapter.render_mode
    modes, fps = metadata.get("render_modes"), metadata.get("render_fps")
    if modes is None:
        return Violation('metadata has no "render_modes".', severity=Severity.NOTE)
    if not isinstance(modes, list | tuple) or not all(isinstance(name, str) for name in modes):
        return Violation(f'metadata["render_modes"] is {show(modes)}, not a list of strings.')
    if mode is not None and mode not in declared_modes(context):
        return Violation(f"render_mode is {mode!r}, which is not among the declared {show(modes)}.")
    if fps is None:
        return Violation('metadata has no "render_fps".', severity=Severity.NOTE)
    if not isinstance(fps, Real) or float(fps) <= 0:
        return Violation(f'metadata["render_fps"] is {show(fps)}, not a positive number.')
    return None


def _frame_problem(context: RuleContext, mode: str) -> Violation | None:
    built_for_it = switch_to(context, mode)
    for script in (context.new_script(2), context.new_script(2)):
        episode = context.play(script)
        if episode.fault:
            return None
        reproducer, step = Reproducer((context.session.script(episode),)), episode.length
        start = f"In mode {mode!r}, render() {moment(step)}"
        try:
            wrong = _wrong_frame(mode, draw(context))
        except NotApplicable:
            raise
        except Exception as error:
            if not built_for_it:
                raise NotApplicable(f"It takes no render_mode={mode!r}.") from None
            message = f"{start} raised {describe_error(error)}"
            return Violation(message, reproducer, step, frames=user_frames(error))
        if wrong and built_for_it:
            return Violation(f"{start} returned {wrong}.", reproducer, step)
    return None


def _wrong_frame(mode: str, frame: Any) -> str | None:
    if mode.endswith("_list"):
        if not isinstance(frame, list):
            return f"{type_name(frame)}, not a list"
        return next(filter(None, (_wrong_frame(mode[:-5], item) for item in frame)), None)
    is_array = isinstance(frame, np.ndarray)
    wanted, right = {
        "human": ("None", frame is None),
        "ansi": ("a string", isinstance(frame, str)),
        "ascii": ("a string", isinstance(frame, str)),
        "depth_array": ("an array with two axes", is_array and frame.ndim == 2),
        "rgb_array": (
            "a uint8 array of height x width x 3",
            is_array and frame.dtype == np.uint8 and frame.shape[2:] == (3,),
        ),
    }.get(mode, ("", True))
    got = f"a {frame.dtype} array of shape {frame.shape}" if is_array else type_name(frame)
    return None if right else f"{got}, not {wanted}"
