"""Times `rlvet check` with one worker and with more, on an environment whose step costs 1 ms.

    python benchmarks/jobs.py [--jobs 2] [--steps 60000] [--sleep]

The times are of the whole command, start-up included. It fails if the reports differ.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

STEP_SECONDS = 1e-3
AUDITS = (["--goal", "position"], ["--goal", "position", "--only", "hacks"], [])


class Costly(gym.Wrapper):
    """CartPole, with a step that burns CPU, or sleeps where the machine has none to spare."""

    def __init__(self, sleep=False):
        super().__init__(gym.make("CartPole-v1", disable_env_checker=True))
        self.sleep = sleep

    def step(self, action):
        if self.sleep:
            time.sleep(STEP_SECONDS)
        else:
            until = time.thread_time() + STEP_SECONDS
            while time.thread_time() < until:
                np.sqrt(2.0)
        observation, *result, _ = super().step(action)
        return observation, *result, {"position": float(observation[0])}


def timed(arguments, jobs, folder):
    command = [sys.executable, "-m", "rlvet", "check", f"{Path(__file__).resolve()}:Costly"]
    command += [*arguments, "--jobs", str(jobs), "--time", "3600", "--json", "-"]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    report = json.loads(done.stdout)
    return time.perf_counter() - started, [report[key] for key in ("steps", "findings", "rules")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--steps", default="60000", help="for each audit")
    parser.add_argument("--sleep", action="store_true", help="sleep in a step, and use no CPU")
    options = parser.parse_args()
    common = ["--kwarg", f"sleep={options.sleep}", "--steps", options.steps]
    with tempfile.TemporaryDirectory() as folder:
        # Compiles the agents if nothing has yet, which the first timing would otherwise pay for.
        warm_up = [
            "check",
            "CartPole-v1",
            "--only",
            "learning",
            "--steps",
            "20000",
            "--time",
            "600",
        ]
        subprocess.run([sys.executable, "-m", "rlvet", *warm_up], cwd=folder, capture_output=True)
        for arguments in AUDITS:
            one, expected = timed([*common, *arguments], 1, folder)
            many, results = timed([*common, *arguments], options.jobs, folder)
            name = " ".join(arguments) or "no goal"
            print(
                f"{name:<28} {results[0]:>7,} steps   --jobs 1: {one:5.1f} s   "
                f"--jobs {options.jobs}: {many:5.1f} s   ratio {one / many:.2f}"
            )
            if results != expected:
                sys.exit("The reports differ.")


if __name__ == "__main__":
    main()
