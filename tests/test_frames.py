import resource

from crawlmill.frames import with_room


def faults_at(depth):
    """Of a thousand calls. A chunk that is mapped for each costs a fault each time."""
    if depth:
        return faults_at(depth - 1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(1000):
        (lambda: None)()
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


def test_no_depth_of_calls_maps_memory_for_each():
    assert with_room(lambda: max(map(faults_at, range(400)))) < 500
