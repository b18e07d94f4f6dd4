"""Replies that were paid for, and the locks by which processes on a machine share an endpoint."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from crawlmill.errors import writing_to
from crawlmill.stages.llm.chat import Reply


class Cache:
    """A file for each reply. It holds nothing open between calls, so threads and forks may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with writing_to(str(folder)):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # replies are not yet masked

    def reply(self, key: str, fetch: Callable[[], Reply]) -> Reply:
        """The stored reply, or else `fetch()`. Whoever else wants `key` meanwhile waits for it."""
        with writing_to(str(self._folder)), self._locked(f"{key[:2]}/{key[2:]}", fcntl.LOCK_EX) as file:
            file.seek(0)
            with suppress(msgspec.DecodeError):  # the file is new, or a kill cut it short
                return msgspec.json.decode(file.read(), type=Reply)
            reply = fetch()
            if reply.problem != "refused":  # that cost nothing, and a server with more context may accept
                if file.tell():  # ext4 would write every truncated file to disk as it is closed
                    file.truncate(0)
                file.write(msgspec.json.encode(reply))
            return reply

    @contextmanager
    def slot(self, endpoint: str, slots: int, key: str) -> Iterator[None]:
        """Hold one of an endpoint's slots: a free one, or else the one that `key` queues for."""
        with ExitStack() as held:
            for number in range(slots):
                with suppress(BlockingIOError):
                    held.enter_context(
                        self._locked(f"slots/{endpoint}-{number}", fcntl.LOCK_EX | fcntl.LOCK_NB)
                    )
                    break
            else:
                held.enter_context(self._locked(f"slots/{endpoint}-{int(key, 16) % slots}", fcntl.LOCK_EX))
            yield

    @contextmanager
    def _locked(self, name: str, mode: int) -> Iterator[BinaryIO]:
        """The kernel lets go of the lock if its holder is killed."""
        path = self._folder / name
        path.parent.mkdir(exist_ok=True)
        with path.open("a+b") as file:
            fcntl.flock(file, mode)
            yield file
