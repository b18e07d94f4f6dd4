"""What WARC and ARC share: records of a stated length, damage between them, and HTTP messages within."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from crawlmill.document import Document, Response
from crawlmill.streams.content import MATCH_BYTES, Content, Mark
from crawlmill.streams.formats.base import Origin
from crawlmill.streams.members import CUT_OFF

MAX_HEADER_BYTES = 256 << 10
GAP_BYTES = 64
SUSPECT_BYTES = 256 << 10
"""A fault this soon after a record that ends oddly, in the same member, is taken to have reached it."""
WRONG_LENGTH = "the record does not end where its length says"

NOT_BLANK = re.compile(rb"[^\s\0\xef\xbb\xbf]")
BLANK_LINE = re.compile(rb"\n\r?\n")
FOLD = re.compile(r"\n[ \t]")
STATUS_LINE = re.compile(rb"\s{0,8}HTTP/[\d.]{1,8} +(\d{3})", re.IGNORECASE)


class Header(Struct):
    fields: dict[str, str]
    size_bytes: int
    block_bytes: int


class Framing(NamedTuple):
    start: re.Pattern[bytes]
    """How a record begins."""
    header: Callable[[Content], Header | None]
    """Parses the header at the front of the buffer."""


class Record(Struct):
    mark: Mark
    header: Header
    block: bytes | None
    """None if it is larger than a page may be."""


class BrokenRecordError(Exception):
    """Says in a few words what is wrong."""


def records(origin: Origin, content: Content, framing: Framing) -> Iterator[Record | Document]:
    """Each whole record, and one dropped document for each stretch that holds none."""
    while content.skip_to(NOT_BLANK) or content.fault_before(1):
        mark = content.mark()
        try:
            yield _record(content, framing, mark, origin.settings.max_page_bytes)
        except BrokenRecordError as error:
            fault = _skip_damage(content, framing)
            yield origin.damage("byte", mark.offset, fault or str(error), "web")


def _record(content: Content, framing: Framing, mark: Mark, max_block_bytes: int) -> Record:
    began = content.consumed
    header = framing.header(content)
    if header is None:
        content.consume(min(1, len(content.buffer)))
        raise BrokenRecordError("no record starts here")
    content.consume(header.size_bytes)
    end = header.block_bytes
    if end > max_block_bytes:
        # Searching, and not trusting the length, keeps a false one from swallowing the records after it.
        content.skip_to(framing.start)
        if content.consumed - began < header.size_bytes + end:
            raise BrokenRecordError(WRONG_LENGTH if content.buffer else CUT_OFF)
        return Record(mark, header, None)
    if not content.fill(end):
        raise BrokenRecordError(WRONG_LENGTH if framing.start.search(content.buffer) else CUT_OFF)
    if not _ends_well(content, framing, end):
        raise BrokenRecordError(WRONG_LENGTH)
    block = content.copy(0, end)
    content.consume(end)
    return Record(mark, header, block)


def _ends_well(content: Content, framing: Framing, end: int) -> bool:
    """Whether a record can end here. Looking past it also has its member's checksum verified."""
    content.fill(end + MATCH_BYTES)
    gap = content.copy(end, end + GAP_BYTES)
    following = end + len(gap) - len(gap.lstrip(b"\r\n"))
    if framing.start.match(content.buffer, following):
        return True
    fault = content.fault_before(end + SUSPECT_BYTES)
    if fault and fault != CUT_OFF and content.is_faulty(end - 1):
        return False
    if following == len(content.buffer):
        return True
    # Something else follows. That is damage of its own, unless this block ran into the next record.
    return gap.startswith((b"\r\n\r\n", b"\n\n")) and not framing.start.search(content.buffer, 0, end)


def _skip_damage(content: Content, framing: Framing) -> str | None:
    """Go to the next record or the end. Returns the first fault in the compression on the way."""
    fault = None
    while not content.skip_to(framing.start):
        fault = fault or content.fault_before(1)
        if not content.recover():
            break
    return fault


def parse_fields(lines: bytes) -> dict[str, str]:
    """Header lines by lower-case name. Repeated ones are joined by newlines, folded ones by a space."""
    parts = [part.strip(" \t\r") for part in FOLD.split(lines.decode(errors="replace"))]
    fields: dict[str, str] = {}
    repeated: dict[str, list[str]] = {}
    for line in " ".join(filter(None, parts)).split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            name, value = name.strip().lower(), value.strip()
            if name in fields:
                repeated.setdefault(name, [fields[name]]).append(value)
            fields[name] = value
    for name, values in repeated.items():
        fields[name] = "\n".join(values)
    return fields


def parse_response(block: bytes, content_type: str | None) -> Response:
    """The HTTP response in a block. A block that holds none is all body, of the record's `content_type`."""
    start = 0
    while status := STATUS_LINE.match(block, start):
        blank = BLANK_LINE.search(block, status.end(), start + MAX_HEADER_BYTES)
        end = blank.end() if blank else start + MAX_HEADER_BYTES
        if status[1].startswith(b"1") and STATUS_LINE.match(block, end):  # 100 Continue, 103 Early Hints
            start = end
            continue
        lines = block[status.end() : end].partition(b"\n")[2]
        return Response(block[end:], int(status[1]), parse_fields(lines))
    known = content_type and not content_type.startswith("application/http")
    return Response(block, headers={"content-type": content_type} if content_type and known else {})


def iso_date(value: str) -> str | None:
    """`value` if it is a date in ISO 8601, as ClueWeb's, for one, are not."""
    try:
        datetime.fromisoformat(value)
    except ValueError:
        return None
    return value
