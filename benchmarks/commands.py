"""Measures the time and memory of whole commands.

    python benchmarks/commands.py [commands] [scaling] [images]

Run it on an idle machine. `agents.py` has the ratios against peers.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil

from rlvet.commands.check.plan import default_steps
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules, select

QUICK = ["CartPole-v1", "--only", "contract,semantics"]


class Camera(gym.Env):
    observation_space = gym.spaces.Box(0, 255, (480, 640, 3), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level = int(self.np_random.integers(100))
        return np.full((480, 640, 3), self.level, np.uint8), {}

    def step(self, action):
        self.level = (self.level + int(action)) % 256
        return np.full((480, 640, 3), self.level, np.uint8), float(action), False, False, {}


def run(*arguments):
    """Return the seconds and the peak megabytes of a command and all its processes."""
    with tempfile.TemporaryDirectory() as folder:
        started, peak = time.perf_counter(), 0
        command = [Path(sys.executable).with_name("rlvet"), *arguments]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while True:
            try:
                status = process.wait(0.1)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, tree_memory(process))
    if status:
        sys.exit(f"rlvet {' '.join(arguments)} exited with {status}")
    return time.perf_counter() - started, peak / 1e6


def tree_memory(process):
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(True)))
    except psutil.Error:
        return 0


def commands():
    for arguments in (["--help"], ["check", *QUICK], ["check", "CartPole-v1"]):
        seconds = statistics.median(run(*arguments)[0] for _ in range(5))
        print(f"rlvet {' '.join(arguments)}: {seconds:.2f} s")


def scaling():
    default = default_steps(select(["contract", "semantics"], (), all_rules()), EnvTraits())
    for factor in (1, 5, 10):
        seconds, peak = run("check", *QUICK, "--steps", str(factor * default), "--time", "600")
        print(f"{factor:2}x the default steps: {seconds:5.1f} s, {peak:.0f} MB")


def images():
    seconds, peak = run("check", f"{Path(__file__).resolve()}:Camera")
    print(f"480x640 images, episodes that never end: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, scaling, images)}
    for name in sys.argv[1:] or parts:
        parts[name]()
