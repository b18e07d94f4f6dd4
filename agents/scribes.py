"""Takes the encoding of commits off the main process, which would otherwise hold a large pool back."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import cast

import pyarrow as pa
from msgspec import msgpack

from crawlmill.activity import ACTIVITY
from crawlmill.agents.caller import Caller
from crawlmill.agents.children import Child, Died
from crawlmill.agents.pool import Pool
from crawlmill.agents.scribe import Add, Finish, Reply
from crawlmill.document import Document
from crawlmill.envelope import Envelope
from crawlmill.errors import CrawlmillError
from crawlmill.recipe import Recipe
from crawlmill.state.deciders import Decider
from crawlmill.state.store import TABLE_SUFFIX, Changes, Store
from crawlmill.streams.dataset.draft import Draft
from crawlmill.streams.dataset.ledger import Ledger
from crawlmill.streams.dataset.rows import Encoded
from crawlmill.streams.dataset.sink import Sink

_WORKERS_A_SCRIBE = 8
_BACKLOG_BYTES_A_WORKER = 8 << 20
_decode = msgpack.Decoder(Reply).decode


class Scribes:
    """Scribes' processes, which take commits in turn."""

    def __init__(self, pool: Pool) -> None:
        """The pool must have the role `scribe`."""
        self.count = 1 + pool.size // _WORKERS_A_SCRIBE
        self._nursery, self._room_bytes = pool.nursery, _BACKLOG_BYTES_A_WORKER * pool.size
        self._callers: dict[int, Caller] = {}
        self._backlog: deque[tuple[Future[Reply], int]] = deque()

    def send(self, turn: int, request: bytes) -> Future[Reply]:
        """Waits while too much is unanswered, and raises the failure of any earlier request."""
        while self._backlog and (self._room_bytes < 0 or self._backlog[0][0].done()):
            answer, size_bytes = self._backlog.popleft()
            answer.result()
            self._room_bytes += size_bytes
        number = turn % self.count
        if (caller := self._callers.get(number)) is None:
            caller = self._callers[number] = Caller(self._nursery, "scribe")
        answer = caller.thread.submit(self._call, caller.child, request)
        self._backlog.append((answer, len(request)))
        self._room_bytes -= len(request)
        return answer

    def close(self) -> None:
        for caller in self._callers.values():
            caller.close()

    def _call(self, child: Child, request: bytes) -> Reply:
        try:
            reply = _decode(child.call(request))
        except Died as death:
            raise CrawlmillError(
                f"the process that encodes shards died ({death}). Run the same command to go on"
            ) from death
        ACTIVITY.use(reply.usage, self.count)
        return reply


class _RemoteRows:
    def __init__(self, scribes: Scribes, turn: int, kept: str, dropped: str) -> None:
        self._scribes, self._turn, self._names = scribes, turn, (kept, dropped)
        self._answers: list[Future[Reply]] = []
        self.size_bytes = 0

    @property
    def is_encoded(self) -> bool:
        """After `seal`."""
        return self._answers[-1].done()

    def add(self, documents: list[Document]) -> None:
        """Those that are not in envelopes arrive as envelopes with nothing packed."""
        if documents:
            self.size_bytes += self._send(Add(*self._names, cast("list[Envelope]", documents)))

    def seal(self, table: Path, changes: Changes) -> None:
        self._send(Finish(str(table), list(changes), list(changes.values())))

    def finish(self) -> Encoded:
        """After `seal`. If any call has failed, the shards lack rows."""
        *_, encoded = [answer.result().encoded for answer in self._answers]
        assert encoded is not None
        return encoded

    def _send(self, request: Add | Finish) -> int:
        self._answers.append(self._scribes.send(self._turn, message := msgpack.encode(request)))
        return len(message)


class ScribedSink(Sink):
    """Goes on with the next draft while scribes encode those that are sealed. They are committed in order."""

    def __init__(
        self, ledger: Ledger, recipe: Recipe, store: Store, deciders: Sequence[Decider], scribes: Scribes
    ) -> None:
        self._scribes, self._turn = scribes, 0
        self._sealed: deque[tuple[Draft, _RemoteRows, Path]] = deque()
        super().__init__(ledger, recipe, store, deciders)

    def commit_soon(self) -> None:
        """Like `commit`, but what was added is safe only once `advance` has come to it."""
        if self._moves:
            self.commit()
        else:
            self._seal()

    def advance(self) -> bool:
        """Commit the drafts that are encoded, and wait only if too many are not. Return whether any was."""
        if has_committed := self._land(self._scribes.count):
            self._compactor.step()
        return has_committed

    def _commit_draft(self) -> None:
        self._seal()
        self._land(0)

    def _seal(self) -> None:
        if draft := self._take_draft():
            rows = cast(_RemoteRows, draft.rows)
            table = self._store.path / f"{draft.record.token}{TABLE_SUFFIX}"
            rows.seal(table, self._store.freeze())
            self._sealed.append((draft, rows, table))

    def _land(self, room: int) -> bool:
        before = len(self._sealed)
        while len(self._sealed) > room or (self._sealed and self._sealed[0][1].is_encoded):
            draft, _, table = self._sealed[0]
            draft.commit()
            self._store.ingest(table)
            self._sealed.popleft()
        return len(self._sealed) < before

    def _make_rows(self, schema: pa.Schema, kept: str, dropped: str) -> _RemoteRows:
        self._turn += 1
        return _RemoteRows(self._scribes, self._turn, kept, dropped)
