"""WACZ: a zip file with WARC files in `archive/`. A position is the number of one, then a place in it."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from crawlmill.document import make_id
from crawlmill.errors import CrawlmillError
from crawlmill.streams.blocks import Blocks
from crawlmill.streams.formats import warc
from crawlmill.streams.formats.base import Format, Item, Origin
from crawlmill.streams.source import Position

ARCHIVE = re.compile(r"archive/.+\.warc(\.gz)?")
LOCAL_HEADER = struct.Struct("<26xHH")
ZIP_FAULTS = (
    BadZipFile,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    struct.error,
    zlib.error,
)


def read(origin: Origin, position: Position) -> Iterator[Item]:
    first = position[0] if position else 0
    try:
        package = ZipFile(origin.file)
    except ZIP_FAULTS:
        if not position:
            yield Item(origin.damage("byte", 0, "the zip directory is missing or corrupt", "web"), (1,), 0)
        return
    entries = [entry for entry in package.infolist() if ARCHIVE.fullmatch(entry.filename)]
    if not entries:
        raise CrawlmillError(f"{origin.name} is a zip file with no archive/*.warc.gz in it. Unpack it first.")
    for index, entry in enumerate(entries[first:], first):
        inner = replace(
            origin, name=f"{origin.name}/{entry.filename}", fingerprint=make_id(origin.fingerprint, index)
        )
        start = max(0, entry.header_offset)
        try:
            inner = replace(inner, blocks=_blocks(origin, package, entry))
            for item in warc.read(inner, position[1:] if index == first else ()):
                bytes_done = start + item.bytes_done * entry.compress_size // max(1, entry.file_size)
                yield Item(item.document, (index, *item.position), bytes_done, item.size_bytes)
        except ZIP_FAULTS:
            whole = replace(inner, fingerprint=make_id(inner.fingerprint, "entry"))
            yield Item(whole.damage("byte", 0, "the zip entry is corrupt", "web"), (index + 1,), start)


def _blocks(origin: Origin, package: ZipFile, entry: ZipInfo) -> Blocks:
    opened = package.open(entry)  # checks the entry's header
    if entry.compress_type != ZIP_STORED:
        return Blocks(opened)
    # Read in place, an entry can be resumed by a seek, and one bad byte costs only its record.
    name_bytes, extra_bytes = LOCAL_HEADER.unpack(origin.blocks.read(entry.header_offset, LOCAL_HEADER.size))
    start = entry.header_offset + LOCAL_HEADER.size + name_bytes + extra_bytes
    return Blocks(origin.file, start, entry.file_size)


FIRST_ENTRY = re.compile(rb"PK\x03\x04.{26}(archive/|indexes/|pages/pages|datapackage)", re.DOTALL)
FORMAT = Format("WACZ", read, FIRST_ENTRY, (".wacz",))
