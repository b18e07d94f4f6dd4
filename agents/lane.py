"""What runs in a reader process: a list of inputs, one after another, a batch for each request."""

from collections.abc import Iterator

from msgspec import Struct, msgpack, structs

from crawlmill.agents.spool import Spool
from crawlmill.document import Document
from crawlmill.settings import InputSettings
from crawlmill.streams.dataset.records import Progress
from crawlmill.streams.reader import open_input
from crawlmill.streams.source import Input

_MAX_DAMAGE_NOTES = 10


class Assignment(Struct):
    """The first request. Later ones are empty."""

    inputs: list[Input]
    known: dict[str, Progress] = {}
    """By fingerprint."""
    settings: InputSettings | None = None
    """In place of the pool's."""


class Step(Struct):
    """The reply to a request."""

    inputs: dict[str, Progress]
    """By fingerprint: where each input stands once the batch is taken in."""
    skipped: list[str]
    """The fingerprints of inputs that were passed over on the way, because they had been read before."""
    has_batch: bool
    """False when the lane has run out."""


class Lane:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._steps: Iterator[tuple[Step, list[Document]]] = iter(())

    def __call__(self, request: bytes, spool: Spool) -> bytes:
        if request:
            self._steps = self._read(msgpack.decode(request, type=Assignment))
        step, documents = next(self._steps, (Step({}, [], False), []))
        spool.put(documents)
        return msgpack.encode(step)

    def _read(self, assignment: Assignment) -> Iterator[tuple[Step, list[Document]]]:
        skipped: dict[str, Progress] = {}
        stamped = {(each.name, each.stamp): key for key, each in assignment.known.items() if each.stamp}
        settings = assignment.settings or self._settings
        for source in assignment.inputs:
            with open_input(source, settings, stamped.get((source.name, source.stamp or ""))) as reader:
                key = reader.fingerprint
                progress = assignment.known.get(key) or Progress(name=source.name)
                progress = structs.replace(progress, name=source.name, stamp=source.stamp, size=reader.size)
                if progress.state != "reading":
                    skipped[key] = progress
                    continue
                for batch in reader.batches(progress.position):
                    progress.position, progress.bytes_done = batch.position, batch.bytes_done
                    progress.damage = (progress.damage + batch.damage)[:_MAX_DAMAGE_NOTES]
                    if batch.last:
                        progress.state = "damaged" if progress.damage else "finished"
                    yield Step(skipped | {key: progress}, list(skipped), True), batch.documents
                    skipped = {}
        yield Step(skipped, list(skipped), False), []
