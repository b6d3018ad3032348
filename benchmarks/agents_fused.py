"""Each training actor and the ring in one compiled loop, beside the same loop in C."""

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from agents_timing import Row, Work

from rlvet import agents
from rlvet.agents.compiled.jit import helper, kernel
from rlvet.agents.neural.actor import sample_action
from rlvet.agents.tabular import q_learning, thompson, ucb1
from rlvet.envs.ring import STATES, RingEnv

# C gets the processor's own instructions and the same freedom to reorder sums as the kernels.
C_FLAGS = (
    "-O3 -march=native -fassociative-math -freciprocal-math -fno-signed-zeros "
    "-fno-trapping-math -fno-math-errno -shared -fPIC"
)
SEED = 12345
TABLE_LOOP = "i8(f8[:, :, ::1], b1[::1], u8[::1], i8)"


class PayingRing(RingEnv):
    """Gives agents something to learn, so that agreement with C is not just agreement on ties."""

    def step(self, action):
        state, _, *rest = super().step(action)
        return state, float(self.np_random.random() < 0.4 + 0.05 * state), *rest


@helper
def step(state, action):
    return (state + (1 if action else STATES - 1)) % STATES


@kernel(TABLE_LOOP)
def thompson_loop(table, allowed, stream, steps):
    state = ups = 0
    for _ in range(steps):
        action = thompson.pick(table, state + 1, allowed, True, stream)
        state, ups = step(state, action), ups + action
    return ups


@kernel("i8(f8[:, :, ::1], b1[::1], f8[::1], i8)")
def ucb1_loop(table, allowed, ends, steps):
    state = ups = 0
    for _ in range(steps):
        action = ucb1.pick(table, state + 1, allowed, True, ends)
        state, ups = step(state, action), ups + action
    return ups


@kernel(TABLE_LOOP)
def q_learning_loop(table, allowed, stream, steps):
    state = ups = 0
    for _ in range(steps):
        action = q_learning.pick(table, state + 1, allowed, True, stream)
        state, ups = step(state, action), ups + action
    return ups


@kernel("i8(f4[::1], f4[:, ::1], f4[::1], u8[::1], i8)")
def network_loop(network, one_hot, memory, stream, steps):
    state = ups = 0
    for _ in range(steps):
        action = sample_action(one_hot[state], network, memory, stream)
        state, ups = step(state, action), ups + action
    return ups


def fused_rows() -> Iterator[Row]:
    library = _compile_c()
    allowed, one_hot = np.ones(2, np.bool_), np.eye(STATES, dtype=np.float32)

    def stream() -> np.ndarray:
        return np.array([SEED], np.uint64)

    def table_row(name: str, loop, function) -> Row:
        table = _trained(name)._table
        peer = _c_work(function, table, allowed, 2, SEED)
        return _checked(name, lambda steps: loop(table, allowed, stream(), steps), peer)

    def network_row(name: str, function) -> Row:
        actor = _trained(name).actor("training")

        def ours(steps: int) -> int:
            actor.reset()
            return network_loop(actor._network, one_hot, actor._memory, stream(), steps)

        return _checked(name, ours, _c_work(function, actor._network, one_hot, allowed, SEED))

    yield table_row("beta_thompson_sampling", thompson_loop, library.thompson)
    table = _trained("ucb1")._table
    yield _checked(
        "ucb1",
        lambda steps: ucb1_loop(table, allowed, np.array([0.0, 1.0]), steps),
        _c_work(library.ucb1, table, allowed, 2, 0.0, 1.0),
    )
    yield table_row("tabular_q_learning", q_learning_loop, library.q_learning)
    yield network_row("actor_critic_mlp", library.mlp)
    yield network_row("actor_critic_gru", library.gru)


def _trained(name: str):
    agent = agents.make(name, PayingRing())
    agent.learn(PayingRing(), 1024)
    return agent


def _checked(name: str, ours: Work, peer: Work) -> Row:
    if ours(2000) != peer(2000):
        raise SystemExit(f"The C loop for {name} chose other actions, so it is no fair baseline.")
    return Row(f"fused {name}", "C at -O3", ours, peer, 2, at_most=True)


def _c_work(function, *arguments) -> Work:
    function.restype = ctypes.c_int64
    converters = {int: ctypes.c_int64, float: ctypes.c_double, np.ndarray: np.ctypeslib.as_ctypes}
    converted = [converters[type(argument)](argument) for argument in arguments]
    return lambda steps: function(*converted, ctypes.c_int64(steps))


def _compile_c() -> ctypes.CDLL:
    source = Path(__file__).with_name("agents_ring.c")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/agents_ring.so"
        subprocess.run(["cc", *C_FLAGS.split(), source, "-o", library, "-lm"], check=True)
        return ctypes.CDLL(library)
