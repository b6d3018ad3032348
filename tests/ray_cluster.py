"""A real Ray cluster that listens only on loopback and keeps to a home folder of its own."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from specimens.processes import free_port, wait_until

RAY = str(Path(sys.executable).with_name("ray"))


@dataclass
class Cluster:
    address: str
    variables: dict[str, str]  # For whatever joins it.
    head: psutil.Process


@contextmanager
def running_cluster(cpus, node_variables):
    with tempfile.TemporaryDirectory(prefix="r", dir="/tmp") as home:  # Socket paths must be short.
        variables = {"HOME": home, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        # Without this file, a new head asks cloud metadata addresses where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env, port, log = (
            {**os.environ, **variables, **node_variables},
            free_port(),
            Path(home, "log"),
        )
        subprocess.run(
            [RAY, "get-auth-token", "--generate"], env=env, capture_output=True, check=True
        )
        command = [RAY, "start", "--head", "--block", f"--port={port}", f"--num-cpus={cpus}"]
        command += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={home}/t"]
        with log.open("w") as output:
            head = psutil.Popen(
                command, env=env | {"PYTHONUNBUFFERED": "1"}, cwd=home, stdout=output, stderr=output
            )
        try:
            wait_until(lambda: head.poll() is not None or "runtime started" in log.read_text())
            assert head.poll() is None, log.read_text()
            yield Cluster(f"127.0.0.1:{port}", variables, head)
        finally:
            head.terminate()  # `ray stop` would end every cluster on the machine.
            head.wait(60)
