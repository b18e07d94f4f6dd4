"""Writes each id once, to `kept/` or `dropped/`."""

import time
from collections.abc import Sequence
from itertools import compress

import pyarrow as pa

from crawlmill.document import Document
from crawlmill.recipe import Recipe
from crawlmill.stages.lists.removals import Removals
from crawlmill.state.deciders import Decider
from crawlmill.state.places import Places
from crawlmill.state.store import Store
from crawlmill.streams.dataset.card import write_card
from crawlmill.streams.dataset.compaction import Compactor
from crawlmill.streams.dataset.draft import Draft, is_kept
from crawlmill.streams.dataset.ledger import MAIN_LOG, Ledger
from crawlmill.streams.dataset.moves import move_rows
from crawlmill.streams.dataset.records import Journal
from crawlmill.streams.dataset.replay import mark_applied, missed_journals
from crawlmill.streams.dataset.rows import LocalRows, Rows
from crawlmill.streams.dataset.takedowns import load_takedowns

_FIRST_INTERVAL_S = 0.5
_MAX_PENDING_KEYS = 300_000
"""About 40 MB. With short texts, it is their keys that fill memory."""


def partition_of(owner: bytes, partitions: int) -> int:
    """Which of so many sinks writes the document with this raw id."""
    return int.from_bytes(owner[:4]) % partitions


class Sink:
    """The writer of one of a dataset's logs.

    Until `commit`, what was added exists only in memory, and so do the changes to `store`. After a failure
    in any method, the sink must be thrown away with its store, and a new one goes on from the last commit.
    """

    def __init__(
        self,
        ledger: Ledger,
        recipe: Recipe,
        store: Store,
        deciders: Sequence[Decider] = (),
        partition: int = 0,
        partitions: int = 1,
    ) -> None:
        """Bring `store` up to date with the dataset, and with it the `deciders` that live there."""
        self._ledger, self._recipe, self._store = ledger, recipe, store
        self._partition, self._partitions = partition, partitions
        self._places = Places(store)
        self._compactor = Compactor(ledger, self._log)
        self._moves: dict[str, dict[str, Document]] = {}
        self._removals = Removals()
        load_takedowns(ledger.folder, self._removals)
        # Short at first and then doubling, so that a run that is killed again and again still gets on.
        self._interval_s = min(_FIRST_INTERVAL_S, recipe.output.commit_interval_s)
        # The number is fixed before the replay: if another writer commits meanwhile, this one is overtaken.
        self._begin(ledger.next_number(self._log))
        for journal in missed_journals(ledger, store):
            for decider in deciders:
                decider.replay(journal.fingerprints, journal.retirements)
            self._learn(journal)

    @property
    def is_due(self) -> bool:
        is_full = self.draft.rows.size_bytes >= self._recipe.output.commit_bytes
        return is_full or len(self._store.pending) >= _MAX_PENDING_KEYS or time.monotonic() >= self._due_s

    def unwritten(self, documents: list[Document]) -> list[Document]:
        """The first document with each id that has not been added before, and every retirement."""
        fresh: dict[tuple[str, bool], Document] = {}
        for document, place in zip(documents, self._places.find(each.id for each in documents), strict=True):
            if place is None or document.is_retirement:
                fresh.setdefault((document.id, document.is_retirement), document)
        self._removals.screen(fresh.values())
        return list(fresh.values())

    def add(self, documents: list[Document], are_unwritten: bool = False) -> list[Document]:
        """Take in documents that have been through dedup, and return those that are new.

        For an id that is already there, a retirement overrules a kept row and a kept document overrules a
        drop, since copies may have given way to it. Anything else changes no row. Whatever has been taken
        down is dropped here at the latest. What has just come from `unwritten` need not be looked up again.
        """
        self._removals.screen(documents)
        fresh: dict[str, Document] = {}
        repeats: list[Document] = []
        doubtful = [each.id for each in documents if each.is_retirement or not are_unwritten]
        written = set(compress(doubtful, self._places.find(doubtful)))
        for document in documents:
            if document.id in written or fresh.setdefault(document.id, document) is not document:
                repeats.append(document)
        for shard, owners in self.draft.add(fresh.values()).items():
            self._places.put(owners, shard)
        for document, place in zip(repeats, self._places.find(each.id for each in repeats), strict=True):
            assert place is not None
            if document.is_retirement and (is_kept(place) or document.id in self._moves.get(place, ())):
                self._moves.setdefault(place, {})[document.id] = document
            elif document.drop and document.is_retirement:  # no row moves, but its lines are free again
                self.draft.journal.retirements[bytes.fromhex(document.id)] = document.drop
            elif document.drop is None and not is_kept(place):
                self._moves.setdefault(place, {}).setdefault(document.id, document)
        return list(fresh.values())

    def commit(self) -> None:
        """Make what was added durable and visible, with whatever the caller has put in `draft.record`."""
        record, moves = self.draft.record, self._moves
        if moves:  # they take a commit of their own, which must come before the inputs' positions
            inputs, next_lane, record.inputs, record.next_lane = record.inputs, record.next_lane, {}, None
            self._moves = {}
            self._commit_draft()
            self._learn(move_rows(self._ledger, self._recipe, moves))
            self.draft.record.inputs, self.draft.record.next_lane = inputs, next_lane
        self._commit_draft()
        self._compactor.step()

    def _commit_draft(self) -> None:
        if draft := self._take_draft():
            draft.commit()
            self._store.write(self._store.take_pending())

    def _take_draft(self) -> Draft | None:
        """Begin the next draft. What is then pending in the store belongs to the one that is returned."""
        draft = self.draft
        if draft.is_empty:
            self._due_s = time.monotonic() + self._interval_s
            return None
        mark_applied(self._store, draft.record)
        self._interval_s = min(2 * self._interval_s, self._recipe.output.commit_interval_s)
        self._begin(draft.record.number + 1)
        return draft

    @property
    def _log(self) -> str:
        return f"{self._partition:03}"

    def _begin(self, number: int) -> None:
        self.draft = Draft(self._ledger, self._recipe, self._log, number, self._make_rows)
        self._due_s = time.monotonic() + self._interval_s

    def _make_rows(self, schema: pa.Schema, kept: str, dropped: str) -> Rows:
        return LocalRows(schema, kept, dropped)

    def _learn(self, journal: Journal) -> None:
        for shard, owners in journal.places.items():
            ours = (owner for owner in owners if partition_of(owner, self._partitions) == self._partition)
            self._places.put(ours, shard)
        self._store.write(self._store.take_pending())


def conclude(ledger: Ledger, recipe: Recipe | None) -> None:
    """Leave a dataset fit to open: an exact manifest, a card, and a file in each folder."""
    ledger.refresh()
    if not (ledger.manifest.mix and ledger.manifest.mix.plan):  # that has neither folder
        draft = Draft(ledger, recipe, MAIN_LOG)
        draft.add_blanks()
        draft.commit()
    ledger.save_manifest()
    write_card(ledger.folder, ledger.manifest)
