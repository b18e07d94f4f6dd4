"""An input of any size in each format, and the bare parser to hold its reader against."""

import gzip
import json
import random
import re
import shutil
from collections.abc import Callable
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import py7zr
import pyarrow.json
import pyarrow.parquet

from crawlmill.streams import formats
from crawlmill.streams.formats.base import Format
from timing import ROOT, bare
from timing.pages import some_pages, write_warc
from timing.texts import cuttings, real_texts

from support.sources import paper, tar
from support.warcs import record


class Samples:
    """Each method writes an input to a new path. Its size is in hundredths of the usual large one."""

    def __init__(self, data: Path, largest_size: int) -> None:
        self._data, self._largest_size = data, largest_size

    @cached_property
    def _pages(self):
        return some_pages(self._data / "pages", 5 * self._largest_size)

    @cached_property
    def _stock(self):
        return real_texts(self._data / "pages")

    def _found(self, pattern):
        return sorted(self._data.glob(pattern))

    def warc(self, path, size):
        write_warc(path, self._pages[: 5 * size])

    def wet(self, path, size):
        texts = cuttings(self._stock, 50 * size, 8000, random.Random(0))
        records = (
            record("conversion", text.encode(), f"https://{number}.example/", {"Content-Type": "text/plain"})
            for number, text in enumerate(texts)
        )
        path.write_bytes(b"".join(map(gzip.compress, records)))

    def arc(self, path, size):
        def member(url, kind, block):
            return gzip.compress(b"%b 192.0.2.1 20260101000000 %b %d\n%b\n" % (url, kind, len(block), block))

        about = b"1 0 Benchmark\nURL IP-address Archive-date Content-type Archive-length\n\n"
        with path.open("wb") as file:
            file.write(member(b"filedesc://pages.arc", b"text/plain", about))
            for number, (_, body) in enumerate(self._pages[: 5 * size]):
                url = b"https://site%d.example/" % number
                file.write(member(url, b"text/html", b"HTTP/1.1 200 OK\r\n\r\n" + body))

    def wacz(self, path, size):
        self.warc(inner := path.with_suffix(".inner"), size)
        with ZipFile(path, "w") as package:
            package.write(inner, "archive/data.warc.gz")

    def jsonl(self, path, size):
        with path.open("w") as file:
            for number, text in enumerate(cuttings(self._stock, 1000 * size, 300, random.Random(0))):
                print(json.dumps({"text": text, "url": f"https://{number}.example/", "n": number}), file=file)

    def parquet(self, path, size):
        self.jsonl(rows := path.with_suffix(".rows"), size)
        pyarrow.parquet.write_table(pyarrow.json.read_json(rows), path)

    def wikipedia(self, path, size):
        with bare.opened(self._found("text/*wiki*.xml*")[0]) as file:
            head, *pages = re.split(rb"(?=<page>)|</mediawiki>", file.read())[:-1]
        path.write_bytes(b"".join([head, *islice(cycle(pages), size), b"</mediawiki>"]))

    def stackexchange(self, path, size):
        """Each round of the sample's rows has ids of its own."""
        with bare.opened(self._found("text/*Posts.xml*")[0]) as file:
            rows = re.findall(rb"<row\s[^<]*", file.read())
        again = (
            re.sub(rb' (Id|ParentId)="(\d+)', rb' \1="\g<2>%03d' % (number // len(rows)), row)
            for number, row in enumerate(islice(cycle(rows), 100 * size))
        )
        path.write_bytes(b"<posts>%b</posts>" % b"".join(again))

    def stackexchange_7z(self, path, size):
        self.stackexchange(inner := path.with_suffix(".inner"), size)
        with py7zr.SevenZipFile(path, "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 1}]) as archive:
            archive.write(inner, "Posts.xml")

    def _papers(self, size):
        for text in cuttings(self._stock, -(-size // 12), 30_000, random.Random(0)):
            lines = re.sub(r"[\\{}$%&#^_~]", "", text).splitlines()
            yield paper("\n\n".join(rf"\emph{{So}} {line} $x_{{i}}^2$ \cite{{a}}" for line in lines)).encode()

    def latex(self, path, size):
        _fill(path, ".tex", self._papers(size))

    def arxiv(self, path, size):
        _fill(path, ".tar.gz", (tar({"main.tex": source}) for source in self._papers(size)))

    def pdf(self, path, size):
        files = self._found("pdf/*.pdf")
        _fill(path, ".pdf", map(Path.read_bytes, files * -(-size // len(files))))

    def html(self, path, size):
        _fill(path, ".html", (body for _, body in self._pages[: 2 * size]))

    def gutenberg(self, path, size):
        _fill(path, ".txt.gz", [self._found("text/*.txt.gz")[0].read_bytes()] * -(-size // 20))

    def code(self, path, size):
        """This project's own sources."""
        sources = [*ROOT.glob("crawlmill/*.py"), *ROOT.glob("tests/**/*.py")]
        for number, source in enumerate(islice(cycle(sources), 20 * size)):
            (folder := path / f"part{number // 20}").mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder / f"{number}_{source.name}")
        for name in ("pyproject.toml", ".gitignore"):
            shutil.copy(ROOT / name, path)


def _fill(folder, suffix, contents):
    folder.mkdir()
    for number, content in enumerate(contents):
        (folder / f"{number}{suffix}").write_bytes(content)


class Kind(NamedTuple):
    """Its name is that of its method in `Samples` and of its function in `bare`."""

    name: str
    format: Format | None
    is_converted: bool
    """Whether the bare parser goes on to the text, so that `extract` counts on our side too."""

    @property
    def parser(self) -> Callable[[Path], None]:
        return getattr(bare, self.name)

    def write(self, samples: Samples, folder: Path, size: int) -> Path:
        getattr(samples, self.name)(path := folder / f"{self.name}-{size}", size)
        return path


KINDS = {
    kind.name: kind
    for kind in (
        Kind("warc", formats.warc.FORMAT, False),
        Kind("wet", formats.warc.FORMAT, False),
        Kind("arc", formats.arc.FORMAT, False),
        Kind("wacz", formats.wacz.FORMAT, False),
        Kind("parquet", formats.parquet.FORMAT, False),
        Kind("jsonl", formats.jsonl.FORMAT, False),
        Kind("wikipedia", formats.wikipedia.FORMAT, True),
        Kind("stackexchange", formats.stackexchange.FORMAT, True),
        Kind("stackexchange_7z", formats.stackexchange.ARCHIVE, True),
        Kind("arxiv", formats.arxiv.ARCHIVE, True),
        Kind("latex", formats.arxiv.FILE, True),
        Kind("pdf", formats.page.PDF, True),
        Kind("html", formats.page.HTML, True),
        Kind("gutenberg", formats.page.TEXT, True),
        Kind("code", None, True),
    )
}


def formats_without_sample() -> list[Format]:
    return [each for each in formats.FORMATS if all(kind.format is not each for kind in KINDS.values())]
