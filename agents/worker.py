"""What runs in a worker process: the stages, under the limits of the recipe."""

import os
import resource
import signal
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct, ValidationError, msgpack

from crawlmill.activity import Usage
from crawlmill.agents.memory import keep_free_memory
from crawlmill.agents.spool import Spool
from crawlmill.document import Document
from crawlmill.envelope import Envelope
from crawlmill.errors import CrawlmillError
from crawlmill.settings import LimitSettings
from crawlmill.stages.core.chain import Chain
from crawlmill.stages.core.observer import Observer
from crawlmill.stages.core.usage import size_bytes

_MAX_BATCHES = 5000
_MAX_CREEP_BYTES = 96 << 20


D = TypeVar("D", bound=Document)


class Result(Struct, Generic[D], array_like=True):
    documents: list[D]
    is_worn: bool
    """The worker should be replaced: native parsers leak and fragment memory."""
    usage: dict[str, Usage]


class WrongType(CrawlmillError):
    def __init__(self, error: ValidationError) -> None:
        super().__init__(f"a stage left a value of the wrong type in a document: {error}")


class Worker:
    """Takes the batch in a spool through a span of stages. Passing a limit ends the process."""

    def __init__(self, chain: Chain, limits: LimitSettings) -> None:
        self._chain = chain
        self._observer = Observer(chain.stages)
        self._cpu_s = limits.cpu_s
        self._encoder = msgpack.Encoder(enc_hook=_plain_number)
        self._batches = 0
        self._settled_bytes = 0
        signal.signal(signal.SIGPROF, signal.SIG_DFL)  # fatal, so it works inside native code too
        keep_free_memory()
        _lower_limit(resource.RLIMIT_CORE, 0)
        if data_bytes := _memory()[1]:
            _lower_limit(resource.RLIMIT_DATA, data_bytes + limits.memory_bytes)

    def __call__(self, request: bytes, spool: Spool) -> bytes:
        start, stop, should_wrap = msgpack.decode(request)
        span, marked = range(start, stop), -1

        def watch(stage: int) -> None:
            nonlocal marked
            if stage != marked:
                spool.mark = marked = stage
            signal.setitimer(signal.ITIMER_PROF, self._cpu_s * self._chain.stages[stage].cpu_factor)

        try:
            documents = self._chain.run(spool.documents(), span, watch, self._observer)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if should_wrap:
            try:
                documents = [Envelope.around(each, size_bytes(each), self._encoder) for each in documents]
            except ValidationError as error:
                raise WrongType(error) from error
        self._batches += 1
        resident_bytes = _memory()[0]
        self._settled_bytes = self._settled_bytes or resident_bytes
        is_worn = self._batches >= _MAX_BATCHES or resident_bytes > self._settled_bytes + _MAX_CREEP_BYTES
        return self._encoder.encode(Result(documents, is_worn, self._observer.take_usage()))


def _plain_number(value: object) -> object:
    """A model's score is often a NumPy scalar."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a stage put a {type(value).__name__} in a document, which cannot be stored")


def _lower_limit(kind: int, wanted: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or wanted < soft:
        resource.setrlimit(kind, (wanted, hard))


def _memory() -> tuple[int, int]:
    """The bytes that are resident, and those that count against the data limit. Zero except on Linux."""
    try:
        pages = Path("/proc/self/statm").read_bytes().split()
    except OSError:
        return 0, 0
    page_bytes = os.sysconf("SC_PAGE_SIZE")
    return int(pages[1]) * page_bytes, int(pages[5]) * page_bytes
