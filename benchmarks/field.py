"""Audits published environments and rewards, beside other checkers, and prints a table.

    python benchmarks/field.py [PACKAGE ...] [--results FOLDER] [--no-peers] [--table] [--prove]

It installs each package of `field_targets.toml` in an environment of its own under `.field`, with
this checkout's rlvet. Every audit has the default options. A whole run takes over an hour on two
idle cores. Each result is saved as it comes, so after Ctrl-C the same command carries on.
"""

import argparse
import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parent / ".field"
PACKAGES = tomllib.loads((HERE / "field_targets.toml").read_text())
FALSEPASS = ["falsepass==0.11.0", "rewardlint==0.1.0"]
AUDIT_SECONDS = 300  # Far past rlvet's own cap, so that an overrun is measured and not hidden.
PEER_SECONDS = 60
LATE_SECONDS = 65  # The default minute, and the few seconds that rlvet allows a task to end in.


@dataclass(frozen=True)
class Result:
    package: str
    target: str
    verdict: str  # Or why there is none.
    report: dict | None = None
    peers: list | None = None  # None if they did not finish.

    def is_late(self):
        return bool(self.report) and self.report["seconds"] > LATE_SECONDS

    def findings(self, severity):
        found = self.report["findings"] if self.report else []
        return [finding["rule"] for finding in found if finding["severity"] == severity]


