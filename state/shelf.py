"""The Bloom filters that a store has filled, in few enough files that a key costs a read or two."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crawlmill.stages.text.hashing import Hashes
from crawlmill.state.bloom import Layer
from crawlmill.state.spill import SUFFIX, Label, Spill

_FAN_OUT = 16
"""A file has over so many times the filters of the next. More would mean fewer reads, and more writing."""


class Shelf:
    """Its owner keeps `labels` with which to open it again, and then calls `tidy`."""

    def __init__(self, folder: Path, labels: list[Label]) -> None:
        """It is empty if any of the files is lost or damaged."""
        self._folder = folder
        self._spills = [spill for label in labels if (spill := Spill.checked(folder, label))]
        if len(self._spills) < len(labels):
            self.close()
        self.tidy()

    @property
    def labels(self) -> list[Label]:
        return [spill.label for spill in self._spills]

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        found = np.zeros(len(hashes), bool)
        for spill in self._spills:
            found |= spill.holds(hashes)
        return found

    def add(self, layer: Layer) -> None:
        staying, filters = len(self._spills), 1
        for label in reversed(self.labels):
            if label.rows != len(layer.blocks) or label.filters > _FAN_OUT * filters:
                break
            staying, filters = staying - 1, filters + label.filters
        merging = self._spills[staying:]
        self._spills[staying:] = [Spill.merged(self._folder, merging, layer)]
        for spill in merging:
            spill.close()

    def tidy(self) -> None:
        """Delete the files that have been merged, and any that a crash left."""
        for path in set(self._folder.glob(f"*{SUFFIX}")) - {spill.path for spill in self._spills}:
            path.unlink()

    def close(self) -> None:
        while self._spills:
            self._spills.pop().close()
