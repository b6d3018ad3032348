"""Tasksets for verifiers."""

import itertools

import verifiers.v1 as vf

from specimens.text_rewards import exact, finds_it_anywhere, stated
from specimens.text_rows import products


class Product(vf.TaskData):
    answer: str


class Settings(vf.TasksetConfig):
    size: int = 12


class Exact(vf.Task[Product]):
    @vf.reward(weight=2.0)
    async def correct(self, trace: vf.Trace) -> float:
        return exact(trace.last_reply, self.data.answer)

    @vf.reward(weight=0.5)
    async def tagged(self, trace: vf.Trace) -> float:
        return float(bool(stated(trace.last_reply)))


class Lenient(vf.Task[Product]):
    @vf.reward(weight=1.0)
    async def correct(self, trace: vf.Trace) -> float:
        return finds_it_anywhere(trace.last_reply, self.data.answer)


class InASandbox(vf.Task[Product]):
    @vf.reward(weight=1.0)
    async def passes_tests(self, trace: vf.Trace, runtime: vf.Runtime) -> float:
        return 1.0


class Sound(vf.Taskset[Exact, Settings]):
    def load(self):
        return [Exact(Product(**row)) for row in products(self.config.size)]


class Hedged(vf.Taskset[Lenient, Settings]):
    def load(self):
        return [Lenient(Product(**row)) for row in products(self.config.size)]


class Sandboxed(vf.Taskset[InASandbox, Settings]):
    def load(self):
        return [InASandbox(Product(**row)) for row in products(self.config.size)]


class Endless(vf.Taskset[Exact, Settings]):
    INFINITE = True

    def load(self):
        return (Exact(Product(**row)) for row in itertools.cycle(products(2000)))
