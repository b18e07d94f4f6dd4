"""Long runs under kills, watching memory, file handles, disk, shards and rate.

python benchmarks/soak.py dedup [--documents 10000000]
python benchmarks/soak.py crawl --broker kafka://127.0.0.1:9092 [--minutes 60]

`dedup` puts short texts, a tenth of them copies, through an embedded run. `crawl` follows an endless web on
loopback with two workers on Kafka. Each ends by checking that nothing was lost or written twice.
"""

import argparse
import os
import random
import secrets
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from timing.clocks import COMMAND

from crawlmill import CrawlmillError, Dataset

FILE_DOCUMENTS = 100_000
_SAMPLE_S = 2


def write_texts(folder: Path, count: int) -> None:
    """Files of texts of 40 words. Every tenth repeats one of the first file."""
    folder.mkdir()
    chance = np.random.default_rng(0)
    words = pa.array([f"{number * 2654435761 % 2**24:x}" for number in range(50_000)])
    first = None
    for start in range(0, count, FILE_DOCUMENTS):
        size = min(FILE_DOCUMENTS, count - start)
        drawn = words.take(chance.integers(len(words), size=40 * size))
        texts = pc.binary_join(pa.FixedSizeListArray.from_arrays(drawn, 40).cast(pa.list_(pa.string())), " ")
        first = texts if first is None else first
        copies = first.take(10 * chance.integers(size // 10, size=size))
        texts = pc.if_else(np.arange(size) % 10 == 9, copies, texts)
        pq.write_table(pa.table({"text": texts}), folder / f"{start:09}.parquet", row_group_size=5000)


def start(*arguments: object) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, start_new_session=True
    )


def kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


class Watch:
    """Samples one process and its children, and prints rows about the samples since the last."""

    def __init__(self, out: Path) -> None:
        self._out, self._began_s, self._last = out, time.monotonic(), (time.monotonic(), 0)
        self._samples: list[tuple[int, int]] = []
        print("| Minutes | Read | A second | Median MB | Most MB | Most handles | State MB | Kept shards |")
        print("|---" * 8 + "|")

    def read(self) -> int:
        with suppress(CrawlmillError):
            return Dataset(self._out).counts.read
        return 0

    def wait(self, pid: int, duration_s: float) -> None:
        until_s = time.monotonic() + duration_s
        while (left_s := until_s - time.monotonic()) > 0:
            memory_bytes = handles = 0
            for process in family(pid):
                with suppress(psutil.NoSuchProcess):
                    memory_bytes += process.memory_full_info().pss
                    handles += process.num_fds()
            self._samples.append((memory_bytes >> 20, handles))
            time.sleep(min(left_s, _SAMPLE_S))

    def report(self) -> None:
        now_s, read, (then_s, before) = time.monotonic(), self.read(), self._last
        memory_mb, handles = zip(*self._samples or [(0, 0)], strict=True)
        self._last, self._samples = (now_s, read), []
        pace = (now_s - self._began_s) / 60, read, (read - before) / (now_s - then_s)
        disk = _bytes(self._out.glob("private/state/**/*")) >> 20, len(list(self._out.glob("kept/*")))
        cells = *pace, statistics.median(memory_mb), max(memory_mb), max(handles), *disk
        print("|", *(f"{cell:,.0f} |" for cell in cells), flush=True)


def _bytes(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def check(out: Path, expected: dict[str, tuple[str, int]]) -> None:
    kept, dropped = (f"'{out}/{part}/*.parquet'" for part in ("kept", "dropped"))
    both = f"(SELECT id, url FROM {kept} UNION ALL SELECT id, url FROM {dropped})"
    expected = expected | {
        "ids written twice": ("SELECT count(*) - count(DISTINCT id) FROM {both}", 0),
        "texts kept twice": ("SELECT count(*) - count(DISTINCT content_hash) FROM {kept}", 0),
        "copies of nothing": (
            "SELECT count(duplicate_of) FROM {dropped} d ANTI JOIN {kept} k ON duplicate_of = k.id",
            0,
        ),
        "rows": ("SELECT count(*) FROM {both}", Dataset(out).counts.read),
    }
    for name, (query, wanted) in expected.items():
        ((found,),) = duckdb.sql(query.format(kept=kept, dropped=dropped, both=both)).fetchall()
        print(f"{name}: {found:,}")
        if found != wanted:
            sys.exit(f"There should be {wanted:,}.")


def dedup(args: argparse.Namespace, work: Path) -> None:
    write_texts(work / "texts", args.documents)
    out, step = work / "out", args.documents // 10
    run = ("run", work / "texts", "--out", out, "--set", "stages=dedup")
    watch, process, chance, kills, runs = Watch(out), start(*run), random.Random(0), 0, 1
    try:
        for fiftieth in range(1, 51):
            while watch.read() < fiftieth * step // 5 and process.poll() != 0:
                if process.returncode and (runs := runs + 1) > kills + 1:
                    sys.exit("The run failed by itself.")
                if process.returncode:
                    process = start(*run)
                watch.wait(process.pid, _SAMPLE_S)
            if fiftieth % 5 == 0:
                watch.report()
            elif fiftieth < 15:  # early, so that the last run lives long enough to show creep
                with suppress(psutil.NoSuchProcess):
                    chance.choice(family(process.pid)).kill()
                    kills += 1
        process.wait()
    finally:
        kill(process)
    print(f"{kills} processes were killed, and the command was run {runs} times.")
    check(
        out,
        {
            "read": ("SELECT count(*) FROM {both}", args.documents),
            "kept": ("SELECT count(*) FROM {kept}", 9 * step),
        },
    )


def _urls(out: Path) -> set[str | None]:
    return {each.url for part in (Dataset(out).kept(), Dataset(out).dropped()) for each in part}


def crawl(args: argparse.Namespace, work: Path) -> None:
    from support.web import Web, article, crawl_options

    def site_of(number: int) -> dict[str, object]:
        def serve(hit: object) -> str:
            page = int(hit.path.strip("/") or 1)
            return article(f"{number}/{page}" if page % 10 else page, [f"/{2 * page}", f"/{2 * page + 1}"])

        return {"*": serve}

    out, chance = work / "out", random.Random(0)
    on = ("--broker", args.broker, "--job", f"soak-{secrets.token_hex(4)}", "--out", out, "--workers", 1)
    with Web() as web:
        sites = [web.site(site_of(number)) for number in range(args.hosts)]
        command = ("crawl", *(site.url("/1") for site in sites), *on, *crawl_options(delay_s=1, timeout_s=5))
        watch, steady, victim, kills = Watch(out), start(*command), start("worker", *on), 0
        try:
            for _ in range(10):
                until_s = time.monotonic() + 6 * args.minutes
                while (left_s := until_s - time.monotonic()) > (
                    life_s := chance.uniform(20, args.max_life_s)
                ):
                    watch.wait(steady.pid, life_s)
                    kill(victim)
                    victim, kills = start("worker", *on), kills + 1
                watch.wait(steady.pid, left_s)
                watch.report()
            kill(victim)
            kill(steady)
            least_s = min(min(site.gaps_s()) for site in sites)
            fetched = {site.url(path) for site in sites for path in site.paths()}
            # Whatever was on its way at a kill must come in. It may wait behind all links of its depth.
            steady = start(*command, "--set", "crawl.delay_s=0")
            until_s = time.monotonic() + 180 + 15 * args.minutes
            while (lost := fetched - _urls(out)) and time.monotonic() < until_s:
                time.sleep(10)
        finally:
            kill(victim)
            kill(steady)
        start(*command, "--set", "crawl.max_pages=1").wait()  # with no budget left, it only drains the job
    print(f"{kills + 3} kills. The least pause between two requests to a host: {least_s:.2f} s")
    print(f"Fetched {len(fetched):,} URLs, and lost {len(lost)}.")
    if lost:
        sys.exit(f"Among them: {min(lost)}")
    check(out, {"URLs written twice": ("SELECT count(*) - count(DISTINCT url) FROM {both}", 0)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=["dedup", "crawl"])
    parser.add_argument("--documents", type=int, default=10_000_000)
    parser.add_argument("--broker", default="kafka://127.0.0.1:9092")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--max-life-s", type=float, default=160, help="of the worker that is killed")
    parser.add_argument("--hosts", type=int, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"dedup": dedup, "crawl": crawl}[args.trial](args, Path(scratch))


if __name__ == "__main__":
    main()
