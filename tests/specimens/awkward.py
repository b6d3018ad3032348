"""Environments that test the runtime: they die, block, print, or allow only one instance."""

import ctypes
import fcntl
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

from specimens.bases import Lift


class FailsAtFloorNine(Lift):
    def move(self, action):
        super().move(action)
        if self.floor == 9:
            self.fail()


class Segfaults(FailsAtFloorNine):
    def fail(self):
        print("motor overheated")
        ctypes.string_at(0)


class Quits(FailsAtFloorNine):
    def fail(self):
        sys.exit(0)


class QuitsAtOnce(FailsAtFloorNine):
    def fail(self):
        os._exit(0)


class SpinsHoldingTheInterpreter(FailsAtFloorNine):
    def fail(self):
        ctypes.PyDLL(None).sleep(600)


class Balloons(FailsAtFloorNine):
    def fail(self):
        self.hoard = [np.ones(10**7) for _ in range(25)]
        time.sleep(5)


class DiesOnOneAction(Lift):
    def move(self, action):
        if action == 1:
            os.abort()
        super().move(action)


class FailsOnce(Lift):
    def move(self, action):
        super().move(action)
        if self.floor == 9 and not Path("failed").exists():
            Path("failed").touch()
            raise ConnectionError("dropped")


class SlowToStart(Lift):
    compiled = False

    def move(self, action):
        if not SlowToStart.compiled:
            time.sleep(2.5)
            SlowToStart.compiled = True
        super().move(action)


class Slow(Lift):
    def move(self, action):
        time.sleep(0.02)
        super().move(action)


class Chatty(Lift):
    def move(self, action):
        os.write(1, b"ding\n")
        print("\x1b[2Jdong", file=sys.stderr)
        super().move(action)


class Hostile(FailsAtFloorNine):
    def fail(self):
        raise RuntimeError("[/red] \x1b]0;title\x07 \u202e 階 \udcff")


class OneAtATime(Lift):
    def __init__(self):
        super().__init__()
        self.lock = Path("simulator.lock").open("w")  # noqa: SIM115
        fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def close(self):
        self.lock.close()


class OneForEachProcess(Lift):
    started = False

    def __init__(self):
        super().__init__()
        if OneForEachProcess.started:
            os.abort()
        OneForEachProcess.started = True


class HoldsALock(Lift):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class StartsAServer(Slow):
    """Its server is a daemon: in another session, orphaned at once, and never stopped."""

    def __init__(self):
        super().__init__()
        command = "sleep 600 >/dev/null & echo $!"
        server = subprocess.check_output(command, shell=True, start_new_session=True, text=True)
        with Path("pids").open("a") as file:
            print(os.getpid(), server.strip(), file=file)

    def info(self):
        return None if self.time == 2 else {}


unpicklable_instance = HoldsALock()
