"""Time every stage on real pages, by processor time in one process, and say what it takes out.

python benchmarks/stage_costs.py DATA [--set transformer.model=FOLDER --set transformer.python=PYTHON]

DATA is as for everything.py. A stage is held against the library that does its work or, if it has none,
against counting the text's words in plain Python. The analysis that the stages share has a row of its own.
A stateful stage's time includes its decider and the writes to RocksDB.
"""

import copy
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import fasttext
import kenlm
import pycld2
from resiliparse.extract.html2text import extract_plain_text
from timing import bare
from timing.clocks import cpu_s
from timing.options import add_choices, parser_for
from timing.pages import loaded_chain, served, some_pages, through
from timing.rows import report, report_untimed
from timing.stand_ins import stand_ins

from crawlmill import CrawlmillError, Document
from crawlmill.document import make_id
from crawlmill.stages.annotate import Annotate
from crawlmill.stages.core import catalog
from crawlmill.stages.core.chain import Chain
from crawlmill.stages.core.ordered import Ordered
from crawlmill.stages.dedup import Dedup
from crawlmill.stages.models.calibrated import Calibrated
from crawlmill.stages.models.tokenizer import load_tokenizer
from crawlmill.stages.rephrase import Rephrase, passages
from crawlmill.stages.text.analysis import analyse
from crawlmill.state.deciders import decider_for
from crawlmill.state.store import Store

VARIANTS = {
    "dedup": [{"bands": 20, "rows": 450}, {"bands": 450, "rows": 20}],
    "dedup_paragraphs": [{"method": "bloom"}],
    "extract": [{"method": "resiliparse"}],
}
AFTER = {"ensemble": ["classifier"]}
BATCH_DOCUMENTS = 256
COUNTING = ("counting words", lambda text: Counter(text.split()))


def libraries(needs):
    """By stage, the name of its library and a call of that on a text."""
    classifier = fasttext.load_model(needs["classifier"]["model"])
    ngrams = kenlm.Model(needs["perplexity"]["model"])
    tokenizer = load_tokenizer(Path(needs["tokens"]["tokenizer"]))
    ask, rephrase = partial(bare.ask, needs["annotate"]["endpoint"], 1), Rephrase()

    def ask_each(text):
        for passage in islice(passages(text, rephrase.passage_chars), rephrase.max_passages):
            ask(passage)

    def detect(text):
        with suppress(pycld2.error):
            pycld2.detect(text)

    return {
        "annotate": ("a request by urllib", lambda text: ask(text[: Annotate().max_chars])),
        "classifier": ("fastText", lambda text: classifier.predict(text.replace("\n", " "))),
        "extract": ("resiliparse", lambda text: extract_plain_text(text, main_content=True)),
        "language": ("CLD2", detect),
        "perplexity": ("KenLM", lambda text: ngrams.score(text.lower())),
        "rephrase": ("a request by urllib for each passage", ask_each),
        "tokens": ("tokenizers", tokenizer.encode),
    }


def prepared(rows, is_analysed=True):
    """Copies, which a stage may change."""
    documents = copy.deepcopy(rows)
    for document in documents if is_analysed else ():
        _ = analyse(document).lines, analyse(document).words
    return documents


def decide_s(stage, documents):
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        decider = decider_for(store, [stage])
        decider.decide([stage(Document(id="0" * 32, text="Loads the kernels."))])
        began_s = time.process_time()
        for start in range(0, len(documents), BATCH_DOCUMENTS):
            decider.decide(documents[start : start + BATCH_DOCUMENTS])
            store.write(store.take_pending())
        return time.process_time() - began_s


def stage_s(stages, rows):
    """The last stage's time, and what it took out. The others only prepare for it."""
    chain, is_text = Chain(stages), not rows[0].is_html
    for number, stage in enumerate(stages):
        if isinstance(stage, Calibrated):
            stage.calibrate([stage(each) for each in through(Chain(stages[:number]), prepared(rows[::2]))])
    through(chain, prepared(rows[:1], is_text))
    documents = chain.run(prepared(rows, is_text), chain.whole[:-1], id)
    spent_s = cpu_s(lambda: chain.run(documents, chain.whole[-1:], id))
    if isinstance(stages[-1], Ordered | Dedup):
        spent_s += decide_s(stages[-1], documents)
    left = sum(len(each.text) for each in documents if not each.drop) / sum(len(row.text) for row in rows)
    return spent_s, f"drops {sum(bool(each.drop) for each in documents)}, leaves {left:.1%} of the characters"


def report_stage(name, spent_s, rows, library):
    against, call = library
    bare_s = cpu_s(lambda: [call(row.text) for row in rows])
    costs_ms = (1000 * each_s / len(rows) for each_s in (spent_s, bare_s))
    report(f"stage {name}, {len(rows):,} pages", *costs_ms, against, "ms")


def documents_of(pages):
    """The pages as `extract` gets them, and as the stages after `language` do."""
    sources, texts = [], []
    reading = loaded_chain("default", {"stages": ["extract", "language"]})
    for number, page in enumerate(pages):
        (document := served(page)).id, document.url = make_id(number), f"https://site{number}.example/"
        if reading.stages[0](document) is document and document.is_html:
            sources.append(
                Document(id=document.id, text=document.text, response=copy.copy(document.response))
            )
            if not reading.run([document], reading.whole[1:], id)[0].drop:
                fields = {name: getattr(document, name) for name in ("id", "text", "url", "language")}
                texts.append(Document(**fields))
    return sources, texts


def loaded(name, needs, variant, given, cache):
    """The stage, after those that it needs. A large model's replies go to `cache`, which must be new."""
    names = [*AFTER.get(name, []), name]
    tables = {each: dict(needs.get(each, {})) for each in names}
    tables[name] |= variant | ({"cache": cache} if "endpoint" in tables[name] else {})
    own = {key: value for key, value in given.items() if key.partition(".")[0] in names}
    return loaded_chain("default", {"stages": names, **tables, **own}).stages[1:]


def main():
    parser = parser_for(__doc__, "data")
    add_choices(parser, catalog.built_in(), "pages", 20, 600)
    parser.add_argument("--set", action="append", default=[], type=lambda pair: pair.split("=", 1))
    args = parser.parse_args()
    sources, texts = documents_of(some_pages(args.data / "pages", max(250, *args.sizes)))
    with (
        tempfile.TemporaryDirectory() as scratch,
        stand_ins(args.data, Path(scratch), [each.text for each in texts]) as needs,
    ):
        library_of = libraries(needs)
        prepared(texts[:1])
        for rows in (texts[:size] for size in args.sizes):
            report_stage("analysis", cpu_s(lambda rows=rows: prepared(rows)), rows, COUNTING)
        for name in args.only:
            for variant in [{}, *VARIANTS.get(name, [])]:
                label = " ".join([name, *(f"{key}={value}" for key, value in variant.items())])
                try:
                    for size in args.sizes:
                        stages = loaded(name, needs, variant, dict(args.set), f"{scratch}/{name}-{size}")
                        rows = (sources if name == "extract" else texts)[:size]
                        spent_s, effect = stage_s(stages, rows)
                        report_stage(label, spent_s, rows, library_of.get(name, COUNTING))
                    print(f"  It {effect}.")
                except CrawlmillError as error:
                    report_untimed(f"stage {label}", str(error).partition(". ")[0])


if __name__ == "__main__":
    main()
