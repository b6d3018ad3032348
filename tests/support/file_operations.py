"""Does a list of things to the files here, guarded or not, and prints what came of each."""

import json
import os
import shutil
import sys
from pathlib import Path

from rlvet.protection.guard import Guard
from rlvet.protection.guarding import stop_at_writes
from rlvet.protection.mirror import Mirror
from rlvet.protection.places import Place
from rlvet.protection.scratch import Scratch
from rlvet.protection.syscalls import MACHINES


def append(path, _):
    with open(path, "a") as file:  # noqa: PTH123
        file.write("+")


def within(folder, name):
    start = Path.cwd()
    os.chdir(folder)
    try:
        Path(Path(name).name).write_text("here")
        return os.path.relpath(Path.cwd(), start)
    finally:
        os.chdir(start)


OPERATIONS = {
    "read": lambda a, _: Path(a).read_text(),
    "write": lambda a, b: Path(a).write_text(b),
    "write absolute": lambda a, _: Path(a).resolve().write_text("resolved"),
    "append": append,
    "create": lambda a, _: Path(a).touch(exist_ok=False),
    "truncate": lambda a, _: os.truncate(a, 1),
    "unlink": lambda a, _: Path(a).unlink(),
    "mkdir": lambda a, _: Path(a).mkdir(),
    "rmdir": lambda a, _: Path(a).rmdir(),
    "rmtree": lambda a, _: shutil.rmtree(a),
    "rename": lambda a, b: Path(a).rename(b) and None,
    "symlink": lambda a, b: Path(a).symlink_to(Path(b).name),
    "chmod": lambda a, _: Path(a).chmod(0o750),
    "list": lambda a, _: sorted(entry.name for entry in Path(a).iterdir()),
    "within": within,
}


def contents(folder):
    """Return everything that a write could change, but for times."""
    found = {}
    for entry in os.scandir(folder):
        if entry.is_symlink():
            found[entry.name] = ["link", str(Path(entry).readlink())]
        else:
            inside = contents(entry) if entry.is_dir() else Path(entry).read_text()
            found[entry.name] = [entry.stat().st_mode, inside]
    return found


def attempt(name, a, b):
    try:
        return OPERATIONS[name](a, b)
    except (OSError, RuntimeError) as error:
        return f"{type(error).__name__} {getattr(error, 'errno', '')}"


def main(plan, scratch=None):
    if scratch:
        go, say_go = os.pipe()
        if child := os.fork():
            places = {str(Path.cwd()): Place.PROJECT}
            mirror = Mirror(Scratch(Path(scratch)), places, lambda _: None)
            guard = Guard(MACHINES[os.uname().machine], mirror, child)
            os.write(say_go, b".")
            guard.run()
            return
        os.read(go, 1)
        stop_at_writes()
    print(json.dumps([[attempt(*step) for step in json.loads(plan)], contents(".")]))


if __name__ == "__main__":
    main(*sys.argv[1:])
