"""The tables that every run has: what it reads, how it writes, and what a page may cost."""

from typing import Annotated, Literal

from msgspec import Meta

from crawlmill.settings.table import Positive, Seconds, Table


class InputSettings(Table, kw_only=True):
    """Which files are read, and how."""

    max_files: Positive | None = None
    """Read only the first so many files, counted after `slice`."""
    slice: Annotated[str, Meta(pattern=r"^\d+/[1-9]\d*$")] | None = None
    """`K/N` reads every Nth file, starting at number K, which counts from 0."""
    source: str | None = None
    """The `source` of documents that name none. Left out, it follows from the format."""
    snapshot: str | None = None
    """The `snapshot` of every document. Left out, it comes from the archive or its path."""
    max_page_bytes: Positive = 16 << 20
    """A larger record, row or inflated body is dropped."""
    max_pdf_bytes: Positive = 128 << 20
    """A larger PDF file is dropped. One inside a web archive or a crawl counts as a page."""
    files_at_once: Annotated[int, Meta(ge=1, le=256)] = 8
    """How many files take turns. With the list of inputs, this decides the order of the rows."""
    commoncrawl_url: str = "https://data.commoncrawl.org"
    """Where `cc://` inputs come from."""
    download_attempts: Positive = 50
    """Failures in a row, with no byte gained, before a download is given up."""
    download_timeout_s: Seconds = 60
    """How long a server may stay silent."""

    free = (
        "max_files",
        "slice",
        "source",
        "snapshot",
        "files_at_once",
        "commoncrawl_url",
        "download_attempts",
        "download_timeout_s",
    )


class OutputSettings(Table, kw_only=True):
    """How the dataset is written."""

    format: Literal["parquet", "jsonl"] = "parquet"
    """The format of `kept/`. `dropped/` is always Parquet."""
    commit_interval_s: Seconds = 10
    """The most work that a kill can cost."""
    commit_bytes: Positive = 256 << 20
    """Commit sooner once this much text is waiting."""
    state_dir: str | None = None
    """A local folder for RocksDB, in place of `private/state`. Losing it loses nothing."""
    state_filter_bytes: Positive = 32 << 20
    """Memory for each dedup table's filter, which spares RocksDB lookups. Full ones go to the disk."""

    free = ("commit_interval_s", "commit_bytes", "state_dir", "state_filter_bytes")
    fixed = ("format",)


class LimitSettings(Table, kw_only=True):
    """What one page may cost. A page that passes a limit twice, the second time alone, is dropped."""

    cpu_s: Seconds = 5
    """Processor time for one page in one stage."""
    memory_bytes: Annotated[int, Meta(ge=32 << 20, le=2**62)] = 1 << 30
    """What a worker may allocate beyond its loaded stages."""

    free = ("cpu_s", "memory_bytes")
