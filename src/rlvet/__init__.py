"""Audits reinforcement-learning environments and rewards before you train on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rlvet.envs import register_when_gymnasium_loads

if TYPE_CHECKING:
    from rlvet.commands.api import check
    from rlvet.commands.compare.api import compare
    from rlvet.commands.probe.api import probe
    from rlvet.core.episode import Ending, Episode, Step
    from rlvet.core.errors import UsageError
    from rlvet.core.evidence import Evidence
    from rlvet.core.report import Finding, Report, RuleResult, Status
    from rlvet.core.violation import Severity

__all__ = [
    "Ending",
    "Episode",
    "Evidence",
    "Finding",
    "Report",
    "RuleResult",
    "Severity",
    "Status",
    "Step",
    "UsageError",
    "check",
    "compare",
    "probe",
]

# Loaded on first use, because every command and worker imports this package.
_HOMES = {
    "commands.api": ("check",),
    "commands.compare.api": ("compare",),
    "commands.probe.api": ("probe",),
    "core.episode": ("Ending", "Episode", "Step"),
    "core.errors": ("UsageError",),
    "core.evidence": ("Evidence",),
    "core.report": ("Finding", "Report", "RuleResult", "Status"),
    "core.violation": ("Severity",),
}
_PUBLIC_MODULES = ("agents", "wrappers")


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_MODULES:
        return import_module(f"rlvet.{name}")
    for home, names in _HOMES.items():
        if name in names:
            import_module("rlvet.report.notebook").display_reports_as_html()
            return getattr(import_module(f"rlvet.{home}"), name)
    raise AttributeError(f"module 'rlvet' has no attribute {name!r}")


register_when_gymnasium_loads()
