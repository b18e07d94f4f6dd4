"""Runs batches in worker processes, and finds the page to blame when one dies."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from msgspec import ValidationError, msgpack

from crawlmill.activity import ACTIVITY, Usage
from crawlmill.agents.children import OUT_OF_MEMORY, Child, Died, Handler, Nursery
from crawlmill.agents.lane import Lane
from crawlmill.agents.spool import Spool
from crawlmill.agents.worker import Result, Worker, WrongType
from crawlmill.cores import MAX_WORKERS, allowed_cores
from crawlmill.document import Document, Drop
from crawlmill.envelope import Envelope
from crawlmill.errors import CrawlmillError
from crawlmill.recipe import Recipe
from crawlmill.stages.core.chain import Chain, finish
from crawlmill.stages.core.ordered import segments

_decode, _decode_wrapped = msgpack.Decoder(Result[Document]).decode, msgpack.Decoder(Result[Envelope]).decode


class Pool:
    """Worker processes, each driven by a thread. Create it before opening anything else: it forks."""

    def __init__(
        self, recipe: Recipe, workers: int | None = None, scribe: Callable[[], Handler] | None = None
    ) -> None:
        """With a `scribe`, the nursery has that role too, and finished documents come in envelopes."""
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise CrawlmillError(f"workers must be from 1 to {MAX_WORKERS}")
        for stage in recipe.stages:
            stage.load_once()
        self.size = workers or allowed_cores()
        self.chain = Chain(recipe.stages)
        self._limits = recipe.limits
        self._wrapped_span = segments(recipe.stages)[-1] if scribe else None
        roles: dict[str, Callable[[], Handler]] = {
            "worker": lambda: Worker(self.chain, recipe.limits),
            "lane": lambda: Lane(recipe.input),
        }
        self.nursery = Nursery(roles | ({"scribe": scribe} if scribe else {}))
        self._threads = ThreadPoolExecutor(self.size, "pool")
        self._workers: dict[int, Child] = {}

    def submit(self, spool: Spool, span: range) -> Future[list[Document]]:
        """Take the batch in `spool` through a span of the chain. The spool is in use until that is done."""
        future = self._threads.submit(self._process, spool, span)
        ACTIVITY.queue(1)
        future.add_done_callback(lambda _: ACTIVITY.queue(-1))
        return future

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.nursery.close()
        self._threads.shutdown()
        for worker in self._workers.values():
            with suppress(CrawlmillError):
                worker.end()

    def _process(self, spool: Spool, span: range) -> list[Document]:
        thread = threading.get_ident()
        worker = self._workers.pop(thread, None) or self.nursery.spawn("worker")
        try:
            result = self._call(worker, spool, span)
        except Died:
            return [each for document in spool.documents() for each in self._alone(document, span)]
        if result.is_worn:
            worker.end()
        else:
            self._workers[thread] = worker
        return result.documents

    def _alone(self, document: Document, span: range) -> list[Document]:
        """A second try, in a fresh worker, so that no page is blamed for another or for a worn worker."""
        with Spool() as spool:
            spool.put([document])
            worker = self.nursery.spawn("worker")
            try:
                documents = self._call(worker, spool, span).documents
            except Died as death:
                culprit = self.chain.stages[spool.mark]
                stage, cpu_s = culprit.name, self._limits.cpu_s * culprit.cpu_factor
                if death.status == -signal.SIGPROF:
                    document.drop = Drop("cpu_limit", threshold=cpu_s, stage=stage)
                elif death.status == OUT_OF_MEMORY:
                    document.drop = Drop("memory_limit", threshold=self._limits.memory_bytes, stage=stage)
                else:
                    document.drop = Drop("crash", detail=str(death), stage=stage)
                ACTIVITY.use({stage: Usage(documents_in=1)}, self.size)
                finish(document)
                return [document]
        worker.end()
        return documents

    def _call(self, worker: Child, spool: Spool, span: range) -> Result[Any]:
        should_wrap = span == self._wrapped_span
        reply = worker.call(msgpack.encode((span.start, span.stop, should_wrap)), spool)
        try:
            result = _decode_wrapped(reply) if should_wrap else _decode(reply)
        except ValidationError as error:
            raise WrongType(error) from error
        ACTIVITY.use(result.usage, self.size)
        return result
