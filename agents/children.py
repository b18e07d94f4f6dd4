"""Child processes that answer requests, forked from a process that has the stages loaded and no threads."""

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Concatenate, NoReturn

from crawlmill.agents.channel import Message, receive, send
from crawlmill.agents.spool import Spool
from crawlmill.errors import CrawlmillError
from crawlmill.frames import with_room

Handler = Callable[Concatenate[bytes, ...], bytes]
"""Runs in a child: takes a request and any spool that came with it, and returns the reply."""

OUT_OF_MEMORY = 12
"""The exit status of a child whose handler raised MemoryError."""


class Died(Exception):
    """A child ended before it replied."""

    def __init__(self, status: int) -> None:
        self.status = status
        cause = "out of memory" if status == OUT_OF_MEMORY else f"exit status {status}"
        super().__init__(signal.strsignal(-status) if status < 0 else cause)


class Nursery:
    """A process that forks children on demand.

    It is forked before this process opens a database, a lock or a socket, so children start at once, share
    the loaded models, and inherit none of those. When this process ends, in any way, they all do.
    """

    def __init__(self, roles: Mapping[str, Callable[[], Handler]]) -> None:
        """A child starts by calling its role, which returns its handler."""
        self._lock = threading.Lock()
        self._socket, theirs = socket.socketpair()
        flush_output()
        gc.freeze()  # or each process's collector would copy every page that it shares
        self._pid = os.fork()
        if self._pid == 0:
            self._socket.close()
            run_and_exit(lambda: _serve_nursery(theirs, roles))
        theirs.close()

    def spawn(self, role: str) -> "Child":
        ours, theirs = socket.socketpair()
        with theirs:
            return Child(self, self._ask(role, [theirs.fileno()]), ours)

    def end(self, pid: int) -> int:
        """Kill a child, if it lives, and return how it ended."""
        return self._ask(str(pid), [])

    def close(self) -> None:
        """Kill every child. Calls that wait for one fail."""
        self._socket.shutdown(socket.SHUT_RDWR)
        os.waitpid(self._pid, 0)
        self._socket.close()
        gc.unfreeze()

    def _ask(self, request: str, descriptors: list[int]) -> int:
        with self._lock, suppress(OSError):
            socket.send_fds(self._socket, [request.encode()], descriptors)
            if reply := self._socket.recv(64):
                return int(reply)
        raise CrawlmillError("the process that starts workers was killed. Run the same command to go on")


class Child:
    """For one thread at a time."""

    def __init__(self, nursery: Nursery, pid: int, channel: socket.socket) -> None:
        self._nursery = nursery
        self.pid = pid
        self._status: int | None = None
        self._socket = channel

    def call(self, request: bytes, spool: Spool | None = None) -> bytes:
        """Return the handler's reply or raise its CrawlmillError. After `Died`, the child is gone."""
        try:
            send(self._socket, Message(request, [spool.fileno()] if spool else []))
            reply = receive(self._socket)
        except (EOFError, OSError):
            raise Died(self.end()) from None
        if reply.is_failure:
            raise CrawlmillError(reply.content.decode())
        return reply.content

    def interrupt(self) -> None:
        """Make a `call` in another thread raise `Died`."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def end(self) -> int:
        """Kill the child, if it lives, and return how it ended."""
        if self._status is None:
            self._socket.close()
            self._status = self._nursery.end(self.pid)
        return self._status


def _serve_nursery(channel: socket.socket, roles: Mapping[str, Callable[[], Handler]]) -> None:
    # A terminal or a scheduler signals the whole group, but only the parent knows when to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    living: set[int] = set()
    try:
        while True:
            request, descriptors, _, _ = socket.recv_fds(channel, 64, 1)
            if not request:
                return
            if not descriptors:
                living.remove(int(request))
                reply = kill(int(request))
            else:
                if (reply := os.fork()) == 0:
                    channel.close()
                    run_and_exit(lambda: _serve_child(descriptors[0], roles[request.decode()]()))  # noqa: B023
                os.close(descriptors[0])
                living.add(reply)
            channel.sendall(b"%d" % reply)
    finally:
        for pid in living:
            kill(pid)


def _serve_child(descriptor: int, handle: Handler) -> None:
    channel = socket.socket(fileno=descriptor)
    while True:
        try:
            request = receive(channel)
        except EOFError:
            return
        reply = _answer(handle, request)
        flush_output()
        send(channel, reply)


def _answer(handle: Handler, request: Message) -> Message:
    try:
        with ExitStack() as stack:
            spools = [stack.enter_context(Spool(each)) for each in request.descriptors]
            return Message(handle(request.content, *spools))
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, CrawlmillError) else f"{type(error).__name__}: {error}"
        return Message(cause.encode(errors="replace"), is_failure=True)


def run_and_exit(serve: Callable[[], None]) -> NoReturn:
    """Never return into the code, or run the exit handlers, of the process that this one was forked from."""
    status = 1
    try:
        with_room(serve)
        status = 0
    except MemoryError:  # exit before the traceback is freed, and with it the socket that the parent watches
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(status)


def kill(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def flush_output() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
