"""Bytewax with recovery, which is at least once: `by_event` with stateful_map, and `by_batch` by hand."""

import os

import bytewax.operators as op
import orjson
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow


def result(reading, mean):
    value = orjson.dumps({"sensor": reading["sensor"], "time": reading["time"], "mean": mean})
    return KafkaSinkMessage(reading["sensor"], value)


def average(totals, reading):
    total, count = totals or (0.0, 0)
    total, count = total + reading["value"], count + 1
    return (total, count), result(reading, total / count)


class Averages(op.StatefulBatchLogic):
    def __init__(self, totals):
        self.totals = totals or (0.0, 0)

    def on_batch(self, readings):
        (total, count), results = self.totals, []
        for reading in readings:
            total, count = total + reading["value"], count + 1
            results.append(result(reading, total / count))
        self.totals = total, count
        return results, self.RETAIN

    def snapshot(self):
        return self.totals


def dataflow(averaged):
    flow, brokers = Dataflow("mean"), [os.environ["KAFKA"]]
    messages = op.input("in", flow, KafkaSource(brokers, [os.environ["SOURCE"]], batch_size=5000))
    keyed = op.flat_map_batch(
        "decode", messages, lambda batch: [((one := orjson.loads(got.value))["sensor"], one) for got in batch]
    )
    results = op.flat_map_batch("unkey", averaged(keyed), lambda batch: [message for _, message in batch])
    op.output("out", results, KafkaSink(brokers, os.environ["SINK"]))
    return flow


def by_event():
    return dataflow(lambda keyed: op.stateful_map("mean", keyed, average))


def by_batch():
    return dataflow(lambda keyed: op.stateful_batch("mean", keyed, Averages))
