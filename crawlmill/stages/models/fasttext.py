"""A fastText classifier, for any stage that scores with one."""

import struct
from pathlib import Path
from typing import Any

from crawlmill.errors import CrawlmillError, require
from crawlmill.stages.models.files import find_model

_LABEL_PREFIX = "__label__"
_HEADER = struct.Struct("<8xi52x8xi")  # of its fields, the dimension and the number of labels
_CENTROIDS = 256


class FastTextModel:
    """A supervised model from any place that `find_model` knows. Labels are given without their prefix."""

    def __init__(self, location: str) -> None:
        fasttext = require("fasttext", "fasttext")
        self.path: Path = find_model(location, extra="fasttext")
        try:
            _check_end(self.path)
            self._model = fasttext.load_model(str(self.path))
            self.predict("")  # word vectors load too, and fail only here
        except (ValueError, RuntimeError, MemoryError, struct.error) as error:
            raise CrawlmillError(
                f"{self.path} is not a fastText classifier. Give a supervised model's whole .bin or .ftz."
            ) from error
        self.labels: list[str] = [label.removeprefix(_LABEL_PREFIX) for label in self._model.labels]

    def predict(self, text: str, count: int = 1) -> dict[str, float]:
        return predict(self._model, text, count)


def predict(model: Any, text: str, count: int) -> dict[str, float]:
    """The `count` likeliest labels with their probabilities, best first. A count of -1 gives all."""
    labels, probabilities = model.predict(text.replace("\n", " "), k=count)
    # fastText adds 1e-5 to each probability.
    return {
        label.removeprefix(_LABEL_PREFIX): min(float(probability), 1.0)
        for label, probability in zip(labels, probabilities, strict=True)
    }


def _check_end(path: Path) -> None:
    """Raise ValueError unless the file ends in a whole output matrix, plain or quantised.

    Given a download that was cut short, fastText hangs, crashes or scores with weights that it never read.
    """
    size_bytes = path.stat().st_size
    with path.open("rb") as file:
        dimension, labels = _HEADER.unpack(file.read(_HEADER.size))
        for heading, floats in (
            (struct.pack("<2q", labels, dimension), labels * dimension),
            (struct.pack("<i", dimension), dimension * _CENTROIDS),
            (struct.pack("<4i", 1, 1, 1, 1), _CENTROIDS),
        ):
            if floats > 0 and (place := size_bytes - 4 * floats - 16) > 0:
                file.seek(place)
                if file.read(len(heading)) == heading:
                    return
    raise ValueError("no output matrix")
