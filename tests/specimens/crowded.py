"""Environments that test several workers at once: most share something outside the process."""

import os
import socket
import time
from pathlib import Path

from specimens.bases import Lift
from specimens.small_worlds import Turbine


class Counted(Lift):
    """Dear enough to be worth a second worker. Each process that plays leaves its steps on file."""

    steps = 0

    def move(self, action):
        time.sleep(0.0005)
        Counted.steps += 1
        if Counted.steps % 100 == 0:
            Path(f"steps-{os.getpid()}").write_text(str(Counted.steps))
        super().move(action)


class Flawed(Counted):
    """Several faults, each met by several studies."""

    def observe(self):
        return super().observe() + 12 * (self.floor == 9)

    def info(self):
        return None if self.floor == 7 and self.called == 2 else {}


class AbortsHighUp(Counted):
    def move(self, action):
        super().move(action)
        if self.time == 27 and self.floor == 9:
            os.abort()


class OnAFixedPort(Counted):
    def __init__(self, port):
        super().__init__()
        self.server = socket.create_server(("127.0.0.1", port))

    def close(self):
        self.server.close()


class KeptInAFile(Counted):
    """Sound alone, but every instance keeps its floor in one place, as a server would."""

    @property
    def floor(self):
        return Path("floor").stat().st_size

    @floor.setter
    def floor(self, floor):
        Path("floor").touch()
        os.truncate("floor", floor)


class ClashesLate(Counted):
    """Sound alone. Past a rehearsal's length, it fails while another process is playing."""

    def __init__(self, how):
        super().__init__()
        self.how = how

    def move(self, action):
        super().move(action)
        if Counted.steps > 700 and self.floor == 5 and self.has_company():
            Path("clashed").touch()
            if self.how == "abort":
                os.abort()
            if self.how == "hang":
                time.sleep(600)
            raise OSError("the shared buffer was overwritten")

    def has_company(self):
        others = {int(file.name.removeprefix("steps-")) for file in Path().glob("steps-*")}
        return any(Path(f"/proc/{pid}").exists() for pid in others - {os.getpid()})


class Hoards(Counted):
    """Keeps 100 MB in each process, once it is past a rehearsal's length."""

    def move(self, action):
        super().move(action)
        if Counted.steps == 400:
            Path(f"hoard-{os.getpid()}").touch()  # First, as it may be ended while it grows.
            Hoards.hoard = b"x" * 10**8


class NeverTheSame(Counted):
    def move(self, action):
        super().move(action if os.urandom(1)[0] > 30 else 1)


class DearToImport(Counted):
    """Its first instance in each process costs more than the whole of a small audit."""

    loaded = False

    def __init__(self):
        super().__init__()
        if not DearToImport.loaded:
            DearToImport.loaded = True
            Path(f"loaded-{os.getpid()}").touch()
            time.sleep(2)


class SlowToSeed(Lift):
    """A seed reloads it, as it does an Atari game. One reset in forty is out of bounds."""

    def reset(self, *, seed=None, options=None):
        with Path("resets").open("a") as log:
            log.write("u" if seed is None else "s")
        time.sleep(0 if seed is None else 0.03)
        observation, info = super().reset(seed=seed)
        return observation + 12 * (self.np_random.random() < 0.025), info


class Searched(Turbine):
    """Its episodes are worth sending to another worker. It may fail, far into the search."""

    def __init__(self, fault=None):
        super().__init__()
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        time.sleep(0.003)
        with Path(f"episodes-{os.getpid()}").open("a") as log:
            log.write("e")
        return super().reset(seed=seed)

    def advance(self, action):
        observation, reward, terminated = super().advance(action)
        if self.goal > 26.5 and self.fault == "abort":
            os.abort()
        return observation + 9 * (self.goal > 26.5 and bool(self.fault)), reward, terminated
