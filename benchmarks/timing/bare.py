"""The baselines: each job done in its library's simplest way, with no checks and no provenance.

Each imports only what it needs, so that `command` can time it fairly as a whole process.
"""

import bz2
import gzip
import sys
from contextlib import suppress
from pathlib import Path


def command(baseline, *arguments):
    return sys.executable, "-P", __file__, baseline.__name__, *arguments


def opened(path):
    return {".bz2": bz2.open, ".gz": gzip.open}.get(Path(path).suffix, open)(path, "rb")


def _files(path):
    return sorted(Path(path).iterdir()) if Path(path).is_dir() else [Path(path)]


def _responses(file):
    from fastwarc import ArchiveIterator, WarcRecordType

    for record in ArchiveIterator(file, record_types=WarcRecordType.response):
        yield record.http_headers.get("Content-Type"), record.reader.read()


def _main_text(content_type, body):
    from resiliparse.extract.html2text import extract_plain_text
    from w3lib.encoding import html_to_unicode

    return extract_plain_text(html_to_unicode(content_type, body)[1], main_content=True)


def _kept_texts(dataset):
    import pyarrow.parquet as pq

    for path in _files(Path(dataset, "kept")):
        for batch in pq.ParquetFile(path).iter_batches(8192, columns=["text"]):
            yield batch["text"].to_pylist()


def warc(path):
    """FastWARC"""
    for _ in _responses(str(path)):
        pass


def wet(path):
    """FastWARC"""
    from fastwarc import ArchiveIterator

    for record in ArchiveIterator(str(path), parse_http=False):
        record.reader.read()


def arc(path):
    """warcio"""
    from warcio import ArchiveIterator

    with Path(path).open("rb") as file:
        for record in ArchiveIterator(file, arc2warc=True):
            record.content_stream().read()


def wacz(path):
    """zipfile and FastWARC"""
    from zipfile import ZipFile

    with ZipFile(path) as package:
        for name in package.namelist():
            for _ in _responses(package.open(name)):
                pass


def parquet(path):
    """pyarrow's `to_pylist`"""
    import pyarrow.parquet as pq

    for batch in pq.ParquetFile(path).iter_batches(use_threads=False):
        batch.to_pylist()


def jsonl(path):
    """`json.loads`"""
    import json

    with opened(path) as file:
        for line in file:
            json.loads(line)


def wikipedia(path):
    """ElementTree and mwparserfromhell"""
    from xml.etree.ElementTree import iterparse

    import mwparserfromhell

    with opened(path) as file:
        for _, element in iterparse(file):
            if element.tag.endswith("text"):
                mwparserfromhell.parse(element.text or "").strip_code()
            element.clear()


def _posts(file):
    from xml.etree.ElementTree import iterparse

    from resiliparse.extract.html2text import extract_plain_text

    for _, element in iterparse(file):
        extract_plain_text(element.get("Body", ""))
        element.clear()


def stackexchange(path):
    """ElementTree and resiliparse"""
    with opened(path) as file:
        _posts(file)


def stackexchange_7z(path):
    """py7zr, ElementTree and resiliparse"""
    from tempfile import TemporaryDirectory

    import py7zr

    with TemporaryDirectory() as folder, py7zr.SevenZipFile(path) as archive:
        archive.extractall(folder)
        _posts(f"{folder}/Posts.xml")


def _latex_text(source):
    from pylatexenc.latex2text import LatexNodes2Text

    with suppress(Exception):  # it fails on some commands, such as \href
        LatexNodes2Text(math_mode="verbatim").latex_to_text(source.decode(errors="replace"))


def latex(path):
    """pylatexenc"""
    for file in _files(path):
        _latex_text(file.read_bytes())


def arxiv(path):
    """tarfile and pylatexenc"""
    import tarfile

    for file in _files(path):
        with tarfile.open(file) as archive:
            for member in archive:
                if member.name.endswith(".tex"):
                    _latex_text(archive.extractfile(member).read())


