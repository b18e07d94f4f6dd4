import faulthandler
import os
import signal
from contextlib import closing

from crawlmill import Document, Drop, recipe
from crawlmill.agents.pool import Pool
from crawlmill.agents.spool import Spool
from crawlmill.cores import allowed_cores

from support.stages import hazard, long_enough


def process(stages, *batches, **settings):
    with closing(Pool(recipe.load(settings={"stages": stages, **settings}), 1)) as pool:
        results = []
        for texts in batches:
            with Spool() as spool:
                spool.put([Document(id=f"{n:032}", text=text) for n, text in enumerate(texts)])
                results += pool.submit(spool, pool.chain.whole).result()
        return results


def test_only_the_page_to_blame_is_dropped():
    def quiet(document):
        faulthandler.disable()
        return document

    limits = {"cpu_s": 0.2, "memory_bytes": 64 << 20}
    results = process([quiet, hazard], ["one", "crash", "two", "spin", "bloat", "three"], limits=limits)
    assert [each.drop or each.text for each in results] == [
        "one",
        Drop("crash", detail=signal.strsignal(signal.SIGSEGV), stage="hazard"),
        "two",
        Drop("cpu_limit", threshold=0.2, stage="hazard"),
        Drop("memory_limit", threshold=64 << 20, stage="hazard"),
        "three",
    ]


def test_a_worker_that_is_killed_once_costs_no_page(tmp_path):
    def unlucky(document):
        if not (tmp_path / "struck").exists():
            (tmp_path / "struck").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return document

    results = process([unlucky, long_enough], ["a" * 50, "b"])
    assert [each.drop for each in results] == [None, Drop("short", 1, 50, stage="long_enough")]


def test_a_worker_whose_memory_creeps_is_replaced():
    hoard = []

    def leaky(document):
        hoard.append(b"x" * (60 << 20))
        document.text = str(os.getpid())
        return document

    pids = [each.text for each in process([leaky], *[["page"]] * 4)]
    assert pids[0] == pids[1] == pids[2] != pids[3]


def test_the_pool_is_as_wide_as_the_affinity():
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(before)})
    try:
        assert allowed_cores() == 1
    finally:
        os.sched_setaffinity(0, before)
