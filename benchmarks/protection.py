"""Measures what protecting the files adds to an audit, in a project of 5,000 files and 10 GB.

    python benchmarks/protection.py

The peer is the same command with the protection patched out. Run it on an idle machine.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 15
SOURCE = """
from pathlib import Path
import gymnasium as gym

def reads():
    assert len(list(Path("data").rglob("*.bin"))) == 5000
    return gym.make("CartPole-v1")

def writes():
    Path("data/log.txt").write_text("built")
    return reads()
"""
IMPORT = "import rlvet.protection.guarding as guarding\n"


def make_project(folder):
    (folder / "env.py").write_text(SOURCE)
    for number in range(5000):
        path = folder / f"data/{number % 50}/{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, 2 * 10**6)


def seconds(project, target, patch_folder):
    command = [sys.executable, "-m", "rlvet", "check", target, "--only", "contract,semantics"]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(patch_folder), *sys.path[1:]])}
    started = time.perf_counter()
    subprocess.run(command, cwd=project, env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as name:
        project, bare, guarded = (Path(name, part) for part in ("project", "bare", "guarded"))
        for folder in (project, bare, guarded):
            folder.mkdir()
        (bare / "sitecustomize.py").write_text(IMPORT + "guarding.is_guarded = lambda: True\n")
        (guarded / "sitecustomize.py").write_text(IMPORT)
        make_project(project)
        for target in ("env.py:reads", "env.py:writes"):
            pairs = [
                (seconds(project, target, bare), seconds(project, target, guarded))
                for _ in range(REPEATS)
            ]
            added = statistics.median(after - before for before, after in pairs)
            ratio = statistics.median(after / before for before, after in pairs)
            peer = statistics.median(before for before, _ in pairs)
            print(f"{target}: {peer:.2f} s unprotected, {added:+.2f} s protected, {ratio:.2f}x")


if __name__ == "__main__":
    main()
