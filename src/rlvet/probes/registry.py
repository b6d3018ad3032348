"""Lists the probes, and picks those that `--only` and `--ignore` ask for."""

from collections.abc import Sequence

from rlvet.core.errors import UsageError
from rlvet.core.manual import names_meant
from rlvet.probes import (
    box_action,
    constant_value,
    delayed_reward,
    episode_boundary,
    live_bootstrap,
    noisy_reward,
    observed_action,
    observed_reward,
    parallel_environments,
    recurrent_reset,
    rewarded_action,
    time_limit,
    trainer_failure,
)
from rlvet.probes.probe import FAMILY, Probe

_IN_ORDER = (
    constant_value,
    observed_reward,
    delayed_reward,
    rewarded_action,
    observed_action,
    noisy_reward,
    time_limit,
    episode_boundary,
    parallel_environments,
    box_action,
    recurrent_reset,
)
PROBES: dict[str, Probe] = {each.probe.name: each.probe for each in (*_IN_ORDER, live_bootstrap)}
MANUALS = {module.probe.name: module.probe.manual for module in _IN_ORDER}
MANUALS[trainer_failure.MANUAL.name] = trainer_failure.MANUAL


def select(only: Sequence[str], ignore: Sequence[str]) -> list[str]:
    """A trainer's failure is reported unless it is ignored, since it leaves a probe undone."""
    wanted = {name for word in only or [FAMILY] for name in _named(word)}
    if wanted == {trainer_failure.MANUAL.name}:
        raise UsageError(f"--only needs a probe for {trainer_failure.MANUAL.name} to show on.")
    wanted.add(trainer_failure.MANUAL.name)
    wanted -= {name for word in ignore for name in _named(word)}
    if not wanted & PROBES.keys():
        raise UsageError("--only and --ignore leave no probe to run.")
    return [name for name in MANUALS if name in wanted]


def _named(word: str) -> list[str]:
    return names_meant(word, MANUALS.values(), noun="probe", listed_by=f"rlvet rules {FAMILY}")