def installed(package):
    """Return the folder of the package's programs, having installed them if need be."""
    uv, folder = FOLDER / "uv/bin/uv", FOLDER / "packages" / package
    if not uv.exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "uv"], check=True)
        subprocess.run([uv.with_name("pip"), "install", "--quiet", "uv"], check=True)
    if not (folder / "installed").exists():
        wanted, python = PACKAGES[package], folder / "bin/python"
        subprocess.run(
            [uv, "venv", "-q", "--clear", "--python", sys.executable, folder], check=True
        )
        # As pip does, or each worker would compile all that it imports.
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
        if wanted.get("needs_torch"):
            subprocess.run([*install, "pip"], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", "torch==2.13.0"], check=True)
        peers = [] if "environments" in wanted else FALSEPASS
        subprocess.run([*install, *wanted["install"], *peers, "-e", HERE.parent], check=True)
        # Compiling the learners and the imports would otherwise come out of the first audit's time.
        subprocess.run([folder / "bin/rlvet", "bench", "--repeats", "2"], capture_output=True)
        (folder / "installed").touch()
    return folder / "bin"


def listed_targets(package):
    """Return None for a package that has to be asked for its targets."""
    return PACKAGES[package].get("environments") or PACKAGES[package].get("rewards")


def targets(package, programs):
    if listed := listed_targets(package):
        return listed
    listing = "from reasoning_gym.factory import DATASETS; print(*sorted(DATASETS))"
    names = subprocess.check_output([programs / "python", "-c", listing], text=True).split()
    left_out = PACKAGES[package]["every_dataset_but"]
    return [f"reasoning_gym:{name}" for name in names if name not in left_out]


def run(command, log, seconds):
    """Run a command in an empty folder, end all that it started, and tell if it ended in time."""
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        shutil.copy(HERE / "field_rewards.py", scratch)
        process = subprocess.Popen(
            command, cwd=scratch, stdout=output, stderr=output, start_new_session=True
        )
        try:
            process.wait(seconds)
            return True
        except subprocess.TimeoutExpired:
            return False
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def audit(package, results, with_peers):
    programs = installed(package)
    for target in targets(package, programs):
        folder = results / package / re.sub(r"[^\w.]+", "-", target)
        folder.mkdir(parents=True, exist_ok=True)
        words = shlex.split(target)
        if with_peers and not (folder / "peers.done").exists():
            peers = [programs / "python", HERE / "field_peers.py", folder / "peers.json", *words]
            run(peers, folder / "peers.log", PEER_SECONDS)
            (folder / "peers.done").touch()
        if not (folder / "target").exists():
            saving = ["--json", folder / "report.json", "--evidence-dir", folder / "evidence"]
            command = [programs / "rlvet", "check", *words, *saving]
            if not run(command, folder / "rlvet.log", AUDIT_SECONDS):
                (folder / "overran").touch()
            (folder / "target").write_text(target)
            print(f"{target}: {result_in(folder).verdict}", file=sys.stderr)


def result_in(folder):
    def saved(name):
        return json.loads((folder / name).read_text()) if (folder / name).exists() else None

    target, report = (folder / "target").read_text(), saved("report.json")
    no_report = "did not finish" if (folder / "overran").exists() else "did not start"
    verdict = report["verdict"] if report else no_report
    peers = saved("peers.json") if (folder / "peers.done").exists() else []
    return Result(folder.parent.name, target, verdict, report, peers)


def judgements():
    with (HERE / "field_judgements.csv").open(newline="") as file:
        return {(row["target"], row["rule"]): row for row in csv.DictReader(file)}


def prove(packages):
    """Show each true error without rlvet, and return whether all of them showed."""
    shown = []
    for package in packages:
        programs = installed(package)
        own = targets(package, programs)
        for (target, rule), row in judgements().items():
            if row["proof"] and target in own:
                command = [programs / "python", HERE / "field_proofs.py", row["proof"], target]
                done = subprocess.run(command, capture_output=True, text=True)
                print(f"{target}, {rule}: {(done.stdout or done.stderr).splitlines()[-1]}")
                shown.append(done.returncode == 0)
    print(f"{sum(shown)} of {len(shown)} showed.")
    return all(shown)


def print_table(results):
    judged = {key: row["judgement"] for key, row in judgements().items()}

    def listed(result, severity):
        rules = result.findings(severity)
        return ", ".join(f"{r} ({judged.get((result.target, r), 'not judged')})" for r in rules)

    def counted(peers):
        if peers is None:
            return "did not finish"
        return ", ".join(f"{n} {kind}" for kind, n in Counter(k for k, _ in peers).items())

    print("| Package | Target | Verdict | Seconds | Errors | Warnings | Other checkers |")
    print("|---" * 7 + "|")
    for one in results:
        seconds = f"{one.report['seconds']:.0f}" if one.report else ""
        found = listed(one, "error"), listed(one, "warning"), counted(one.peers)
        print("|", " | ".join((one.package, one.target, one.verdict, seconds, *found)), "|")

    for title, is_environment in ("Environments", True), ("Rewards on text", False):
        part = [r for r in results if ("environments" in PACKAGES[r.package]) == is_environment]
        print(f"\n{title}: {len(part)} from {len({one.package for one in part})} packages")
        print("  verdicts:", dict(Counter(one.verdict for one in part)))
        print(f"  over {LATE_SECONDS} s:", sum(map(Result.is_late, part)))
        for severity in "error", "warning":
            keys = ((one.target, rule) for one in part for rule in one.findings(severity))
            print(f"  {severity}s:", dict(Counter(judged.get(key, "not judged") for key in keys)))
        said = (
            {kind for kind, _ in one.peers} if one.peers is not None else {"did not finish"}
            for one in part
        )
        print("  targets by what other checkers gave:", dict(Counter(k for s in said for k in s)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help="By default, all of them.")
    parser.add_argument("--results", type=Path, default=FOLDER / "results", help="Where to save.")
    parser.add_argument("--no-peers", action="store_true", help="Leave out the other checkers.")
    parser.add_argument("--table", action="store_true", help="Only print the saved results.")
    parser.add_argument("--prove", action="store_true", help="Only show the errors without rlvet.")
    given = parser.parse_args()
    if unknown := set(given.packages) - set(PACKAGES):
        parser.error(f"field_targets.toml has no {min(unknown)}. It has {', '.join(PACKAGES)}.")
    packages, results = given.packages or list(PACKAGES), given.results.resolve()
    if given.prove:
        sys.exit(not prove(packages))
    not_installed = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or the audit would run on.
    try:
        for package in [] if given.table else packages:
            try:
                audit(package, results, not given.no_peers)
            except subprocess.CalledProcessError:
                listed = listed_targets(package) or ["every dataset"]
                not_installed += [Result(package, one, "did not install") for one in listed]
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
    done = (path for package in packages for path in sorted(results.glob(f"{package}/*/target")))
    print_table([result_in(path.parent) for path in done] + not_installed)


if __name__ == "__main__":
    main()
