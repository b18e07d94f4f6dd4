"""What a format is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, NamedTuple

from msgspec import Struct

from crawlmill.document import Document, Drop, make_id
from crawlmill.errors import CrawlmillError
from crawlmill.settings import InputSettings
from crawlmill.streams.blocks import Blocks
from crawlmill.streams.source import Position

DAMAGED = "damaged"
CRAWL_NAME = re.compile(r"CC-MAIN-\d{4}-\d\d(?!\d)")
XML_PROLOGUE = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
UNPACK = "is a zip or tar file. Unpack it, and give the folder."


class UnknownFormatError(CrawlmillError):
    """A file that holds nothing that can be read."""


class Item(Struct):
    """A document, and where reading goes on after it."""

    document: Document
    position: Position
    bytes_done: int
    size_bytes: int = 0
    """How much it adds to a batch."""


@dataclass(frozen=True)
class Origin:
    """An open input."""

    name: str
    fingerprint: str
    file: BinaryIO
    blocks: Blocks
    settings: InputSettings

    def document(self, id: str, offset: int, source: str) -> Document:
        """An empty document with this input's provenance. `source` holds unless the settings name one."""
        source = self.settings.source or source
        return Document(id=id, input=self.name, offset=offset, source=source, snapshot=self._snapshot)

    @cached_property
    def _snapshot(self) -> str | None:
        crawl = CRAWL_NAME.search(self.name)
        return self.settings.snapshot or (crawl[0] if crawl else None)

    def drop(self, reason: str, place: str, problem: str) -> Drop:
        return Drop(reason, detail=f"{self.name}, {place}: {problem}", stage="read")

    def too_large(self, place: str, size_bytes: int) -> Drop:
        limit = self.settings.max_page_bytes
        return Drop("too_large", float(size_bytes), float(limit), f"{self.name}, {place}", stage="read")

    def damage(self, unit: str, offset: int, problem: str, source: str) -> Document:
        """Stands for a stretch that could not be read. No whole copy of a record in it has the same id."""
        document = self.document(make_id(self.fingerprint, DAMAGED, offset), offset, source)
        document.drop = self.drop(DAMAGED, f"{unit} {offset}", problem)
        return document


class Format(NamedTuple):
    """A kind of input file."""

    name: str
    read: Callable[[Origin, Position], Iterator[Item]]
    """Yields the same items after a position, whether it started there or passed it."""
    magic: re.Pattern[bytes] | None
    """Matches the start of the content, once inflated and rid of a BOM and white space."""
    suffixes: tuple[str, ...]
    """Decide when no magic matches, as when the first record is damaged."""
    check: Callable[[Blocks, str], object] | None = None
    """Given a file and its name, raises UnknownFormatError if a closer look shows that it cannot be read."""
    rank: int = 0
    """A format whose magic might match the files of another has a higher rank, and is tried later."""
