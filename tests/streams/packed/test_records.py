"""Kafka's record format, with aiokafka's own reader and builder as the oracles."""

import contextlib

import numpy as np
import pytest
from aiokafka import TopicPartition
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.errors import HeadraceError
from headrace.kafka.batches import BATCH_BYTES, StoredBatch, split
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import Fetched
from headrace.packed.records import Records

seeded = settings(max_examples=150, deadline=None, derandomize=True)
long = st.sampled_from([56, 63, 64, 8185, 8191, 8192, 200_000]).map(lambda size: b"x" * size)
strings = st.none() | st.binary(max_size=9) | long
PARTITION = TopicPartition("topic", 0)


def built(records, codec=0, base=0):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for step, (time, key, value) in enumerate(records):
        builder.append(2 * step, time, key, value, [("header", key)] * (time % 3))
    return base.to_bytes(8) + bytes(builder.build())[8:]


@seeded
@given(st.lists(st.lists(st.tuples(strings, strings), max_size=70), max_size=3), st.booleans())
def test_written_records_read_back(additions, transactional):
    outbox, found = Outbox(transactional), []
    for records in additions:
        outbox.add(PARTITION, [value for _, value in records], [key for key, _ in records])
    for ours in outbox.batches[PARTITION]:
        ours._set_producer_state(7, 1, len(found))
        batch = DefaultRecordBatch(data := ours._build())
        assert batch.validate_crc() and len(data) < BATCH_BYTES + 100
        assert (batch.is_transactional, batch.producer_id, batch.base_sequence) == (
            transactional,
            7,
            len(found),
        )
        records = list(batch)
        assert [record.offset for record in records] == list(range(ours.record_count()))
        found += [(record.key, record.value) for record in records]
    assert found == [record for records in additions for record in records]


def test_a_record_larger_than_a_batch_goes_alone():
    outbox = Outbox(False)
    outbox.add(PARTITION, [b"a", bytes(2 * BATCH_BYTES), b"b"])
    assert [batch.record_count() for batch in outbox.batches[PARTITION]] == [1, 1, 1]


records = st.lists(st.tuples(st.integers(0, 2 * 10**12), strings, strings), min_size=1, max_size=5)


@seeded
@given(st.lists(st.tuples(records, st.integers(0, 4)), max_size=3), st.integers(0, 9), st.integers(0, 68))
def test_columns_hold_what_the_records_do(batches, start, cut):
    data = b"".join(built(records, codec, 100 * n) for n, (records, codec) in enumerate(batches))
    fetched = Fetched(list(split(data + built([(0, b"cut", b"short")])[:cut])), start, 0, 0)
    expected = [
        (100 * n + 2 * step, time, value)
        for n, (records, _) in enumerate(batches)
        for step, (time, _, value) in enumerate(records)
        if 100 * n + 2 * step >= start
    ]
    columns = Records.of({3: fetched})
    assert set(columns.partitions) <= {3}
    assert list(zip(columns.offsets, columns.timestamps, columns.values.tolist(), strict=True)) == expected
    assert [(record.offset, record.timestamp, record.value) for record in fetched.records] == expected


def test_a_time_set_by_the_broker_wins():
    [(header, data)] = split(built([(3, None, b"a"), (6, None, b"b")]))
    stamped = StoredBatch(header._replace(attributes=8, last_time=99), data)
    assert Records.of({0: Fetched([stamped], 0, 0, 0)}).timestamps.tolist() == [99, 99]


def test_damage_is_noticed():
    data = built([(0, b"key", b"value")])
    with pytest.raises(CorruptRecordException):
        list(split(data.replace(b"value", b"valve")))
    with pytest.raises(HeadraceError, match=r"before Kafka 0\.11"):
        list(split(data[:16] + b"\1" + data[17:]))


def test_a_malformed_record_never_reaches_outside_its_batch():
    [(header, data)] = split(built([(0, b"key", b"value")] * 3))
    random, read = np.random.default_rng(0), 0
    for _ in range(3000):
        changed = np.array(data)
        changed[random.integers(61, len(data), 3)] = random.integers(0, 256, 3)
        with contextlib.suppress(ValueError):
            values = Records.of({0: Fetched([StoredBatch(header, changed.data)], 0, 0, 0)}).values
            assert ((values.starts >= 0) & (values.starts + values.sizes <= len(values.data))).all()
            read += 1
    assert 0 < read < 3000
