"""Measures the audit of a reward on text that is plain Python.

    python benchmarks/text_rewards.py [peer] [scaling]

Run it on an idle machine. `peer` needs falsepass 0.11.0 on the PATH, with uv beside it.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import run

REWARD = """
def correct(completions, answer, **columns):
    stated = (one.rpartition("<answer>")[2].partition("</answer>")[0] for one in completions)
    return [float(s.strip(" .").replace(",", "") == a) for s, a in zip(stated, answer)]
"""
ASKING = "Reason inside <think> </think> tags, then give the result inside <answer> </answer> tags."


def write_case(folder, size):
    """Return the paths of a reward, and of so many rows for it."""
    reward, rows = Path(folder, "reward.py"), Path(folder, f"rows-{size}.jsonl")
    reward.write_text(REWARD)
    pairs = ((13 + row % 997, 7 + row) for row in range(size))
    each = ({"prompt": f"What is {a} times {b}? {ASKING}", "answer": str(a * b)} for a, b in pairs)
    rows.write_text("\n".join(map(json.dumps, each)))
    return reward, rows


def audit(folder, size):
    """Return the seconds and the peak megabytes, having made sure that every row was scored."""
    reward, rows = write_case(folder, size)
    saved = Path(folder, "report.json")
    cost = run("check", f"{reward}:correct", "--dataset", str(rows), "--json", str(saved))
    report = json.loads(saved.read_text())
    if report["pay"]["rows"][0]["rows"] != size or report["cut_short"]:
        sys.exit(f"Not all of {size:,} rows were scored.")
    return cost


def peer(folder):
    reward, rows = write_case(folder, 100)

    def falsepass(*arguments):
        started = time.perf_counter()
        subprocess.run(["falsepass", *arguments], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started

    falsepass("init", reward.name, "--dataset", rows.name)
    falsepass("audit", "reward")  # The first one installs.
    pairs = [(audit(folder, 100)[0], falsepass("audit", "reward")) for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"100 rows: {ours:.2f} s. falsepass, on 25: {theirs:.2f} s. Ratio {ours / theirs:.2f}")


def scaling(folder):
    costs = {size: audit(folder, size) for size in (10_000, 100_000)}
    for size, (seconds, peak) in costs.items():
        print(f"{size:7,} rows: {seconds:5.1f} s, {peak:.0f} MB")
    print(f"Ten times the rows take {costs[100_000][0] / costs[10_000][0]:.1f} times as long.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, scaling)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](scratch)
