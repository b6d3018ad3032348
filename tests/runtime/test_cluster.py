import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ray_cluster import running_cluster
from support.processes import free_port, is_running, wait_until

from rlvet.core.errors import UsageError
from rlvet.core.target import ObjectRef, Target
from rlvet.runtime.cluster import project_files
from rlvet.runtime.cluster.joining import joined

pytestmark = pytest.mark.slow

SHAFT = """
import os, time
from pathlib import Path

import gymnasium as gym
from physics.drop import fall

class Shaft(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(40), gym.spaces.Discrete(2)
    steps = 0

    def __init__(self, trail, fatal_depth=None):
        self.trail, self.fatal_depth = Path(trail), fatal_depth
        self.limit = int(Path("data/limit.txt").read_text())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.depth = self.time = 0
        return 0, {}

    def step(self, action):
        time.sleep(0.001)
        Shaft.steps += 1
        if Shaft.steps == 600:
            (self.trail / f"{os.getppid()} {os.getpid()}").write_text(__file__)
        self.depth, self.time = fall(self.depth, action, self.fatal_depth), self.time + 1
        return self.depth, float(action), False, self.time >= self.limit, {}
"""
DROP = """
import os

def fall(depth, action, fatal_depth):
    if depth == fatal_depth:
        os.abort()
    if depth == 25:
        raise ValueError("the rope ran out")
    return depth + int(action)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its nodes have an rlvet that is of no use, so ours must be sent."""
    stale = tmp_path_factory.mktemp("stale")
    (stale / "rlvet").mkdir()
    (stale / "rlvet" / "__init__.py").write_text("raise ImportError('an old rlvet')")
    with running_cluster(node_variables={"PYTHONPATH": str(stale)}) as running:
        yield running


@pytest.fixture
def project(tmp_path):
    files = {"envs/shaft.py": SHAFT, "envs/physics/drop.py": DROP, "data/limit.txt": "30"}
    for name, text in {**files, ".gitignore": "data", ".trail/.keep": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def start_check(project, *options, variables=None):
    command = [sys.executable, "-m", "rlvet", "check", f"{project}/envs/shaft.py:Shaft", *options]
    command += ["--only", "crash,exception,reward-type,unseeded-randomness,constant-reward"]
    command += ["--kwarg", f"trail={project}/.trail", "--steps=9000", "--time=600", "--json=-"]
    command += [f"--allow-write={project}/.trail"]
    env = os.environ | (variables or {})
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def results(process):
    output, errors = process.communicate(timeout=600)
    assert process.returncode == 1, errors.decode()
    report = json.loads(output)
    return report["findings"], report["rules"], report["steps"]


def test_a_killed_ray_worker_is_replaced_and_the_report_is_the_local_one(cluster, project):
    home = Path(cluster.variables["HOME"])
    before = {*home.glob("*"), *home.glob(".ray/*")}
    process = start_check(project, "--ray", cluster.address, variables=cluster.variables)

    def trail():
        return sorted(project.glob(".trail/* *"))

    wait_until(lambda: len(trail()) >= 2 or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    actor, its_worker = map(int, trail()[0].name.split())
    assert {cluster.node_of(int(file.name.split()[0])) for file in trail()} == set(cluster.nodes)
    members = (process for node in cluster.nodes for process in node.children(recursive=True))
    sockets = [each for process in members for each in process.net_connections()]
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
    os.kill(actor, signal.SIGKILL)
    on_ray = results(process)

    assert len({file.name.split()[0] for file in trail()}) == 3
    assert not any(file.read_text().startswith(str(project)) for file in trail())
    wait_until(lambda: not any(is_running(int(p)) for f in trail() for p in f.name.split()))
    assert not is_running(its_worker)
    assert {*home.glob("*"), *home.glob(".ray/*")} == before
    assert [finding["rule"] for finding in on_ray[0]] == ["exception"]
    assert on_ray == results(start_check(project, "--jobs=1"))


def test_a_crash_on_a_node_is_a_finding_with_evidence_that_replays_here(cluster, project, cli):
    options = ("--ray", cluster.address, "--kwarg", "fatal_depth=22")
    (finding,), rules, _ = results(start_check(project, *options, variables=cluster.variables))
    assert (finding["rule"], finding["evidence"]["recurred"]) == ("crash", True)
    assert finding["evidence"]["frames"][-1].startswith(f"{project}/envs/physics/drop.py:6 in fall")
    assert {rule["status"] for rule in rules if rule["rule"] != "crash"} == {"passed"}
    assert cli("replay", finding["evidence_file"]).returncode == 1


def test_a_closed_port_is_refused(cli):
    address = f"127.0.0.1:{free_port()}"
    result = cli("check", "CartPole-v1", "--ray", address)
    assert result.returncode == 2
    assert f"Could not reach a Ray cluster at {address}" in result.stderr


@pytest.mark.parametrize(
    "address", ["local", "", "6379", "127.0.0.1:x", "http://127.0.0.1:1", "auto"]
)
def test_an_address_that_names_no_running_cluster_never_starts_one(address, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UsageError, match="--ray takes the HOST:PORT"), joined(address):
        pass


def test_a_file_of_secrets_stays_behind_unless_the_code_names_it(project):
    for name in (
        "credentials.json",
        "envs/secrets.py",
        "server.pem",
        "data/api_key.txt",
        "tokens.csv",
    ):
        (project / name).write_text("")
    (project / "envs/login.py").write_text("open('data/api_key.txt')")
    files = project_files.pack(
        Target(ObjectRef("envs/shaft.py:Shaft"), directory=str(project))
    ).files
    others = {path.name for path in files} - {"shaft.py", "drop.py", "limit.txt", "login.py"}
    assert others == {"api_key.txt", "tokens.csv"}


def test_a_node_finds_a_file_whose_path_goes_through_other_folders(project, tmp_path_factory):
    for name in ("runs/old", "notes"):
        (project / name).mkdir(parents=True)
    target, root = "../../notes/../envs/shaft.py", tmp_path_factory.mktemp("node")
    here = project / "runs/old"
    project_files.pack(Target(ObjectRef(f"{target}:Shaft"), directory=str(here))).unpack(str(root))
    assert Path(f"{root}{here}", target).resolve() == Path(f"{root}{project}/envs/shaft.py")
    assert Path(f"{root}{here}", target).is_file()


def test_hidden_and_large_files_stay_behind(project, monkeypatch):
    (project / "data" / "checkpoint.bin").write_bytes(bytes(30_000))
    (project / "model.zip").write_bytes(bytes(30_000))
    monkeypatch.setattr(project_files, "_MOST_BYTES", 20_000)
    target = Target(
        ObjectRef("envs.shaft:Shaft"), policies=(ObjectRef("model.zip"),), directory=str(project)
    )
    packed = {str(path.relative_to(project)) for path in project_files.pack(target).files}
    assert packed == {"envs/shaft.py", "envs/physics/drop.py", "data/limit.txt", "model.zip"}
    assert not project_files.pack(Target(ObjectRef("CartPole-v1"), directory=str(project))).files
