import gc
import weakref

import pytest
from aiokafka.consumer.fetcher import PartitionRecords

from crawlmill.agents import memory


@pytest.mark.parametrize(("is_old", "steps"), [(False, 1), (True, memory._SWEEPS_A_FULL_ONE)])
def test_a_fetch_that_was_discarded_unread_is_freed(monkeypatch, request, is_old, steps):
    monkeypatch.setattr(memory, "_SWEEP_S", 0)
    request.addfinalizer(gc.enable)
    gc.disable()
    fetch, sweeper = PartitionRecords(None, None, None, 0, None, None, False, 0), memory.Sweeper()
    if is_old:
        gc.collect()
    left = weakref.ref(fetch)
    del fetch
    assert left() is not None
    for _ in range(steps):
        sweeper.step()
    assert left() is None
