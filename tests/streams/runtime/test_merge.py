import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.runtime import merge
from headrace.runtime.merge import Lane
from headrace.runtime.traced import Traced
from headrace_models.batches import Readings

messages = st.lists(st.integers(0, 30), max_size=3)  # The times of its events; none if it is rejected.


def traced(partition, log, start, stop):
    rows = [(offset, time) for offset in range(start, stop) for time in log[offset]]
    origins = np.array([(partition, offset) for offset, _ in rows], np.int64).reshape(-1, 2)
    return Traced.of(
        Readings.of(sensor="s", time=[time for _, time in rows], value=0), origins, origins[:, 0]
    )


def rounds(logs, size):
    """What an intake would pass on in each round, and the lanes after it."""
    lanes = [Lane(0) for _ in logs]
    while any(lane.more or lane.held for lane in lanes):
        for partition, (lane, log) in enumerate(zip(lanes, logs, strict=True)):
            lane.more = True
            if lane.hungry:
                stop = min(len(log), lane.fetched + size)
                lane.add(traced(partition, log, lane.fetched, stop))
                lane.fetched, lane.more = stop, stop < len(log)
        taken = merge.take(lanes, merge.horizon(lanes))
        yield (
            list(zip(*taken.origins.T.tolist(), taken.time.tolist(), strict=True)) if taken else [],
            lanes,
        )


@settings(max_examples=200, deadline=None, derandomize=True)
@given(logs=st.lists(st.lists(messages, max_size=15), min_size=1, max_size=4), size=st.integers(1, 6))
def test_positions_cover_exactly_what_was_passed_on(logs, size):
    passed = []
    for taken, lanes in rounds(logs, size):
        passed += taken
        for partition, (lane, log) in enumerate(zip(lanes, logs, strict=True)):
            before = [(partition, offset, time) for offset in range(lane.position) for time in log[offset]]
            assert [event for event in passed if event[0] == partition] == before
            assert len(lane.held or ()) <= 5 * size
    assert len(passed) == sum(len(message) for log in logs for message in log)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    times=st.lists(st.lists(st.integers(0, 50), max_size=25), min_size=1, max_size=4), size=st.integers(1, 6)
)
def test_sorted_partitions_come_out_sorted(times, size):
    logs = [[[time] for time in sorted(own)] for own in times]
    passed = [time for taken, _ in rounds(logs, size) for _, _, time in taken]
    assert passed == sorted(time for own in times for time in own)
