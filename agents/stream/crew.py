"""All the agents of one worker process."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from aiokafka.errors import OffsetOutOfRangeError

from crawlmill.agents.memory import Sweeper
from crawlmill.agents.pool import Pool
from crawlmill.agents.stream.cleaning import clean
from crawlmill.agents.stream.deciding import decide
from crawlmill.agents.stream.mixing import sink_and_mix
from crawlmill.agents.stream.reading import read
from crawlmill.agents.stream.station import Station
from crawlmill.agents.stream.supervisor import Line, Restart
from crawlmill.agents.stream.table import BatchTable
from crawlmill.state.sieve import SievedStore
from crawlmill.state.slots import slot
from crawlmill.state.store import StoreError
from crawlmill.streams.dataset.folder import Folder
from crawlmill.streams.dataset.ledger import Ledger, Overtaken
from crawlmill.streams.dataset.replay import state_path
from crawlmill.streams.kafka.job import Job

_TRIM_S = 10
_CLOSING_S = 15

for _name in ("aiokafka", "asyncio", "faust", "mode"):  # they log each retry as an error, with a traceback
    logging.getLogger(_name).addHandler(logging.NullHandler())


async def work(
    job: Job,
    agents: frozenset[str],
    pool: Pool | None,
    folder: Folder,
    line: Line,
    errand: Callable[[], Coroutine[Any, Any, None]],
) -> None:
    """Run the agents until `errand` is done or the supervisor asks, and hand their partitions back."""
    with ExitStack() as stack:
        stations = list(_stations(stack, job, agents, pool, folder))
        chores = [errand(), line.stopped(), _watch(job, stations), *(station.run() for station in stations)]
        try:
            await _first(job.board.follow(), *chores)
        except (Overtaken, StoreError) as error:
            raise Restart(str(error)) from error
        except OffsetOutOfRangeError as error:  # had it been lost, the next process would say so
            raise Restart("another worker has gone on while this one was held up") from error
        finally:
            closing = asyncio.gather(*(station.close() for station in stations), return_exceptions=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(closing, _CLOSING_S)


def _stations(
    stack: ExitStack, job: Job, agents: frozenset[str], pool: Pool | None, folder: Folder
) -> Iterator[Station]:
    layout, ledger = job.layout, Ledger(folder)
    if agents & {"crawl", "dedup", "sink"}:
        state = stack.enter_context(slot(state_path(ledger, job.recipe.output), job.charter.token))
    for step in (step for step in layout.consumers if step.agent in agents):
        station = Station(job, step)
        if step.agent == "sink":
            station.work = partial(sink_and_mix, Ledger(folder), state)
        elif step.agent == "crawl":
            from crawlmill.agents.crawl.crawling import crawl
            from crawlmill.state.frontier.database import Database

            station.work = partial(crawl, BatchTable(station, state, Database).data, folder)
        elif step.deciders:
            kind = partial(SievedStore, max_filter_bytes=job.recipe.output.state_filter_bytes)
            station.work = partial(decide, BatchTable(station, state, kind).data, ledger)
        else:
            assert pool is not None
            chore = partial(read, folder) if step is layout.files else clean
            station.work = partial(chore, pool, *layout.fuse(step, agents))
        yield station


async def _watch(job: Job, stations: list[Station]) -> None:
    trim_s, sweeper = time.monotonic() + _TRIM_S, Sweeper()
    while True:
        asked_s = time.monotonic()
        await job.offsets.refresh(max_age_s=0.5)
        job.check_charter()
        for station in stations:
            if time.monotonic() - asked_s > _TRIM_S:  # an outage is no stall
                station.stir()
            station.inspect()
        if asked_s >= trim_s:
            await job.offsets.trim()
            trim_s = asked_s + _TRIM_S
        await asyncio.to_thread(sweeper.step)
        await asyncio.sleep(1)


async def _first(*chores: Awaitable[None]) -> None:
    """Wait for the first to return or raise, and cancel the others."""
    tasks = [asyncio.ensure_future(chore) for chore in chores]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    for task in done:
        error = task.exception()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if error:
            raise error
