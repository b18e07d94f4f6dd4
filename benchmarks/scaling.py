"""How a run scales: with cores, with documents, and down to one small file.

python benchmarks/scaling.py PAGES

PAGES is a folder of WARC files of real pages. It needs two cores.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil
from soak import family, write_texts
from timing.clocks import COMMAND, FIRST_CORE, measure
from timing.options import parser_for
from timing.pages import sort_pages, write_warc
from timing.rows import report

from crawlmill import Dataset

TWO_CORES = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
FILES, ROUNDS = 9, 3


class Watched(NamedTuple):
    wall_s: float
    main_cpu_s: float
    """Of all threads of the first process, from when it has loaded the stages and forked."""
    main_mb: float
    all_mb: float


def watch(*arguments: object) -> Watched:
    """Run the command on two cores, and sample its memory."""
    command = ["taskset", "-c", TWO_CORES, COMMAND, *map(str, arguments)]
    began_s, main_bytes, all_bytes = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        looked_s, start_cpu_s = began_s, 0.0
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if not start_cpu_s and process.children():
                start_cpu_s = sum(process.cpu_times()[:2])
            time.sleep(0.02)
            if time.perf_counter() > looked_s + 0.5:
                looked_s = time.perf_counter()
                with suppress(psutil.NoSuchProcess):
                    sizes = [each.memory_full_info() for each in family(process.pid)]
                    main_bytes = max(main_bytes, sizes[0].rss)
                    all_bytes = max(all_bytes, sum(each.pss for each in sizes))
        wall_s, used = time.perf_counter() - began_s, process.cpu_times()
    if process.returncode:
        sys.exit(f"{command} failed")
    return Watched(wall_s, used.user + used.system - start_cpu_s, main_bytes / 2**20, all_bytes / 2**20)


def small(work: Path) -> None:
    archive = work / "example.warc.gz"
    measure(sys.executable, Path(__file__).parents[1] / "examples/make_archive.py", archive)
    runs = [measure(COMMAND, "run", archive, "--out", work / f"small-{number}") for number in range(6)][1:]
    report("the example archive", statistics.median(each.wall_s for each in runs), 1.5, "the target")


def cores(folder: Path, work: Path, count: int) -> None:
    english, others = sort_pages(folder)
    write_warc(work / "one.warc.gz", list(islice(cycle(english + others), count)))
    for recipe in ("fineweb", "default"):
        command = COMMAND, "run", work / "one.warc.gz", "--recipe", recipe, "--out"
        rounds = [  # in turns, so that a slow spell of the machine falls on all alike
            [
                _at_once_s(command, work, *places)
                for places in ([FIRST_CORE], [TWO_CORES], TWO_CORES.split(","))
            ]
            for _ in range(ROUNDS)
        ]
        one_s, two_s, apart_s = map(statistics.median, zip(*rounds, strict=True))
        print(f"{recipe} on two cores, in each round:", *(f"{one / two:.2f}×" for one, two, _ in rounds))
        print(
            "The machine's limit, as a run on each:", *(f"{2 * one / both:.2f}×" for one, _, both in rounds)
        )
        name = f"{recipe}, one file of {count:,} pages, two cores"
        report(name, two_s, one_s / 2, "half of one's time")
        report(name, two_s, apart_s / 2, "half the time of a run on each")


def _at_once_s(command: tuple[object, ...], work: Path, *places: str) -> float:
    """The mean time of runs side by side, each on the cores of one place."""
    with tempfile.TemporaryDirectory(dir=work) as out, ThreadPoolExecutor() as threads:
        runs = threads.map(lambda place: measure(*command, Path(out, place), cores=place), places)
        return statistics.mean(run.wall_s for run in runs)


def coordinator(folder: Path, work: Path) -> None:
    """The main process's CPU time after start-up. 40% of the pages are English, as in a crawl."""
    english, others = sort_pages(folder)
    # Each is named as a snapshot, so that no file is a copy of another.
    files = [work / f"CC-MAIN-2026-{number:02}.warc.gz" for number in range(FILES)]
    for file in files:
        write_warc(file, english[: 2 * len(others) // 3] + others)
    write_warc(single := work / "single.warc.gz", english[:1])
    for recipe in ("fineweb", "default"):
        out, options = work / f"{recipe}-on-many", ("--recipe", recipe, "--set", "dedup.scope=snapshot")
        fixed_s = watch("run", single, "--out", work / f"{recipe}-on-one", *options).main_cpu_s
        all_s, counts = watch("run", *files, "--out", out, *options).main_cpu_s, Dataset(out).counts
        name = f"{recipe}, the main process for a page, {counts.kept / counts.read:.0%} kept"
        report(name, (all_s - fixed_s) / counts.read * 1e6, 50, "the target", "µs")
        print(f"  With what opening and closing cost for a single page: {all_s / counts.read * 1e6:.0f} µs")


def documents(work: Path) -> None:
    found = []
    for count in (100_000, 1_000_000):
        write_texts(work / f"texts-{count}", count)
        found.append(
            watch("run", work / f"texts-{count}", "--out", work / f"{count}", "--set", "stages=dedup")
        )
    few, many = found
    report("a million short texts through dedup", many.wall_s, 10 * few.wall_s, "ten times 100,000")
    report("their memory, in all processes", many.all_mb, few.all_mb, "that of 100,000", "MB")
    report("their memory, in the main process", many.main_mb, few.main_mb, "that of 100,000", "MB")


def main() -> None:
    parser = parser_for(__doc__, "pages")
    trials = {
        "small": lambda: small(work),
        "cores": lambda: cores(args.pages, work, args.count),
        "coordinator": lambda: coordinator(args.pages, work),
        "documents": lambda: documents(work),
    }
    parser.add_argument("--count", type=int, default=6000, help="pages in the one file")
    parser.add_argument("--only", nargs="+", choices=trials, default=trials)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in args.only:
            trials[name]()


if __name__ == "__main__":
    main()
