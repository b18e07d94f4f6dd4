"""JSON Lines: an object with a `text` on each line. A position is a mark and the count of lines before."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO

import msgspec

from crawlmill.document import Document
from crawlmill.streams.content import Content
from crawlmill.streams.formats.base import Format, Item, Origin
from crawlmill.streams.formats.rows import MAX_DEPTH, blank_row, row_document, storable
from crawlmill.streams.source import Position

NEWLINE = re.compile(rb"\n")
CR_BETWEEN_ROWS = re.compile(rb'\}[ \t]*\r[ \t\r]*\{[ \t]*"')
"""No valid JSON holds this, in a string or outside one."""
FIRST_ROW = re.compile(rb"\{")
FIRST_LINE_END = re.compile(NEWLINE.pattern + b"|" + CR_BETWEEN_ROWS.pattern)


class _CrAsLf(Content):
    """For a file whose lines end in CR alone. Every byte keeps its place, and so every mark holds."""

    def fill(self, size: int) -> bool:
        known = len(self.buffer)
        is_filled = super().fill(size)
        self.buffer[known:] = self.buffer[known:].replace(b"\r", b"\n")
        return is_filled


def read(origin: Origin, position: Position) -> Iterator[Item]:
    member, skip, number = position or (0, 0, 0)
    content = (_CrAsLf if _ends_lines_in_cr(origin) else Content)(origin.blocks, member, skip)
    max_bytes = origin.settings.max_page_bytes
    while content.fill(1) or content.fault_before(1):
        # The lines that end inside the piece in hand need no checks, and their marks are a sum.
        (member, skip), bytes_done = content.mark(), content.bytes_done
        end = content.buffer.rfind(b"\n", 0, max(0, min(content.piece_end - 1, max_bytes))) + 1
        lines = BytesIO(content.copy(0, end))  # finds line ends faster than `split` does
        content.consume(end)
        for whole in lines:
            skip, number = skip + len(whole), number + 1
            if document := _document(origin, whole, number):
                yield Item(document, (member, skip, number), bytes_done, len(whole) - 1)

        number += 1
        line, size_bytes, ended = _next_line(content, max_bytes)
        if not ended and (fault := content.fault_before(1)):
            content.recover()
            document = origin.damage("line", number, fault, "text")
        elif line is None:
            document = blank_row(origin, number)
            document.drop = origin.too_large(f"line {number}", size_bytes)
        elif not (document := _document(origin, line, number)):
            continue
        yield Item(document, (*content.mark(), number), content.bytes_done, len(line or b""))


def _ends_lines_in_cr(origin: Origin) -> bool:
    head = Content(origin.blocks)
    return head.skip_to(FIRST_ROW) and head.skip_to(FIRST_LINE_END) and not NEWLINE.match(head.buffer)


def _next_line(content: Content, max_bytes: int) -> tuple[bytes | None, int, bool]:
    """Consume a line. Returns it unless it is too long, its size, and whether a newline ended it."""
    while (end := content.buffer.find(b"\n")) < 0:
        size = len(content.buffer)
        content.fill(min(2 * size, max_bytes) + 1)
        if len(content.buffer) == size:
            end = size
            break
    began = content.consumed
    line = content.copy(0, end) if end <= max_bytes else None
    content.consume(end)
    ended = content.skip_to(NEWLINE)
    size_bytes = content.consumed - began
    content.consume(int(ended))
    return line, size_bytes, ended


def _document(origin: Origin, line: bytes, number: int) -> Document | None:
    """None for a blank line."""
    if not (line := line.removeprefix(BOM_UTF8).strip(b" \t\r\n\0\x1a")):
        return None
    try:
        row = _parse(line)
        if isinstance(row, dict):
            return row_document(origin, row, "line", number)
        problem = "not a JSON object"
    except UnicodeDecodeError:
        problem = "not UTF-8"
    except ValueError:
        is_mixed = CR_BETWEEN_ROWS.search(line)
        problem = "rows end in CR alone here, but in LF above" if is_mixed else "not valid JSON"
    except RecursionError:
        problem = f"nested more than {MAX_DEPTH} deep"
    document = blank_row(origin, number)
    document.drop = origin.drop("broken_line", f"line {number}", problem)
    return document


def _parse(line: bytes) -> object:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        # Python's own encoder writes NaN and lone surrogates, which only its slower decoder reads.
        return storable(json.loads(line.decode(errors="surrogatepass"), strict=False))


FORMAT = Format("JSONL", read, re.compile(rb'\{[ \t]*"[^"\n]*"[ \t]*:'), (".jsonl", ".ndjson"))
