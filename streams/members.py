"""Inflates a file member by member, and finds the next member after a broken one."""

import re
from collections.abc import Generator, Iterator
from functools import partial

from msgspec import Struct

from crawlmill.compression import ZSTD, Codec, CorruptError, codec_of, inflate, zstd
from crawlmill.streams.blocks import BLOCK_BYTES, Blocks

PIECE_BYTES = 256 << 10
MEMBER_HEADER_BYTES = 1 << 10
OVERRUN_BYTES = 1 << 20
"""How far a decompressor may have run into the members that follow before it noticed a fault."""
DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
MAX_DICTIONARY_BYTES = 32 << 20
CUT_OFF = "the file is cut off"
NOT_PADDING = re.compile(rb"[^\0\r\n]")


class Piece(Struct):
    """Some inflated bytes. One without any marks a fault, or else the end of the file."""

    data: bytes
    member: int
    """The offset in the stored file at which inflating must start to get here."""
    skip: int
    """How many bytes come out before these."""
    stored: int
    """How much of the stored file has been used."""
    fault: str | None = None


def pieces(blocks: Blocks, offset: int, raw: Codec | None = None) -> Iterator[Piece]:
    """The content from the member at `offset` on. In a file that is not compressed, a block is a member.

    `raw` is the codec of a single stream that has no magic to tell it by.
    """
    if raw:
        offset = yield from _member(blocks, raw, offset, blocks.at(offset))
    elif (codec := _file_codec(blocks)) is None:
        while data := blocks.at(offset):
            yield Piece(data, offset, 0, offset + len(data))
            offset += len(data)
    else:
        while data := blocks.at(offset):
            if NOT_PADDING.match(data):
                offset = yield from _member(blocks, codec, offset, data)
            else:
                offset = blocks.find(NOT_PADDING, offset)
    yield Piece(b"", offset, 0, offset)


def _member(blocks: Blocks, codec: Codec, start: int, data: bytes) -> Generator[Piece, None, int]:
    """Yields one member's pieces, and returns where the next one starts. `data` is the block at `start`."""
    decompressor = codec.start()
    if len(data) < MEMBER_HEADER_BYTES:  # ISA-L misreads a gzip header that arrives in two parts
        data += blocks.at(start + len(data))
    fed, skip = start, 0
    try:
        while True:
            fed += len(data)
            inflated = inflate(decompressor, data, PIECE_BYTES)
            if inflated:
                yield Piece(inflated, start, skip, fed)
                skip += len(inflated)
            if decompressor.eof:
                return fed - len(decompressor.unused_data or b"")
            starved = not (inflated or data)
            data = blocks.at(fed) if decompressor.needs_input or starved else b""
            if starved and not data:
                fault = CUT_OFF
                break
    except CorruptError:
        fault = f"the {codec.name} data is corrupt"
    yield Piece(b"", start, skip, fed, fault)
    return blocks.find(codec.magic, max(start + 1, fed - BLOCK_BYTES - OVERRUN_BYTES))


def _file_codec(blocks: Blocks) -> Codec | None:
    head = blocks.at(0)
    codec = codec_of(head)
    if codec is not ZSTD:
        return codec
    # Large dumps are often written with `zstd --long=31`, which a decompressor refuses unless told.
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
    return ZSTD._replace(start=partial(zstd.ZstdDecompressor, _dictionary(blocks, head), options))


def _dictionary(blocks: Blocks, head: bytes) -> zstd.ZstdDict | None:
    """The dictionary that a .warc.zst may carry in its first frame, itself compressed or not."""
    if not head.startswith(DICTIONARY_MAGIC):
        return None
    content = blocks.read(8, min(int.from_bytes(head[4:8], "little"), MAX_DICTIONARY_BYTES))
    try:
        if ZSTD.magic.match(content):
            content = inflate(ZSTD.start(), content, MAX_DICTIONARY_BYTES)
        dictionary = zstd.ZstdDict(content)
        zstd.ZstdDecompressor(dictionary)
    except (CorruptError, ValueError, zstd.ZstdError):
        return None  # the frames that need it will be named as corrupt
    return dictionary
