"""A real Ray cluster of two nodes that keeps to loopback, and to a home folder of its own.

Run as a script, it is the second node. `ray start --address` will not add one under the setting
that keeps Ray on loopback, so this does it as Ray's own test clusters do, with that setting kept.
"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from support.processes import free_port, wait_until

RAY = str(Path(sys.executable).with_name("ray"))


@dataclass
class Cluster:
    address: str
    variables: dict[str, str]  # For whatever joins it.
    nodes: tuple[psutil.Process, ...]  # The head first.

    def node_of(self, pid):
        (node,) = (node for node in self.nodes if node in psutil.Process(pid).parents())
        return node


@contextmanager
def running_cluster(node_variables):
    """Each node has one CPU."""
    with tempfile.TemporaryDirectory(prefix="r", dir="/tmp") as home:  # Socket paths must be short.
        variables = {"HOME": home, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        # Without this file, a new head asks cloud metadata addresses where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env, port = {**os.environ, **variables, **node_variables}, free_port()
        subprocess.run(
            [RAY, "get-auth-token", "--generate"], env=env, capture_output=True, check=True
        )
        command = [RAY, "start", "--head", "--block", f"--port={port}", "--num-cpus=1"]
        command += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={home}/t"]
        address = f"127.0.0.1:{port}"
        joining = [sys.executable, __file__, address, f"{home}/t"]
        with ExitStack() as running:
            head = running.enter_context(_node(command, env, Path(home, "head.log")))
            env["RAY_AUTH_MODE"] = "token"  # As the head has chosen for itself.
            second = running.enter_context(_node(joining, env, Path(home, "second.log")))
            yield Cluster(address, variables, (head, second))


@contextmanager
def _node(command, env, log):
    with log.open("w") as output:
        unbuffered = env | {"PYTHONUNBUFFERED": "1"}
        node = psutil.Popen(command, env=unbuffered, cwd=log.parent, stdout=output, stderr=output)
    try:
        wait_until(lambda: node.poll() is not None or "runtime started" in log.read_text())
        assert node.poll() is None, log.read_text()
        yield node
    finally:
        node.terminate()  # `ray stop` would end every cluster on the machine.
        node.wait(60)


def _be_the_second_node(address, folder):
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    settings = RayParams(
        gcs_address=address,
        temp_dir=folder,
        num_cpus=1,
        num_gpus=0,
        object_store_memory=100 * 2**20,
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
        include_log_monitor=False,
    )
    settings.dashboard_agent_listen_port = None
    Node(settings, head=False)  # It takes its processes along on SIGTERM.
    print("runtime started")
    signal.pause()


if __name__ == "__main__":
    _be_the_second_node(*sys.argv[1:])
