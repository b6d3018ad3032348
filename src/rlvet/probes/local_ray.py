"""Keeps Ray on loopback and out of the user's home. It changes this process for good.

RLlib would otherwise start one that listens on the network, writes to the home folder, and asks
cloud metadata addresses where it is running.
"""

import os
import site
import sys
from functools import cache
from pathlib import Path

from rlvet.protection.scratch import SCRATCH


class _BeforeRay:
    """An import hook that finds nothing."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "ray":
            _confine()


def confine_ray_if_imported() -> None:
    """For the user's own code. RAY_ADDRESS means that it joins a cluster, and starts none."""
    if os.environ.get("RAY_ADDRESS", "local") == "local":
        sys.meta_path.insert(0, _BeforeRay())


@cache
def _confine() -> None:
    """Call this before Ray is imported, since it reads these settings then."""
    home = Path(os.environ[SCRATCH]) / ".ray-home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # Its absence starts the metadata query.
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        del os.environ[name]  # They describe the user's own cluster.
    os.environ.update(
        HOME=str(home),
        PYTHONUSERBASE=site.getuserbase(),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # On Linux too, this binds to 127.0.0.1.
        RAY_USAGE_STATS_ENABLED="0",
        RAY_TMPDIR=os.environ[SCRATCH],
    )


def start_local_ray() -> None:
    _confine()
    import ray

    ray.init(
        address="local",
        num_cpus=os.cpu_count(),
        object_store_memory=100 * 2**20,
        include_dashboard=False,
        _system_config={"enable_worker_prestart": False, "prestart_worker_first_driver": False},
    )
