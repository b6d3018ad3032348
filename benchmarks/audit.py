"""Measures what rlvet adds to an environment's own cost.

    python benchmarks/audit.py [rollouts] [commands] [scaling] [images]

Peers are timed in turn within one run. Run it on an idle machine.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil

from rlvet.core.settings import Reference, Subject
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import select
from rlvet.rules.watch import Watch

STEPS, REPEATS = 20_000, 15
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


def bare_loop(env, seeded):
    actions = list(np.random.default_rng(0).integers(2, size=STEPS))
    started = time.process_time()
    env.reset(seed=0)
    for number, action in enumerate(actions):
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset(seed=number if seeded else None)
    return time.process_time() - started


def watched_lab():
    """A lab as a worker has it, with every episode rule scanning what it plays."""
    lab = Lab(Subject(Reference("CartPole-v1")), Journal(), lambda *_: None)
    lab.begin(Traits(), seed=0, budget=STEPS, seconds=600)
    watch = Watch(select((), ()), lambda event: None)
    lab.session.observer = watch
    return lab, watch


def audited_loop(plan=lambda lab: lab.behaviours.uniform()):
    lab, watch = watched_lab()
    started = time.process_time()
    while (left := lab.steps_left) > 0:
        lab.session.play(lab.behaviours.seed(), islice(plan(lab), left))
    lab.session.hand_over()
    watch.flush()
    return time.process_time() - started


def rollouts():
    made = gym.make("CartPole-v1")
    peers = {
        "gym.make's CartPole": lambda: bare_loop(made, seeded=False),
        "unwrapped CartPole, each reset seeded": lambda: bare_loop(made.unwrapped, seeded=True),
        "unwrapped CartPole": lambda: bare_loop(made.unwrapped, seeded=False),
    }
    ratios = {name: [] for name in peers}
    for _ in range(REPEATS):
        ours = audited_loop()
        for name, peer in peers.items():
            ratios[name].append(ours / peer())
    for name, values in ratios.items():
        low, middle, high = statistics.quantiles(values)
        print(f"recorded and checked / bare loop over {name}: {middle:.2f}x ({low:.2f}-{high:.2f})")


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
    from rlvet.commands.check.plan import default_steps

    default = default_steps(select(["contract", "semantics"], ()), Traits())
    for factor in (1, 5, 10):
        seconds, peak = run("check", *QUICK, "--steps", str(factor * default), "--time", "600")
        print(f"{factor:2}x the default steps: {seconds:5.1f} s, {peak:.0f} MB")


def images():
    seconds, peak = run("check", f"{Path(__file__).resolve()}:Camera")
    print(f"480x640 images, episodes that never end: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rollouts, commands, scaling, images)}
    for name in sys.argv[1:] or parts:
        parts[name]()
