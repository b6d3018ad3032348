"""Gets an instance that draws, for the rules on rendering and for replay."""

from typing import Any

from gymnasium.error import DependencyNotInstalled

from rlvet.core.errors import UsageError, describe_error
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.rule import NotApplicable

# Modes that open no window.
HEADLESS_MODES = ("rgb_array", "ansi", "ascii", "depth_array", "rgb_array_list", "ansi_list")
_NO_SCREEN = ("display", "opengl", "glfw", "egl", "osmesa", "gladloadgl", "video system")


def declared_modes(context: RuleContext) -> list[Any]:
    modes = context.adapter.metadata.get(
        "render_modes", context.adapter.metadata.get("render.modes")
    )
    return list(modes) if isinstance(modes, list | tuple) else []


def headless_modes(context: RuleContext) -> list[str]:
    """Return the modes to test: the one the user chose, or else all that need no screen."""
    if context.adapter.render_mode is not None:
        return [context.adapter.render_mode]
    return [mode for mode in HEADLESS_MODES if mode in declared_modes(context)]


def switch_to(context: RuleContext, mode: str) -> bool:
    """Put the context's instance in a render mode. Return False if that took a liberty."""
    if context.adapter.render_mode == mode:
        return True
    if context.traits.rebuilds:
        try:
            context.rebuild(render_mode=mode)
            return True
        except UsageError:
            pass
    try:
        context.adapter.inner.render_mode = mode
    except AttributeError:
        raise NotApplicable(f"It takes no render_mode={mode!r}.") from None
    context.retire_after_task()
    return False


def draw(context: RuleContext) -> Any:
    """Render a frame. Raises NotApplicable where the machine, not the environment, is at fault."""
    try:
        return context.call(UserCall.RENDER, context.adapter.render)
    except Exception as error:
        text = describe_error(error)
        lacks_screen = any(word in text.lower() for word in _NO_SCREEN)
        if lacks_screen or isinstance(error, ImportError | DependencyNotInstalled):
            raise NotApplicable(f"This machine cannot render it: {text}") from None
        raise
