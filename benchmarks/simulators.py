"""Compares the steps of a default audit with those of bare random play on every core.

    pip install highway-env ale-py "mujoco<3.4" imageio
    python benchmarks/simulators.py [cheetah] [parking] [breakout]

Bare play is timed just before and just after each audit, as a machine's speed drifts.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym

from rlvet.runtime import capacity

AUDITS = {
    "cheetah": ["HalfCheetah-v5", "--goal", "x_position"],
    "parking": ["highway_env:parking-v0"],
    "breakout": ["ale_py:ALE/Breakout-v5"],
}
BARE_SECONDS, DEFAULT_TIME = 5, 60


def steps_a_second(name):
    env = gym.make(name)
    env.reset(seed=0)
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < BARE_SECONDS:
        _, _, terminated, truncated, _ = env.step(env.action_space.sample())
        steps += 1
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - started)


def on_every_core(name):
    with ProcessPoolExecutor(capacity.cores()) as pool:
        return sum(pool.map(steps_a_second, [name] * capacity.cores()))


def audit(arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rlvet", "check", *arguments, "--json", "-"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def main():
    for name in sys.argv[1:] or AUDITS:
        before = on_every_core(AUDITS[name][0])
        report = audit(AUDITS[name])
        rate = (before + on_every_core(AUDITS[name][0])) / 2
        seconds = max(report["seconds"], DEFAULT_TIME * bool(report["cut_short"]))
        print(
            f"{name:<9} {report['steps']:>9,} steps in {report['seconds']:.0f} s   "
            f"bare: {rate * seconds:>9,.0f}   ratio {report['steps'] / (rate * seconds):.2f}   "
            f"{report['verdict']}\n  {report['cut_short']}"
        )


if __name__ == "__main__":
    main()
