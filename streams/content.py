"""The inflated bytes of a file, as a stream that can be resumed and can step over damage."""

import re
from collections import deque
from typing import NamedTuple

from msgspec import structs

from crawlmill.compression import Codec
from crawlmill.streams.blocks import Blocks
from crawlmill.streams.members import Piece, pieces

MATCH_BYTES = 4 << 10
"""The longest match that `skip_to` is sure to see."""


class Mark(NamedTuple):
    """A place to come back to: inflate from the stored byte `member`, and pass over `skip` bytes."""

    member: int = 0
    skip: int = 0

    @property
    def offset(self) -> int:
        """A stored byte if the file is plain or compressed by record; an inflated one if it is one stream."""
        return self.member + self.skip


class Content:
    """Parsers look at `buffer`, ask to `fill` it, and `consume` what they have understood.

    At a fault in the compression the stream seems to end, until `recover` is called.
    """

    def __init__(self, blocks: Blocks, member: int = 0, skip: int = 0, *, raw: Codec | None = None) -> None:
        self.buffer = bytearray()
        self.consumed = 0
        self._pieces = pieces(blocks, member, raw)
        self._places: deque[tuple[int, Piece]] = deque()  # where each piece in the buffer begins
        self._stop: Piece | None = None
        while skip and self.fill(1):
            step = min(skip, len(self.buffer))
            self.consume(step)
            skip -= step

    def fill(self, size: int) -> bool:
        """Have at least `size` bytes in the buffer. False if a fault or the end comes first."""
        while len(self.buffer) < size:
            if self._stop:
                return False
            piece = next(self._pieces)
            self._places.append((self.consumed + len(self.buffer), structs.replace(piece, data=b"")))
            self.buffer += piece.data
            if not piece.data:
                self._stop = piece
        return True

    def copy(self, start: int, end: int) -> bytes:
        return memoryview(self.buffer)[start:end].tobytes()

    def consume(self, size: int) -> None:
        del self.buffer[:size]
        self.consumed += size
        while len(self._places) > 1 and self._places[1][0] <= self.consumed:
            self._places.popleft()

    def search(self, pattern: re.Pattern[bytes], start: int, end: int) -> re.Match[bytes] | None:
        """The first match between two places in the buffer, which is filled only as far as needed."""
        while not (match := pattern.search(self.buffer, start, end)):
            size = len(self.buffer)
            if size >= end or not self.fill(size + 1):
                return None
            start = max(start, size - MATCH_BYTES)
        return match

    def skip_to(self, pattern: re.Pattern[bytes]) -> bool:
        """Consume all that comes before the next match. False if a fault or the end comes first."""
        while not (match := pattern.search(self.buffer)):
            self.consume(max(0, len(self.buffer) - MATCH_BYTES))
            if not self.fill(len(self.buffer) + 1):
                self.consume(len(self.buffer))
                return False
        self.consume(match.start())
        return True

    def mark(self) -> Mark:
        """The place of the next byte."""
        self.fill(1)
        self.consume(0)
        start, piece = self._places[0]
        return Mark(piece.member, piece.skip + self.consumed - start)

    @property
    def piece_end(self) -> int:
        """Before this place in the buffer, a byte's mark is the latest one with its `skip` moved on."""
        return self._places[1][0] - self.consumed if len(self._places) > 1 else len(self.buffer)

    @property
    def bytes_done(self) -> int:
        """About how far into the stored file the latest mark is."""
        return self._places[0][1].stored

    def fault_before(self, end: int) -> str | None:
        """What is wrong, if a fault keeps the buffer from reaching `end`."""
        return None if self.fill(end) or not self._stop else self._stop.fault

    def is_faulty(self, index: int) -> bool:
        """Whether this byte of the buffer came out of the member that the buffer ends in a fault of."""
        return bool(self._stop and self._stop.fault and index >= len(self.buffer) - self._stop.skip)

    def recover(self) -> bool:
        """Give up the buffer and go on after the fault that ends it. False if nothing more can be read."""
        self.consume(len(self.buffer))
        while not self.fill(1):
            if not self.fault_before(1):
                return False
            self._stop = None
        return True
