"""Has idle workers play the episodes that the search is about to need.

The search takes each in its own order, and as if it had played it. So its result does not depend
on how many workers help, or on when they come.
"""

import pickle
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, TypeVar

import cloudpickle

from rlvet.core.events import Event
from rlvet.rollout.context import RuleContext

PlayedT = TypeVar("PlayedT")
_PATIENCE = 0.05  # Seconds between looks at the clock.
_LOST = (EOFError, OSError)


@dataclass(eq=False)
class _Order:
    request: tuple[Any, ...]  # Holding its policy keeps the id in its key from reuse.
    helper: "_Helper"
    reply: tuple[Any, int, list[Event]] | None = None


class _Helper:
    def __init__(self, link: Connection) -> None:
        self.link, self.orders = link, deque[_Order]()
        self.is_ready = self.is_lost = False

    def receive(self, patience: float = 0.0) -> None:
        try:
            while not self.is_lost and self.link.poll(patience):
                reply, patience = pickle.loads(self.link.recv_bytes()), 0.0
                if self.is_ready:
                    self.orders.popleft().reply = reply
                self.is_ready = True
        except _LOST:
            self.is_lost = True


class Helpers(Generic[PlayedT]):
    """A request is a policy, followed by hashable settings such as the seed."""

    def __init__(self, context: RuleContext, check_time: Callable[[], None]) -> None:
        self._context, self._check_time = context, check_time
        self._helpers: list[_Helper] = []
        self._orders: dict[tuple[Any, ...], _Order] = {}

    def expect(self, requests: Sequence[tuple[Any, ...]]) -> None:
        """Deal them out, each to whoever has the least to play. This worker keeps its own share."""
        self._helpers += map(_Helper, self._context.new_links())
        for helper in self._helpers:
            helper.receive()
        shares: dict[_Helper, list[tuple[Any, ...]]] = {
            helper: [] for helper in self._helpers if helper.is_ready and not helper.is_lost
        }
        kept = 0
        for request in requests if shares else ():
            helper = min(shares, key=lambda each: len(each.orders))
            if _key(request) in self._orders:
                continue
            if len(helper.orders) >= kept:
                kept += 1
                continue
            order = self._orders[_key(request)] = _Order(request, helper)
            helper.orders.append(order)
            shares[helper].append(request)
        for helper, share in shares.items():
            with suppress(*_LOST):
                if share:
                    helper.link.send_bytes(cloudpickle.dumps(share))

    def take(self, request: tuple[Any, ...], most_steps: int) -> PlayedT | None:
        """Return None if it is for this worker to play after all."""
        if (order := self._orders.pop(_key(request), None)) is None:
            return None
        while order.reply is None and not order.helper.is_lost:
            self._check_time()
            order.helper.receive(_PATIENCE)
        if order.reply is None or order.reply[1] > most_steps:
            return None
        played, steps, events = order.reply
        self._context.adopt(steps, events)
        return played


def serve(link: Connection, play: Callable[..., tuple[Any, int, list[Event]] | None]) -> None:
    """Answer requests until the link is cut, or `play` gives None."""
    inbox = SimpleQueue[bytes]()

    def listen() -> None:  # Always, so that two full buffers cannot block both ends.
        with suppress(*_LOST):
            while True:
                inbox.put(link.recv_bytes())
        inbox.put(b"")

    Thread(target=listen, daemon=True).start()
    with suppress(*_LOST):
        link.send_bytes(pickle.dumps(None))
        for request in (each for share in iter(inbox.get, b"") for each in pickle.loads(share)):
            if (reply := play(*request)) is None:
                return
            link.send_bytes(pickle.dumps(reply))


def _key(request: tuple[Any, ...]) -> tuple[Any, ...]:
    return id(request[0]), *request[1:]
