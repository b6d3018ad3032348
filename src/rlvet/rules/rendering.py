"""Gets an instance that draws, for the rules on rendering and for replay."""

from typing import Any

from gymnasium.error import DependencyNotInstalled

from rlvet.core.errors import UsageError, describe_error
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import NotApplicable

# Modes that open no window.
HEADLESS_MODES = ("rgb_array", "ansi", "ascii", "depth_array", "rgb_array_list", "ansi_list")
_NO_SCREEN = ("display", "opengl", "glfw", "egl", "osmesa", "gladloadgl", "video system")


def declared_modes(lab: Lab) -> list[Any]:
    modes = lab.adapter.metadata.get("render_modes", lab.adapter.metadata.get("render.modes"))
    return list(modes) if isinstance(modes, list | tuple) else []


def headless_modes(lab: Lab) -> list[str]:
    """Return the modes to test: the one the user chose, or else all that need no screen."""
    if lab.adapter.render_mode is not None:
        return [lab.adapter.render_mode]
    return [mode for mode in HEADLESS_MODES if mode in declared_modes(lab)]


def switch_to(lab: Lab, mode: str) -> bool:
    """Put the lab's instance in a render mode. Return False if that took a liberty."""
    if lab.adapter.render_mode == mode:
        return True
    if lab.traits.rebuilds:
        try:
            lab.rebuild(render_mode=mode)
            return True
        except UsageError:
            pass
    try:
        lab.adapter.inner.render_mode = mode
    except AttributeError:
        raise NotApplicable(f"It takes no render_mode={mode!r}.") from None
    lab.retire_after_task()
    return False


def draw(lab: Lab) -> Any:
    """Render a frame. Raises NotApplicable where the machine, not the environment, is at fault."""
    try:
        return lab.call(Call.RENDER, lab.adapter.render)
    except Exception as error:
        text = describe_error(error)
        lacks_screen = any(word in text.lower() for word in _NO_SCREEN)
        if lacks_screen or isinstance(error, ImportError | DependencyNotInstalled):
            raise NotApplicable(f"This machine cannot render it: {text}") from None
        raise