def pdf(path):
    """PDFium"""
    import pypdfium2

    for file in _files(path):
        with suppress(pypdfium2.PdfiumError):
            for page in pypdfium2.PdfDocument(file.read_bytes()):
                page.get_textpage().get_text_range()


def html(path):
    """w3lib and resiliparse"""
    for file in _files(path):
        _main_text(None, file.read_bytes())


def gutenberg(path):
    """w3lib, and `reflow` on the whole book"""
    from w3lib.encoding import html_to_unicode

    from crawlmill.document import Document
    from crawlmill.stages.reflow import Reflow

    for book in _files(path):
        with opened(book) as file:
            Reflow()(Document(id="", text=html_to_unicode(None, file.read())[1].replace("\r\n", "\n")))


def code(path):
    """listing the files that git would, and w3lib"""
    from w3lib.encoding import html_to_unicode

    from crawlmill.streams.repository.listing import files_of

    for file in files_of(Path(path), None):
        if Path(path, file.path).is_file():
            html_to_unicode(None, Path(path, file.path).read_bytes())


def clean(path):
    """FastWARC, resiliparse, CLD2 and pyarrow"""
    import pyarrow as pa
    import pyarrow.parquet as pq
    import pycld2

    texts = [_main_text(*response) for response in _responses(str(path))]
    for text in texts:
        with suppress(pycld2.error):
            pycld2.detect(text[:1500])
    pq.write_table(pa.table({"text": texts}), pa.BufferOutputStream(), compression="zstd")


def start(*modules):
    """importing its libraries"""
    for module in modules:
        __import__(module)


def scan(dataset, *columns):
    """pyarrow reading the columns"""
    import pyarrow.parquet as pq

    for path in Path(dataset).glob("*/*.parquet"):
        pq.ParquetFile(path).read(columns or None)


def copy(dataset, out):
    """pyarrow copying the shards"""
    import pyarrow.parquet as pq

    Path(out).mkdir()
    for path in _files(Path(dataset, "kept")):
        pq.write_table(pq.read_table(path), Path(out, path.name), compression="zstd")


def encode(dataset, tokenizer, timing=None):
    """pyarrow and `encode_batch`"""
    from time import perf_counter

    import tokenizers

    compiled, spent_s = tokenizers.Tokenizer.from_file(tokenizer).compile(), 0
    for texts in _kept_texts(dataset):
        began_s = perf_counter()
        compiled.encode_batch(texts, add_special_tokens=False)
        spent_s += perf_counter() - began_s
    if timing:
        Path(timing).write_text(str(spent_s))


def train_bpe(dataset, size):
    """pyarrow and rustbpe"""
    import rustbpe

    texts = (text for texts in _kept_texts(dataset) for text in texts)
    rustbpe.Tokenizer().train_from_iterator(texts, int(size))


def train_fasttext(dataset, out):
    """fastText with its defaults"""
    import fasttext

    texts = (" ".join(text.split()) for texts in _kept_texts(dataset) for text in texts)
    Path(out).write_text("".join(f"__label__{n % 2} {text}\n" for n, text in enumerate(texts)))
    fasttext.train_supervised(out, thread=1, verbose=0)


def count_trigrams(dataset):
    """counting trigrams in a dict"""
    from collections import Counter

    counts = Counter()
    for words in (text.split() for texts in _kept_texts(dataset) for text in texts):
        counts.update(zip(words, words[1:], words[2:], strict=False))


def ask(endpoint, count, text=""):
    """urllib, one request at a time"""
    import json
    from urllib.request import urlopen

    for _ in range(int(count)):
        body = json.dumps({"messages": [{"content": text}]}).encode()
        json.load(urlopen(f"{endpoint}/chat/completions", body, 60))


def fetch(seeds):
    """urllib and resiliparse"""
    from urllib.request import urlopen

    for url in Path(seeds).read_text().split():
        _main_text(None, urlopen(url, timeout=60).read())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
