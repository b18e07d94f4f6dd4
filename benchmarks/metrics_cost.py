"""Measure what the metrics, histograms and samples add to a run's processor time.

python benchmarks/metrics_cost.py INPUT... [--recipe NAME] [--documents N] [--rounds N]

They cannot be switched off in a run. So one process takes each batch from the stages to the commit twice,
with them and with their hooks taken out, and renders /metrics after every five seconds of work. Reading is
left out of both, which makes the share a little too high.

One batch's time varies by more than they add, so all is done several times, in either order. The interval
comes from drawing among those rounds. The first commits mask most of the samples, so a short run pays more.
"""

import gc
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from itertools import cycle, takewhile
from unittest.mock import patch

import numpy as np
from msgspec import msgpack, structs
from prometheus_client import generate_latest
from timing.options import parser_for
from timing.rows import report

from crawlmill import recipe as recipes
from crawlmill.activity import ACTIVITY, Usage
from crawlmill.agents.tally import Tally
from crawlmill.agents.writer import Writer
from crawlmill.document import Document, make_id
from crawlmill.metrics import REGISTRY
from crawlmill.stages.core.chain import Chain
from crawlmill.stages.core.observer import Observer
from crawlmill.streams.dataset.folder import open_folder
from crawlmill.streams.dataset.samples import mask
from crawlmill.streams.dataset.sink import Sink
from crawlmill.streams.inputs import resolve
from crawlmill.streams.reader import open_input

SCRAPE_S = 5
HOOKS = {
    "crawlmill.state.lsh.deciding": nullcontext,
    "crawlmill.streams.dataset.draft.Draft._update_samples": lambda draft, measures: None,
    "crawlmill.streams.dataset.rows.size_bytes": bool,
    "crawlmill.streams.dataset.notes.Notes.add": lambda notes, document: None,
}


class Run:
    def __init__(self, stack: ExitStack, recipe: recipes.Recipe, is_watched: bool) -> None:
        folder = open_folder(stack.enter_context(tempfile.TemporaryDirectory()))
        self.writer, self.chain = Writer(stack, folder, recipe, False, Sink), Chain(recipe.stages)
        self.observer = Observer(recipe.stages) if is_watched else None
        self.tally, self.scrapes = Tally([]), 0
        self.steps_s: list[float] = []

    def take(self, batch: bytes, commits: bool) -> None:
        with ExitStack() as stack:
            for hook, nothing in {} if self.observer else HOOKS.items():
                stack.enter_context(patch(hook, nothing))
            began_s = time.process_time()
            documents = msgpack.decode(batch, type=list[Document])
            result = msgpack.encode(self.chain.run(documents, self.chain.whole, id, self.observer))
            if self.observer:
                ACTIVITY.use(
                    msgpack.decode(msgpack.encode(self.observer.take_usage()), type=dict[str, Usage])
                )
            self.writer.take(msgpack.decode(result, type=list[Document]), self.tally)
            if commits:
                self.writer.sink.commit()
            if self.observer and sum(self.steps_s) >= SCRAPE_S * self.scrapes:
                self.scrapes += bool(generate_latest(REGISTRY))
            self.steps_s.append(time.process_time() - began_s)


def batches(names: list[str], recipe: recipes.Recipe) -> Iterator[bytes]:
    """The inputs over and over, with new ids."""
    for turn, source in enumerate(cycle(resolve(names, recipe.input))):
        with open_input(source, recipe.input) as reader:
            for batch in reader.batches():
                yield msgpack.encode(
                    [structs.replace(each, id=make_id(each.id, turn)) for each in batch.documents]
                )


def commit_steps(recipe: recipes.Recipe, steps: Iterable[bytes], documents: int) -> list[bool]:
    """From a run that warms everything up: for each batch that is needed, whether a commit follows it."""
    commits, due_s, interval_s = [], 0.5, 0.5
    with ExitStack() as stack:
        run = Run(stack, recipe, is_watched=True)
        for batch in takewhile(lambda _: run.tally.documents < documents, steps):
            commits.append(sum(run.steps_s) >= due_s)
            run.take(batch, commits[-1])
            if commits[-1]:
                interval_s = min(2 * interval_s, recipe.output.commit_interval_s)
                due_s += interval_s
    return [*commits[:-1], True]


def costs_s(rounds: np.ndarray) -> tuple[float, float]:
    """With and without them, from times by round, run and step. A step counts by its middling round."""
    watched_s, bare_s = rounds[:, 0], rounds[:, 1]
    usual_s = np.median(bare_s, axis=0)
    return usual_s @ np.median(watched_s / bare_s, axis=0), usual_s.sum()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--documents", type=int, default=6000)
    parser.add_argument("--rounds", type=int, default=12)
    options = parser.parse_args()
    recipe, rounds = recipes.load(options.recipe), []
    for stage in recipe.stages:
        stage.load()
    mask("")
    gc.set_threshold(50_000)  # as the command and its workers do
    gc.freeze()
    commits = commit_steps(recipe, batches(options.inputs, recipe), options.documents)
    for turn in range(options.rounds):
        with ExitStack() as stack:
            runs = [Run(stack, recipe, is_watched) for is_watched in (True, False)]
            for number, step in enumerate(zip(batches(options.inputs, recipe), commits, strict=False), turn):
                for run in runs[:: 1 if number % 2 else -1]:
                    run.take(*step)
        rounds.append([run.steps_s for run in runs])
    watched_s, bare_s = costs_s(np.array(rounds))
    report(f"metrics, {runs[0].tally.documents:,} documents", watched_s, bare_s, "the same without them")
    redrawn = np.random.default_rng(0).choice(rounds, (1000, len(rounds)))
    low, high = np.quantile([np.divide(*costs_s(each)) - 1 for each in redrawn], [0.025, 0.975])
    print(f"They add {watched_s / bare_s - 1:.1%} (95% interval: {low:.1%} to {high:.1%}).")


if __name__ == "__main__":
    main()
