"""Loads a saved Stable-Baselines3 model as a policy. Loading one unpickles, and so runs, code."""

import importlib
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gymnasium import Space

from rlvet.core.errors import UsageError, blame

# The file does not name its algorithm, but it does name its policy's module.
_ALGORITHMS = {
    "stable_baselines3.dqn.policies": "DQN",
    "stable_baselines3.sac.policies": "SAC",
    "stable_baselines3.td3.policies": "TD3",
}


def load_model(path: Path, observation_space: Space, action_space: Space) -> Callable[[Any], Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            settings = json.loads(archive.read("data"))
        home = settings["policy_class"]["__module__"]
    except OSError as error:
        raise UsageError(f"--policy {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, LookupError, TypeError, ValueError):
        raise UsageError(f"--policy {path} is not a saved Stable-Baselines3 model.") from None
    if home.startswith("sb3_contrib"):
        raise UsageError(
            f"--policy {path} is an sb3-contrib model. Load it in a function of your own, "
            "and give that as FILE.py:NAME."
        )
    try:
        library = importlib.import_module("stable_baselines3")
    except ModuleNotFoundError:
        raise UsageError(
            f"--policy {path} needs Stable-Baselines3: install rlvet's `sb3` extra."
        ) from None
    algorithm = _ALGORITHMS.get(home, "PPO" if "clip_range" in settings else "A2C")
    try:
        model = getattr(library, algorithm).load(path, device="cpu", buffer_size=1)
    except Exception as error:
        raise blame(f"Loading --policy {path} as {algorithm}", error) from None
    # Images are stored with their channels first, so compare sizes and not their order.
    shapes = [sorted(space.shape or ()) for space in (model.observation_space, observation_space)]
    if model.action_space != action_space or shapes[0] != shapes[1]:
        raise UsageError(
            f"--policy {path} was trained on {model.observation_space} and {model.action_space}, "
            f"but this environment has {observation_space} and {action_space}."
        )
    return lambda observation: model.predict(observation, deterministic=True)[0]
