import os
import random
import signal
from contextlib import ExitStack, closing
from functools import partial
from itertools import count

import pytest

import crawlmill
from crawlmill import CrawlmillError, Dataset, Document, Drop, recipe
from crawlmill.agents.pool import Pool
from crawlmill.agents.scribe import Scribe
from crawlmill.agents.scribes import ScribedSink, Scribes
from crawlmill.agents.tally import Tally
from crawlmill.agents.writer import Writer
from crawlmill.document import make_id
from crawlmill.streams.dataset.folder import LocalFolder
from crawlmill.streams.dataset.ledger import Ledger
from crawlmill.streams.dataset.samples import load_samples
from crawlmill.streams.dataset.sink import Sink

from support.command import rows
from support.folders import FailingFolder
from support.prose import prose, write_jsonl

PLAN = recipe.load(settings={"stages": ["dedup"]})


@pytest.fixture(scope="module")
def pool():
    """Wide enough for three scribes. No worker is started."""
    with closing(Pool(PLAN, 16, partial(Scribe, PLAN))) as pool:
        yield pool


def page(name, seed):
    if seed is None:
        return Document(id=make_id(name), drop=Drop("superseded", stage="crawl"))
    return PLAN.stages[1](Document(id=make_id(name), url=str(name), text=prose(seed)))


def write(folder, batches, pool=None, after_batch=lambda scribes: None):
    """A commit for each batch, by scribes if there is a pool."""
    with ExitStack() as stack:
        scribes = pool and stack.enter_context(closing(Scribes(pool)))
        writer = Writer(stack, folder, PLAN, False, partial(ScribedSink, scribes=scribes) if pool else Sink)
        for batch in batches:
            writer.take([page(*each) for each in batch], Tally([]))
            after_batch(scribes)
            if pool:
                writer.sink.commit_soon()
                writer.sink.advance()
            else:
                writer.sink.commit()
        writer.finish()


@pytest.mark.parametrize("seed", range(3))
def test_scribes_write_what_the_sink_alone_would(tmp_path, pool, seed):
    chance = random.Random(seed)
    batches = [
        [(chance.randrange(80), chance.choice([*range(30), None])) for _ in range(chance.randrange(8))]
        for _ in range(25)
    ]
    found = []
    for name, helpers in {"alone": None, "helped": pool}.items():
        write(folder := LocalFolder(tmp_path / name), batches, helpers)
        manifest = Ledger(folder).manifest
        found.append([rows(tmp_path / name, part) for part in ("kept", "dropped")])
        found[-1] += [manifest.counts, manifest.commits, load_samples(folder, manifest)]
    assert found[0] == found[1]
    assert {row["reason"] for row in found[0][1]} >= {"exact_duplicate"}


def test_a_failure_while_several_commits_are_under_way_loses_nothing(tmp_path, pool):
    batches = [[("a", 1), ("b", 1)], [("c", 2), ("d", 1)], [("e", 2), ("a", 1)]]
    for steps in count(step=3):
        out = tmp_path / str(steps)
        try:
            write(FailingFolder(out, steps), batches, pool)
            break
        except OSError:
            write(LocalFolder(out), batches, pool)
        assert [row["url"] for row in rows(out, "kept")] == ["a", "c"]
        assert [row["url"] for row in rows(out, "dropped")] == ["b", "d", "e"]
        assert not list(out.glob("private/**/*.incoming"))
    assert steps > 25


def test_a_scribe_that_is_killed_commits_nothing_of_its_draft(tmp_path, pool):
    def kill(scribes):
        for caller in scribes._callers.values():
            os.kill(caller.child.pid, signal.SIGKILL)

    with pytest.raises(CrawlmillError, match=r"encodes shards died \(Killed\). Run the same command"):
        write(LocalFolder(tmp_path), [[("lost", 1)]], pool, kill)
    write(LocalFolder(tmp_path), [[("copy", 1)]], pool)
    assert [row["url"] for row in rows(tmp_path, "kept")] == ["copy"]


def test_a_value_of_the_wrong_type_is_named_and_earlier_batches_are_kept(tmp_path):
    def careless(document):
        document.title = 5 if document.text == "fault" else None
        return document

    source = write_jsonl(tmp_path / "in.jsonl", [*map(str, range(600)), "fault"])
    with pytest.raises(CrawlmillError, match=r"wrong type in a document: .*title"):
        crawlmill.run(source, tmp_path / "out", stages=[careless])
    assert Dataset(tmp_path / "out").counts.kept == 512
