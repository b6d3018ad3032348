import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TESTS = Path(__file__).parent


@pytest.fixture(autouse=True, scope="session")
def one_worker_unless_asked():
    """The tests already fill the cores. Set on import, this would hold xdist to one as well."""
    os.environ["PYTHON_CPU_COUNT"] = "1"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Audits save evidence under the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.setenv(
        "PYTHONPATH",
        os.pathsep.join([str(TESTS), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep),
    )


@pytest.fixture
def cli():
    """Runs the real command, and returns the finished process."""

    def run(*arguments):
        command = [sys.executable, "-m", "rlvet", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    return run
