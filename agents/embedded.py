"""The runner that needs no broker: lanes read, the pool cleans, this process decides, and scribes encode."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial

from crawlmill.agents.feed import Feed, Turn, deal
from crawlmill.agents.opening import start_pool
from crawlmill.agents.relay import Relay
from crawlmill.agents.scribe import Scribe
from crawlmill.agents.scribes import ScribedSink, Scribes
from crawlmill.agents.stopping import stop_requests
from crawlmill.agents.tally import Tally
from crawlmill.agents.writer import Writer
from crawlmill.document import Document
from crawlmill.errors import CrawlmillError, writing_to
from crawlmill.recipe import Recipe
from crawlmill.streams.crawler.archive import is_crawl_archive
from crawlmill.streams.dataset.folder import Folder
from crawlmill.streams.source import Input

_MAX_TURNS, _MAX_DOCUMENTS = 16, 1000


def run(
    inputs: Sequence[Input],
    folder: Folder,
    recipe: Recipe,
    workers: int | None,
    from_now_on: bool,
    metrics: str | None,
    show: Callable[[Tally], object],
) -> Tally:
    """Add `inputs` to the dataset in `folder`. However this ends, the same call goes on from there."""
    tally = Tally(inputs)
    with writing_to(folder.location), ExitStack() as stack:
        pool = start_pool(stack, folder, recipe, inputs, workers, metrics, scribe=partial(Scribe, recipe))
        scribes = stack.enter_context(closing(Scribes(pool)))
        stop = stack.enter_context(stop_requests())
        writer = Writer(stack, folder, recipe, from_now_on, partial(ScribedSink, scribes=scribes), stop)
        manifest, sink = writer.ledger.manifest, writer.sink
        # In a crawl's own archive, order tells which version of a page is the last.
        width = 1 if all(is_crawl_archive(each.name) for each in inputs) else recipe.input.files_at_once
        lanes = deal(tally.pass_over(inputs, manifest.inputs), width, manifest.inputs)
        relay = Relay[Turn](pool, writer.ordered)
        feed = stack.enter_context(closing(Feed(pool, relay.first, lanes, manifest.next_lane)))
        intake = _Intake(relay, writer, tally)
        for turn in _until_failure(feed.turns(), intake.save):
            if turn is not None:
                relay.put(turn.documents, turn)
            intake.gather(should_empty=(is_due := sink.is_due), is_idle=turn is None)
            if stop:
                break
            if is_due:
                sink.commit_soon()
            if sink.advance() or is_due:
                writer.follow_commit()
            show(tally)
        intake.gather(should_empty=True)
        writer.finish()
    return tally


class _Intake:
    """Hands batches to the writer several at a time: most of what a small one costs is to warm the caches."""

    def __init__(self, relay: Relay[Turn], writer: Writer[ScribedSink], tally: Tally) -> None:
        self._relay, self._writer, self._tally = relay, writer, tally
        self._documents: list[Document] = []
        self._turns: list[Turn] = []

    def gather(self, should_empty: bool, is_idle: bool = False) -> None:
        """With `should_empty`, every batch that was put in the relay is in the sink when this returns."""
        for documents, turn in self._relay.take(should_empty):
            self._documents += documents
            self._turns.append(turn)
            if len(self._turns) >= _MAX_TURNS or len(self._documents) >= _MAX_DOCUMENTS:
                self._hand_over()
        if self._turns and (should_empty or is_idle):
            self._hand_over()

    def save(self) -> None:
        self.gather(should_empty=True)
        self._writer.save()

    def _hand_over(self) -> None:
        self._writer.take(self._documents, self._tally)
        record = self._writer.sink.draft.record
        for lane, step, _ in self._turns:
            record.inputs.update(step.inputs)
            if step.has_batch:
                record.next_lane = lane + 1
            self._tally.advance(step.inputs.values())
            self._tally.skipped_inputs += len(step.skipped)
        self._documents, self._turns = [], []


def _until_failure(turns: Iterator[Turn | None], save: Callable[[], None]) -> Iterator[Turn | None]:
    """A failure to read or clean one batch does not cost those before it."""
    try:
        yield from turns
    except CrawlmillError:
        save()
        raise
