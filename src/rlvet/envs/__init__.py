"""The built-in environments. Importing rlvet registers them under the `rlvet/` namespace."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_ENTRY_POINTS = {
    "rlvet/Ring-v0": "rlvet.envs.ring:RingEnv",
    "rlvet/DonkeyTrack-v0": "rlvet.envs.donkey_track:DonkeyTrackEnv",
    "rlvet/BudgetRouter-v0": "rlvet.envs.budget_router:BudgetRouterEnv",
    "rlvet/DebugCounter-v0": "rlvet.envs.debug_counter:DebugCounterEnv",
}


def register_when_gymnasium_loads() -> None:
    """Importing Gymnasium here would cost `rlvet --help` more than all the rest of it."""
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register(gymnasium: ModuleType) -> None:
    for name, entry_point in _ENTRY_POINTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, entry_point)


class _AfterGymnasium:
    """An import hook that lets Gymnasium load as usual, and then registers the environments."""

    _searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium" or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                _register(module)

            spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec
