"""Connects two workers of this machine directly, while one of them is in mid-task."""

import socket
from multiprocessing.connection import Connection


def new_slot() -> tuple[socket.socket, socket.socket]:
    """Return the supervisor's end and the worker's, of the way by which links reach a worker."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)


def send_link(slot: socket.socket, end: socket.socket) -> None:
    socket.send_fds(slot, [b"L"], [end.fileno()])


def new_links(slot: socket.socket) -> list[Connection]:
    """Return those that have come since the last call. The slot must not block."""
    links = []
    while True:
        try:
            links.append(Connection(socket.recv_fds(slot, 1, 1)[1][0]))
        except BlockingIOError:
            return links
