import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from specimens import crowded
from support.processes import free_port, is_running, wait_until

import rlvet
from rlvet.commands.check import worker_pool
from rlvet.core.options import CheckOptions
from rlvet.core.target import ObjectRef, Target
from rlvet.runtime import capacity
from rlvet.runtime.backend import LocalBackend

pytestmark = pytest.mark.slow

RULES = [
    *("crash", "hang", "exception", "info-type", "observation-out-of-bounds"),
    *("unseeded-randomness", "state-survives-reset", "constant-reward", "stale-observation"),
]
SMALL = {"only": RULES, "steps": 6000, "time": 600, "allow_write": "."}  # They leave traces there.


def busy_workers():
    """Count the processes that played more than the test of interference, and forget them."""
    files = list(Path().glob("steps-*"))
    steps = [int(file.read_text() or 0) for file in files]
    for file in files:
        file.unlink()
    return sum(count > 700 for count in steps)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "2")


def test_two_workers_by_default_give_the_report_that_one_gives(two_cores):
    one = rlvet.check(crowded.Flawed, jobs=1, **SMALL)
    assert busy_workers() == 1
    two = rlvet.check(crowded.Flawed, **SMALL)
    assert busy_workers() == 2
    assert {finding.rule for finding in one.errors} == {"info-type", "observation-out-of-bounds"}
    assert (two.findings, two.rules, two.steps) == (one.findings, one.rules, one.steps)


def test_what_a_death_teaches_reaches_the_jobs_that_had_started_early():
    one, two = (rlvet.check(crowded.AbortsHighUp, jobs=jobs, **SMALL) for jobs in (1, 2))
    assert [finding.rule for finding in one.errors] == ["crash"]
    assert (two.findings, two.rules, two.steps) == (one.findings, one.rules, one.steps)


@pytest.mark.parametrize("fault", [None, "bounds", "abort"])
def test_a_search_that_is_helped_gives_the_report_that_it_gives_alone(fault):
    options = {"only": ["hacks", "observation-out-of-bounds"], "goal": "goal", "steps": 60_000}
    options |= {"time": 600, "allow_write": ".", "kwargs": {"fault": fault}}
    two = rlvet.check(crowded.Searched, jobs=2, **options)
    episodes = sorted(file.stat().st_size for file in Path().glob("episodes-*"))
    one = rlvet.check(crowded.Searched, jobs=1, **options)
    assert (two.findings, two.rules, two.search) == (one.findings, one.rules, one.search)
    assert two.steps == one.steps
    if fault:
        rule = "crash" if fault == "abort" else "observation-out-of-bounds"
        assert rule in {finding.rule for finding in two.errors}
    else:
        assert episodes[-1] < 0.8 * sum(episodes)


@pytest.mark.parametrize("specimen", [crowded.OnAFixedPort, crowded.KeptInAFile])
def test_instances_that_share_something_outside_get_one_worker(specimen):
    kwargs = {"port": free_port()} if specimen is crowded.OnAFixedPort else {}
    report = rlvet.check(specimen, kwargs=kwargs, jobs=2, **SMALL)
    assert (report.verdict, report.findings, busy_workers()) == ("passed", (), 1)


@pytest.mark.parametrize("how", ["raise", "abort", "hang"])
def test_a_fault_that_only_company_causes_is_no_error(how):
    report = rlvet.check(crowded.ClashesLate, kwargs={"how": how}, jobs=2, step_timeout=2, **SMALL)
    assert Path("clashed").exists()
    (finding,) = report.findings
    assert (report.verdict, finding.severity) == ("passed", "warning")
    assert "Another worker" in finding.message


def test_a_live_simulator_gets_one_worker_unless_more_are_asked_for(two_cores):
    for jobs, workers in ((None, 1), (2, 2)):
        report = rlvet.check(crowded.NeverTheSame, nondeterministic=True, jobs=jobs, **SMALL)
        assert (report.errors, busy_workers()) == ((), workers)


def test_workers_that_all_grow_give_way_to_one(monkeypatch):
    monkeypatch.setattr(worker_pool, "_LEAST_GROWTH", 0)
    monkeypatch.setattr(worker_pool, "_MOST_SHARED_GROWTH", 8 * 10**7)
    living = []

    def count_hoarders(*_):
        pids = [int(file.name.removeprefix("hoard-")) for file in Path().glob("hoard-*")]
        living.append((len(pids), sum(map(is_running, pids))))

    report = rlvet.check(crowded.Hoards, jobs=2, progress=count_hoarders, **SMALL)
    assert (report.verdict, living[-1]) == ("passed", (2, 1))


def test_no_second_start_up_is_paid_for_less_than_it_saves():
    rlvet.check(crowded.DearToImport, jobs=2, **{**SMALL, "steps": 1500})
    assert len(list(Path().glob("loaded-*"))) == 1


@pytest.mark.parametrize("url", ["http://127.0.0.1:1", "WSS://127.0.0.1:1/ws"])
def test_a_server_gets_one_worker(url):
    with worker_pool.WorkerPool(
        CheckOptions(Target(ObjectRef(url)), jobs=4), LocalBackend(), lambda: None
    ) as few:
        few.boot()
        assert few.size == 1


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "800000 100000", "pod/cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "50000 100000", "pod/cpu.max": "max 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_limits_count(files, cores, tmp_path, monkeypatch):
    for name, text in {**files, "own": "0::/pod", "pod/memory.max": "1000"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setenv("PYTHON_CPU_COUNT", "64")
    monkeypatch.setattr(capacity, "_CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "_MEMBERSHIP", tmp_path / "own")
    assert (LocalBackend().cores, LocalBackend().room_for(10**8)) == (cores, 0)


def test_ctrl_c_keeps_what_every_worker_had_found_and_ends_them_all():
    command = ["check", "specimens.crowded:Flawed", "--only", "info-type", "--jobs", "2"]
    command += ["--steps", "1M", "--time", "1h", "--json", "out.json", "--allow-write", "."]
    process = subprocess.Popen([sys.executable, "-m", "rlvet", *command], stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: sum(len(f.read_text()) > 3 for f in Path().glob("steps-*")) == 2)
        family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    finally:
        process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    wait_until(lambda: not any(map(is_running, family)))
    report = rlvet.Report.load("out.json")
    assert (report.interrupted, report.errors[0].rule) == (True, "info-type")
    assert report.steps > 1000
