"""Parquet with a `text` column. A position is the number of the next row."""

import re
from collections.abc import Iterator
from typing import Any

from crawlmill.document import Document
from crawlmill.streams.formats.base import Format, Item, Origin
from crawlmill.streams.formats.rows import blank_row, row_document
from crawlmill.streams.source import Position

ROWS_AT_ONCE = 256
BYTES_AT_ONCE = 2 << 20
VALUE_ERRORS = (ValueError, OverflowError, KeyError, RecursionError)
"""What a value raises that Python cannot hold, such as bad UTF-8, the year 20000 or an unknown time zone."""


def read(origin: Origin, position: Position) -> Iterator[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    faults = (pa.ArrowException, OSError, UnicodeDecodeError)
    (wanted,) = position or (0,)
    try:
        file = pq.ParquetFile(
            origin.file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        )
        schema = pa.schema(map(_in_microseconds, file.schema_arrow))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    except faults:
        if not wanted:
            yield Item(origin.damage("row", 0, "the Parquet footer is missing or corrupt", "text"), (1,), 0)
        return
    size_bytes = origin.file.seek(0, 2)
    total = sum(max(0, group.num_rows) for group in groups)
    end = 0
    for index, group in enumerate(groups):
        number, end = end, end + max(0, group.num_rows)
        if end <= max(wanted, number):
            continue
        at_once = max(1, min(ROWS_AT_ONCE, BYTES_AT_ONCE * group.num_rows // max(1, group.total_byte_size)))
        try:
            for batch in file.iter_batches(at_once, row_groups=[index], use_threads=False):
                passed = min(max(0, wanted - number), len(batch))
                number += passed
                batch_bytes = batch.nbytes
                mean_bytes = batch_bytes // max(1, len(batch))
                may_be_large = batch_bytes > origin.settings.max_page_bytes
                for row in _rows(batch.slice(passed, end - number), schema):
                    document = _document(origin, row, number, may_be_large)
                    number += 1
                    row_bytes = max(mean_bytes, len(document.text))
                    yield Item(document, (number,), size_bytes * number // total, row_bytes)
        except faults:
            pass  # named below, as is a group that ends early without complaint
        if number < end:
            damage = origin.damage("row", number, f"{end - number} rows are corrupt", "text")
            yield Item(damage, (end,), size_bytes * end // total)


def _rows(batch: Any, schema: Any) -> list[dict[str, Any] | None]:
    """None stands for a row that cannot be converted."""
    if schema != batch.schema:
        batch = batch.cast(schema, safe=False)
    try:
        return list(batch.to_pylist())
    except VALUE_ERRORS:
        if len(batch) == 1:
            return [None]
        return [row for index in range(len(batch)) for row in _rows(batch.slice(index, 1), schema)]


def _in_microseconds(field: Any) -> Any:
    """pandas writes times in nanoseconds, which Python's own types cannot hold."""
    import pyarrow as pa

    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct([_in_microseconds(child) for child in kind]))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_in_microseconds(kind.value_field)))
    if getattr(kind, "unit", None) != "ns":
        return field
    if pa.types.is_timestamp(kind):
        return field.with_type(pa.timestamp("us", kind.tz))
    return field.with_type(pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"))


def _document(origin: Origin, row: dict[str, Any] | None, number: int, may_be_large: bool) -> Document:
    if may_be_large and (size_bytes := _size_bytes(row)) > origin.settings.max_page_bytes:
        document = blank_row(origin, number)
        document.drop = origin.too_large(f"row {number}", size_bytes)
        return document
    if row is not None:
        if isinstance(row.get("text"), bytes):  # some writers do not mark their strings as such
            row["text"] = row["text"].decode(errors="replace")
        try:
            return row_document(origin, row, "row", number)
        except RecursionError:
            pass
    document = blank_row(origin, number)
    document.drop = origin.drop("broken_row", f"row {number}", "a value cannot be read")
    return document


def _size_bytes(value: object) -> int:
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode())
    if isinstance(value, dict | list | tuple):
        return sum(map(_size_bytes, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, bytes) else 8


FORMAT = Format("Parquet", read, re.compile(rb"PAR1[\x00-\x1f]"), (".parquet",))
