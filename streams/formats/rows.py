"""Turns a row of JSONL or Parquet into a document."""

import json
import math
import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import date, time
from typing import Any

from crawlmill.document import Document, make_id
from crawlmill.streams.formats.base import Origin

MAX_DEPTH = 32
OWN_ID = re.compile(r"[0-9a-f]{32}")
OWN_STRINGS = (
    "date",
    "title",
    "published",
    "language",
    "snapshot",
    "licence",
    "licence_evidence",
    "input",
    "extractor",
    "parent_id",
)
SURROGATE = re.compile(r"[\ud800-\udfff]")


def blank_row(origin: Origin, number: int) -> Document:
    return origin.document(make_id(origin.fingerprint, number), number, "text")


def row_document(origin: Origin, row: dict[str, Any], unit: str, number: int) -> Document:
    """The document of a row, which is used up. `unit` and `number` say where it stands in its file.

    The row's own strings must hold no lone surrogate.
    """
    document = blank_row(origin, number)
    if isinstance(row.get("text"), str):
        document.text = row.pop("text")
    else:
        names = ", ".join(map(ascii, row))[:200]
        problem = "'text' is not a string" if "text" in row else f"no field 'text' among {names or 'none'}"
        document.drop = origin.drop("no_text", f"{unit} {number}", problem)
    document.url = _take_string(row, "url")
    document.source = _take_string(row, "source") or document.source
    if "content_hash" in row and isinstance(row.get("id"), str) and OWN_ID.fullmatch(row["id"]):
        _restore(document, row)
        document.snapshot = origin.settings.snapshot or document.snapshot
    if not document.url and isinstance(inner := row.get("metadata"), dict):  # as datatrove and Dolma have it
        document.url = storable(url) if isinstance(url := inner.get("url"), str) else document.url
    if row and not document.drop:
        document.metadata = _storable_items(row, 1)
    return document


def _take_string(row: dict[str, Any], name: str) -> str | None:
    """Remove a field and return it, unless it is of another type, and so belongs in the metadata."""
    value = row.get(name)
    return row.pop(name, None) if value is None or isinstance(value, str) else None


def _restore(document: Document, row: dict[str, Any]) -> None:
    """Take back what crawlmill wrote, and leave in `row` the metadata, scores and labels."""
    document.id = row.pop("id")
    del row["content_hash"]
    for name in OWN_STRINGS:
        if name in row:
            setattr(document, name, _take_string(row, name))
    for name in ("offset", "token_count"):
        value = row.pop(name, None)
        setattr(document, name, value if type(value) is int and 0 <= value < 2**63 else None)
    metadata = row.pop("metadata", None)
    for name in [name for name, value in row.items() if value is None]:
        del row[name]
    try:
        fields = json.loads(metadata) if isinstance(metadata, str) else metadata
    except (ValueError, RecursionError):
        fields = metadata
    if isinstance(fields, dict):
        row.update(fields | row)
    elif fields:
        row["metadata"] = fields


def storable(value: Any, depth: int = 0) -> Any:
    """`value` in a form that both msgpack and strict JSON can hold."""
    if isinstance(value, str):
        return value if value.isascii() else SURROGATE.sub("\ufffd", value)
    if value is None or isinstance(value, int):
        return value if value is None or -(2**63) <= value < 2**64 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, (dict, list, tuple)):
        return _storable_items(value, depth + 1)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, (date, time)) else str(value)


def _storable_items(items: dict[str, Any] | Sequence[Any], depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(items, dict):
        return {storable(key): storable(item, depth) for key, item in items.items()}
    return [storable(item, depth) for item in items]
