"""The ordered end of a run or a crawl without a broker, from deduplication to the commit."""

from collections.abc import Callable, Sequence, Sized
from contextlib import ExitStack, closing
from functools import partial
from typing import Generic, TypeVar

from crawlmill.agents.memory import Sweeper
from crawlmill.agents.opening import open_ledger
from crawlmill.agents.tally import Tally
from crawlmill.document import Document
from crawlmill.recipe import Recipe
from crawlmill.stages.core.ordered import Ordered
from crawlmill.state.deciders import Decider, decider_for
from crawlmill.state.sieve import SievedStore
from crawlmill.state.store import Store
from crawlmill.streams.dataset.claim import claim
from crawlmill.streams.dataset.folder import Folder
from crawlmill.streams.dataset.ledger import Ledger
from crawlmill.streams.dataset.replay import open_store, state_path
from crawlmill.streams.dataset.sink import Sink, conclude

S = TypeVar("S", bound=Sink)


class Writer(Generic[S]):
    def __init__(
        self,
        stack: ExitStack,
        folder: Folder,
        recipe: Recipe,
        from_now_on: bool,
        make_sink: Callable[[Ledger, Recipe, Store, Sequence[Decider]], S],
        stop: Sized = (),
    ) -> None:
        """Lock the dataset until `stack` is closed, and finish what a crash left undone."""
        stack.enter_context(folder.lock())
        self._recipe, self._stop = recipe, stop
        self._sweeper = Sweeper()
        self.ledger, self._mixer = open_ledger(folder, recipe, from_now_on, stop)
        claim(folder, None)
        path = state_path(self.ledger, recipe.output) / "embedded"
        kind = partial(SievedStore, max_filter_bytes=recipe.output.state_filter_bytes)
        store = stack.enter_context(closing(open_store(self.ledger, path, kind)))
        self._deduplicator = decider_for(store, recipe.stages)
        self.ordered = [decider_for(store, [stage]) for stage in recipe.stages if isinstance(stage, Ordered)]
        """For a `Relay`."""
        self.sink = make_sink(self.ledger, recipe, store, [*self.ordered, self._deduplicator])

    def take(self, documents: list[Document], tally: Tally) -> None:
        unwritten = self.sink.unwritten(documents)
        fresh = self.sink.add(self._deduplicator.decide(unwritten), are_unwritten=True)
        tally.documents += len(fresh)
        tally.repeats += len(documents) - len(unwritten)
        tally.kept += sum(document.drop is None for document in fresh)

    def commit(self) -> None:
        self.sink.commit()
        self.follow_commit()

    def follow_commit(self) -> None:
        self._mixer.advance()
        self._sweeper.step()

    def save(self) -> None:
        self.sink.commit()
        self.ledger.save_manifest()

    def finish(self) -> None:
        self.sink.commit()
        try:
            if not self._stop:
                self._mixer.finish()
        finally:
            conclude(self.ledger, self._recipe)
