"""Reads several inputs at once, and gives their processed batches in an order that no timing can change."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple, TypeVar

from msgspec import msgpack

from crawlmill.agents.caller import Caller
from crawlmill.agents.children import Died
from crawlmill.agents.lane import Assignment, Step
from crawlmill.agents.pool import Pool
from crawlmill.agents.spool import Spool
from crawlmill.document import Document
from crawlmill.errors import CrawlmillError
from crawlmill.streams.dataset.records import Progress
from crawlmill.streams.source import Input

T = TypeVar("T")
_TICK_S = 0.25
_decode = msgpack.Decoder(Step).decode


class Unreadable(CrawlmillError):
    """The fault is with an input, not with a stage."""


class Turn(NamedTuple):
    lane: int
    step: Step
    documents: list[Document]


def deal(inputs: Sequence[Input | None], width: int, known: dict[str, Progress]) -> list[Assignment]:
    """Share inputs out among so many lanes. None keeps the place of one that needs no reading."""
    return [Assignment(list(filter(None, inputs[lane::width])), known) for lane in range(width)]


class _Reader(Caller):
    """A lane's process, and the thread that passes its batches on to the pool."""

    def __init__(self, number: int, assignment: Assignment, pool: Pool, span: range) -> None:
        super().__init__(pool.nursery, "lane")
        self.number = number
        self._request = msgpack.encode(assignment)
        self._place = assignment.inputs[0].name
        self._pool, self._span = pool, span

    def read(self, spool: Spool) -> tuple[Step, Future[list[Document]] | None]:
        request, self._request = self._request, b""
        try:
            step = _decode(self.child.call(request, spool))
        except Died as death:
            raise Unreadable(
                f"the process that read {self._place} died ({death}). Run the same command to go on"
            ) from death
        except CrawlmillError as error:
            raise Unreadable(str(error)) from error
        for progress in step.inputs.values():
            self._place = progress.name
        return step, self._pool.submit(spool, self._span) if step.has_batch else None


class Feed:
    """Lanes take turns, a batch each, from `first_lane` on, until all have run out."""

    def __init__(self, pool: Pool, span: range, lanes: Sequence[Assignment], first_lane: int = 0) -> None:
        order = sorted(range(len(lanes)), key=lambda number: (number < first_lane, number))
        self._readers = [
            _Reader(number, lanes[number], pool, span) for number in order if lanes[number].inputs
        ]
        self._window = 3 * pool.size + 2

    def turns(self) -> Iterator[Turn | None]:
        """Each turn in order, and None now and then while the next is awaited."""
        rotation, free = deque(self._readers), [Spool() for _ in range(self._window)]
        window: deque[tuple[_Reader, Spool, Future[tuple[Step, Future[list[Document]] | None]]]] = deque()
        while rotation or window:
            while rotation and free:
                reader, spool = rotation[0], free.pop()
                rotation.rotate(-1)
                window.append((reader, spool, reader.thread.submit(reader.read, spool)))
            reader, spool, reading = window.popleft()
            yield from _ticks(reading)
            step, working = reading.result()
            if working is not None:
                yield from _ticks(working)
            elif reader in rotation:
                rotation.remove(reader)
            free.append(spool)
            yield Turn(reader.number, step, working.result() if working else [])

    def close(self) -> None:
        for reader in self._readers:
            reader.close()


def _ticks(future: Future[T]) -> Iterator[None]:
    while not (future.done() or wait([future], _TICK_S).done):
        yield None
