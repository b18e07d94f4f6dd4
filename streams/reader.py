"""Opens an input and cuts its documents into batches."""

import hashlib
import io
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from xxhash import xxh3_128, xxh3_128_hexdigest

from crawlmill.document import make_id
from crawlmill.errors import CrawlmillError
from crawlmill.settings import InputSettings
from crawlmill.streams.blocks import Blocks
from crawlmill.streams.formats import recognise
from crawlmill.streams.formats.base import DAMAGED, Origin
from crawlmill.streams.locations import is_url
from crawlmill.streams.repository.reading import Repository
from crawlmill.streams.source import Batch, Input, Position

logger = logging.getLogger(__name__)

SLOW_TO_HASH_BYTES = 4 << 30
BATCH_BYTES = 8 << 20
BATCH_DOCUMENTS = 256


class Reader:
    """An open input. Whatever keeps it from being read, other than damage, is a CrawlmillError."""

    fingerprint: str
    """Depends on the content, not on the path."""
    size: int | None

    def __init__(self, input: Input, settings: InputSettings, fingerprint: str | None) -> None:
        with os_errors_explained(input.name), ExitStack() as on_failure:
            self._file: BinaryIO
            if input.is_code:
                repository = Repository(Path(input.location), input.exclude)
                self._file, self.size = io.BytesIO(), repository.size
                self.fingerprint = fingerprint or repository.fingerprint()
                blocks = Blocks(self._file)
            elif is_url(input.location):
                from crawlmill.streams.download import Download

                download = Download(input.location, settings)
                self._file = on_failure.enter_context(io.BufferedReader(download))
                self.size = download.size
                blocks = Blocks(self._file)
                self.fingerprint = make_id(self.size, download.validator, xxh3_128_hexdigest(blocks.at(0)))
            else:
                self._file = file = on_failure.enter_context(Path(input.location).open("rb"))
                self.size = os.fstat(self._file.fileno()).st_size
                if not fingerprint and self.size > SLOW_TO_HASH_BYTES:
                    logger.warning(
                        "Hashing all %.0f GB of %s first, to name it.", self.size / 1e9, input.name
                    )
                self.fingerprint = fingerprint or hashlib.file_digest(file, xxh3_128).hexdigest()
                blocks = Blocks(self._file)
            self._read = repository.read if input.is_code else recognise(blocks, input.name).read
            on_failure.pop_all()
        self._origin = Origin(input.name, self.fingerprint, self._file, blocks, settings)

    def batches(self, position: Position = ()) -> Iterator[Batch]:
        """The batches from `position` on. The last is marked, and may be empty."""
        batch = Batch(documents=[], position=tuple(position), bytes_done=0)
        size_bytes = 0
        with os_errors_explained(self._origin.name):
            for item in self._read(self._origin, batch.position):
                batch.documents.append(item.document)
                batch.position, batch.bytes_done = item.position, item.bytes_done
                drop = item.document.drop
                if drop and drop.reason == DAMAGED:
                    batch.damage.append(f"{drop.detail}.")
                size_bytes += item.size_bytes
                if size_bytes >= BATCH_BYTES or len(batch.documents) == BATCH_DOCUMENTS:
                    yield batch
                    batch = Batch(documents=[], position=item.position, bytes_done=item.bytes_done)
                    size_bytes = 0
        batch.last = True
        batch.bytes_done = self.size or self._file.tell()
        yield batch

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_input(input: Input, settings: InputSettings, fingerprint: str | None = None) -> Reader:
    """Open an input, tell its format and take its fingerprint. Use the result in a `with` statement.

    Pass the `fingerprint` that it had under the same name and stamp, and a local file is not hashed again.
    """
    return Reader(input, settings, fingerprint)


@contextmanager
def os_errors_explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CrawlmillError(f"Cannot read {name}: {error.strerror or type(error).__name__}.") from error
