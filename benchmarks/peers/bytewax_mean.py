"""Bytewax with recovery, which is at least once.

`by_event` uses its own connectors and stateful_map. `by_batch` replaces all three with loops written by hand.
"""

import os

import bytewax.operators as op
import orjson
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.inputs import FixedPartitionedSource, StatefulSourcePartition
from bytewax.outputs import DynamicSink, StatelessSinkPartition
from confluent_kafka import Consumer, Producer, TopicPartition

KAFKA, SOURCE, SINK = (os.environ[name] for name in ("KAFKA", "SOURCE", "SINK"))
PARTITIONS = 8


def average(totals, reading):
    total, count = totals or (0.0, 0)
    total, count = total + reading["value"], count + 1
    value = orjson.dumps({"sensor": reading["sensor"], "time": reading["time"], "mean": total / count})
    return (total, count), KafkaSinkMessage(reading["sensor"], value)


def by_event():
    flow = Dataflow("mean")
    messages = op.input("in", flow, KafkaSource([KAFKA], [SOURCE], batch_size=5000))
    keyed = op.map("decode", messages, lambda got: ((reading := orjson.loads(got.value))["sensor"], reading))
    results = op.stateful_map("mean", keyed, average)
    op.output("out", op.key_rm("unkey", results), KafkaSink([KAFKA], SINK))
    return flow


class Fetches(StatefulSourcePartition):
    """Each item is a whole fetch, keyed by its partition."""

    def __init__(self, number, offset):
        self.number, self.offset = number, offset
        self.consumer = Consumer(
            {"bootstrap.servers": KAFKA, "group.id": "unused", "enable.auto.commit": False}
        )
        self.consumer.assign([TopicPartition(SOURCE, int(number), offset)])

    def next_batch(self):
        if not (messages := self.consumer.consume(10_000, 0.001)):
            return []
        self.offset = messages[-1].offset() + 1
        return [(self.number, [message.value() for message in messages])]

    def snapshot(self):
        return self.offset


class Source(FixedPartitionedSource):
    def list_parts(self):
        return [str(number) for number in range(PARTITIONS)]

    def build_part(self, step_id, for_part, resume_state):
        return Fetches(for_part, resume_state or 0)


def average_all(totals, values):
    totals, results = dict(totals or {}), []
    for reading in map(orjson.loads, values):
        sensor = reading["sensor"]
        total, count = totals.get(sensor, (0.0, 0))
        total, count = totals[sensor] = total + reading["value"], count + 1
        results.append(
            (sensor, orjson.dumps({"sensor": sensor, "time": reading["time"], "mean": total / count}))
        )
    return totals, results


class Writes(StatelessSinkPartition):
    def __init__(self):
        self.producer = Producer({"bootstrap.servers": KAFKA})

    def write_batch(self, items):
        for _, results in items:
            for key, value in results:
                self.producer.produce(SINK, value, key)
        self.producer.flush()


class Sink(DynamicSink):
    def build(self, step_id, worker_index, worker_count):
        return Writes()


def by_batch():
    flow = Dataflow("mean")
    op.output("out", op.stateful_map("mean", op.input("in", flow, Source()), average_all), Sink())
    return flow
