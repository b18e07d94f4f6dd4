"""The deciding half of deduplication: LSH buckets of the documents that were kept."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import msgpack

from crawlmill.document import Document, Drop
from crawlmill.stages.core.stage import Stage
from crawlmill.stages.core.usage import deciding
from crawlmill.stages.dedup import Dedup, Fingerprint, agreement, read_fingerprint
from crawlmill.state.store import Changes, Store
from crawlmill.trace import Reading, Trace

_ID_BYTES = _DIGEST_BYTES = 16
_MAX_BUCKET_IDS = 32  # pages from one template may share a band by the million
_AT_ONCE = 512
_VERDICT = b"d"

Records = dict[str, bytes]
"""By stage: the digest and signature of a kept document, by which a candidate is verified."""

_encode = msgpack.Encoder().encode
_read_verdict = msgpack.Decoder(Records | Drop).decode


class Deduplicator:
    """Decides for every `dedup` stage of a recipe at once: a document joins all their indexes or none.

    Each id has a verdict: its records while it is kept, or else its drop. A bucket lists the ids that share
    it, oldest first, and loses only those that were retired.
    """

    def __init__(self, store: Store, stages: Sequence[Stage]) -> None:
        self._store = store
        self._thresholds = {stage.name: stage.threshold for stage in stages if isinstance(stage, Dedup)}
        self._fetched: Changes = {}
        """What the store had under the keys of the documents in hand. What is pending is newer."""

    def decide(self, documents: list[Document]) -> list[Document]:
        """Set `drop` on each copy of an earlier document. A document met again gets the same verdict."""
        with deciding(documents):
            due = [each for each in documents if (each.is_retirement if each.drop else each.fingerprints)]
            owners = [bytes.fromhex(document.id) for document in due]
            decoded = self._fetch(owners, [document.fingerprints for document in due])
            for document, owner, fingerprints in zip(due, owners, decoded, strict=True):
                if document.drop:
                    self._store.pending[_VERDICT + owner] = _encode(document.drop)
                else:
                    document.drop = self._verdict(owner, fingerprints, document.trace)
        return documents

    def replay(self, known: Mapping[bytes, dict[str, bytes]], retirements: Mapping[bytes, Drop]) -> None:
        """Take in what a dataset already holds: fingerprints and retirements, by raw id."""
        owners = list(known)
        for start in range(0, len(owners), _AT_ONCE):
            some = owners[start : start + _AT_ONCE]
            decoded = self._fetch(some, [known[owner] for owner in some])
            for owner, fingerprints in zip(some, decoded, strict=True):
                if fingerprints:
                    self._verdict(owner, fingerprints, is_kept=True)
        self._store.pending.update({_VERDICT + owner: _encode(drop) for owner, drop in retirements.items()})

    def _fetch(
        self, owners: list[bytes], encoded: Iterable[dict[str, bytes]]
    ) -> list[dict[str, Fingerprint]]:
        """Decode fingerprints, and look up verdicts and buckets. Of a known text, only its twins count."""
        names, find = self._thresholds, self._store.find
        decoded = [{name: read_fingerprint(each[name]) for name in names if name in each} for each in encoded]
        buckets = [found.buckets for fingerprints in decoded for found in fingerprints.values()]
        exact = find([_VERDICT + owner for owner in owners] + [keys[0] for keys in buckets])
        twins = [_VERDICT + twin for keys in buckets if keys[0] in exact for twin in _ids(exact[keys[0]])]
        bands = [key for keys in buckets if keys[0] not in exact for key in keys[1:]]
        self._fetched = exact | find(twins + bands)
        return decoded

    def _verdict(
        self,
        owner: bytes,
        fingerprints: dict[str, Fingerprint],
        trace: Trace | None = None,
        is_kept: bool = False,
    ) -> Drop | None:
        key, pending, fetched = _VERDICT + owner, self._store.pending, self._fetched
        if earlier := self._known(key):
            return verdict if isinstance(verdict := _read_verdict(earlier), Drop) else None
        changes: Changes = {}
        records: Records = {}
        for name, found in fingerprints.items():
            records[name] = found.digest + found.signature
            if pending.keys().isdisjoint(found.buckets) and fetched.keys().isdisjoint(found.buckets):
                changes |= dict.fromkeys(found.buckets, owner)
                continue
            rivals = self._rivals(name, found, may_stop=not is_kept)
            if not is_kept and (drop := self._match(name, found, rivals, trace)):
                pending[key] = _encode(drop)
                return drop
            for bucket in found.buckets:
                living = [each for each in self._members(bucket) if each in rivals]
                if len(living) < _MAX_BUCKET_IDS:
                    changes[bucket] = b"".join(living) + owner
        pending |= changes
        pending[key] = _encode(records)
        return None

    def _rivals(self, name: str, found: Fingerprint, may_stop: bool) -> dict[bytes, bytes]:
        """The records of the kept documents in its buckets, oldest first. It may stop at the same text."""
        twins = self._records(name, self._members(found.buckets[0]))
        if may_stop and any(record.startswith(found.digest) for record in twins.values()):
            return twins
        if found.buckets[0] in self._fetched:  # so `_fetch` left its bands out
            self._fetched |= self._store.find(found.buckets)
        return twins | self._records(name, [each for key in found.buckets[1:] for each in self._members(key)])

    def _members(self, bucket: bytes) -> list[bytes]:
        return _ids(self._known(bucket))

    def _known(self, key: bytes) -> bytes:
        return self._store.pending.get(key) or self._fetched.get(key, b"")

    def _records(self, name: str, owners: list[bytes]) -> dict[bytes, bytes]:
        """Of those that are still kept."""
        keys, records = {owner: _VERDICT + owner for owner in owners}, {}
        if missing := [key for key in keys.values() if not self._known(key)]:
            self._fetched |= self._store.find(missing)
        for owner, key in keys.items():
            if (
                (stored := self._known(key))
                and isinstance(verdict := _read_verdict(stored), dict)
                and name in verdict
            ):
                records[owner] = verdict[name]
        return records

    def _match(
        self, name: str, found: Fingerprint, rivals: dict[bytes, bytes], trace: Trace | None
    ) -> Drop | None:
        """The drop that names the closest kept document, if one is close enough."""
        best, closest, threshold = 0.0, None, self._thresholds[name]
        for owner, record in rivals.items():
            if record[:_DIGEST_BYTES] == found.digest:
                return Drop("exact_duplicate", 1.0, threshold, duplicate_of=owner.hex(), stage=name)
            if (similarity := agreement(found.signature, record[_DIGEST_BYTES:])) > best:
                best, closest = similarity, owner
        if closest is None or best < threshold:
            if closest and trace and trace.weight:
                trace.readings.append(Reading(name, "near_duplicate", best, threshold))
            return None
        return Drop("near_duplicate", best, threshold, duplicate_of=closest.hex(), stage=name)


def _ids(bucket: bytes) -> list[bytes]:
    return [bucket[start : start + _ID_BYTES] for start in range(0, len(bucket), _ID_BYTES)]
