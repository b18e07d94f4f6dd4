import random
from math import exp, log

import fasttext
import pytest

from crawlmill import CrawlmillError
from crawlmill.api.train import train_classifier, train_lm
from crawlmill.training.classifier import _add_bias, _fair_shift, _fit, _try, train

from support.command import crawlmill
from support.models import about, stages, through
from support.prose import write_jsonl
from support.warcs import response, write_warc


def texts(topic, seeds):
    return [about(topic, seed) for seed in seeds]


def test_a_hundred_examples_make_a_filter_whose_scores_are_fasttexts_own(tmp_path):
    pages = [
        f"<html><body><nav>Menu</nav><p>{text}</p></body></html>".encode()
        for text in texts("dough", range(100))
    ]
    target, model = tmp_path / "target.warc.gz", tmp_path / "new" / "model.bin"
    write_warc(target, [response(f"https://site.example/{n}", page) for n, page in enumerate(pages)])
    raw = write_jsonl(tmp_path / "raw.jsonl", texts("tides", range(200)))
    report = crawlmill(
        "train", "classifier", "--target", target, "--raw", raw, "--out", model, "--workers=1"
    ).stdout.splitlines()
    assert report[0].startswith("Held out 20 target, 40 raw: ")
    assert (report[1].split(), len(report)) == (["threshold", "precision", "recall", "raw", "kept"], 11)
    assert list(model.parent.iterdir()) == [model]

    wanted = texts("dough", range(1000, 1100))
    unseen = wanted + texts("tides", range(1000, 1100))
    judged = through(stages(["classifier"], classifier={"model": model}), *unseen)
    assert sum((page.drop is None) == (number < 100) for number, page in enumerate(judged)) >= 170
    library = fasttext.load_model(str(model))
    assert not any("<" in word for word in library.words if word != "</s>")
    for text, page in zip(unseen, judged, strict=True):
        own = dict(zip(*library.predict(text, k=-1), strict=True))["__label__target"]
        assert page.scores["classifier_score"] == min(1, own)


def test_training_repeats_and_no_text_can_add_a_label(tmp_path):
    kinds = {
        "target": texts("dough", range(10)),
        "raw": [f"__label__x ____label__label__y {n}" for n in range(10)],
    }
    for name in "ab":
        train(kinds, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert sorted(fasttext.load_model(str(tmp_path / "a")).labels) == ["__label__raw", "__label__target"]


def test_topics_in_a_script_without_spaces(tmp_path):
    chance, words = (
        random.Random(0),
        {"tea": "茶叶 绿茶 泡水", "sea": "潮汐 海洋 月亮", "bike": "车轮 链条 刹车"},
    )
    topics = {
        name: write_jsonl(
            tmp_path / f"{name}.jsonl",
            ["".join(chance.choices(f"{own} 我们 可以 因为 这个".split(), k=25)) for _ in range(20)],
        )
        for name, own in words.items()
    }
    report = train_classifier(tmp_path / "m", topics=topics, workers=1)
    assert [(cut.label, cut.precision, cut.recall) for cut in report.cuts] == [(name, 1, 1) for name in words]


def test_bad_requests_leave_an_old_model_alone(tmp_path):
    out, many = tmp_path / "model", write_jsonl(tmp_path / "many.jsonl", texts("dough", range(20)))
    same = write_jsonl(tmp_path / "same.jsonl", ["one text", "one  text"] * 10)
    graded = write_jsonl(tmp_path / "graded.jsonl", [{"text": f"text {n}", "grade": 1} for n in range(30)])
    out.write_text("old")
    for arguments, message in [
        ({"target": many}, "give --target and --raw"),
        ({"target": same, "raw": many}, "target has 1 distinct documents"),
        ({"target": many, "raw": many}, "raw has 0 distinct documents"),
        ({"topics": {"a b": many, "c": many}}, "each named with letters"),
        ({"grades": many}, "no row has"),
        ({"grades": graded}, "there are 30 of grade 1"),
    ]:
        with pytest.raises(CrawlmillError, match=message):
            train_classifier(out, workers=1, **arguments)
    with pytest.raises(CrawlmillError, match="is an input, and would be overwritten"):
        train_lm(many, many)
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("old", 4)


def test_a_model_that_leans_to_one_kind_is_moved_half_way_back(tmp_path):
    def chances(log_odds):
        return {"target": 1 / (1 + exp(-log_odds)), "raw": 1 / (1 + exp(log_odds))}

    assert _fair_shift([("target", chances(-1)), *[("raw", chances(-3))] * 9]) == pytest.approx(1)
    model = _fit({"target": texts("dough", range(10)), "raw": texts("tides", range(10))}, tmp_path / "lines")
    [(_, before)] = _try(model, [("raw", "the")])
    _add_bias(model, 1)
    [(_, after)] = _try(model, [("raw", "the")])
    assert after == pytest.approx(chances(log(before["target"] / before["raw"]) + 1), abs=1e-3)
