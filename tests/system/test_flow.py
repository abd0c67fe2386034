"""Records from producers to results, without faults."""

import base64
import json
import random
import time

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions, NewTopic

from headrace.client import first_records
from headrace.testing.system import wait_for
from tests.system.support import (
    MEAN,
    START,
    admin,
    by_key,
    jobs,
    notes,
    printed,
    published_means,
    readings,
    running_means,
    write_lines,
)


def test_replay_and_tail_give_what_run_gives(headrace):
    records = readings(0, 6000)
    file = write_lines(headrace.folder / "readings.jsonl", random.Random(0).sample(records, len(records)))
    headrace.settings["shards"] = 3
    headrace.up("sensors")
    assert headrace.cli("replay", "readings", file).returncode == 0
    headrace.drain("sensors")
    tailed = printed(headrace.cli("tail", "sensors", "--from-start", "--no-follow"))
    assert sum(result["type"] == "forecast" for result in tailed) == len(records)
    assert by_key(tailed) == by_key(printed(headrace.cli("run", "sensors", file)))
    wait_for(lambda: "6,000" in headrace.cli("status").stdout, 20)


def test_any_producer_works_and_bad_records_are_rejected_alone(headrace):
    headrace.up(MEAN)
    records, topic = readings(0, 500), headrace.topic("readings")
    bad = [
        b"not json",
        None,
        b'{"sensor": "a", "value": 1}',
        b'{"sensor": "\xff"}',
        b"[" * 5000,
        b" " * 900_000,
    ]
    for turn, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
        producer = Producer({"bootstrap.servers": headrace.kafka, "compression.type": codec})
        for number, record in enumerate(records[turn * 100 : turn * 100 + 100]):
            producer.produce(topic, json.dumps(record | {"extra": [1]}), key=f"any-{number}")
            if turn == 1 and number < len(bad):
                producer.produce(topic, bad[number])
        assert producer.flush(30) == 0
    assert published_means(headrace) == running_means(records)
    rejected = headrace.rejected()
    assert [(one["topic"], one["offset"]) for one in rejected] == [
        (topic, 101 + 2 * n) for n in range(len(bad))
    ]
    assert [one["reason"].split(":")[0] for one in rejected[:3]] == ["malformed", "tombstone", "missing"]
    assert "time" in rejected[2]["reason"]
    assert [one["value"] for one in rejected[:2]] == ["not json", None]
    assert base64.b64decode(rejected[3]["value_base64"]) == bad[3]
    assert rejected[5]["truncated"]


def test_aborted_records_and_markers_are_passed_over_and_lag_reaches_zero(headrace):
    worker, topic = headrace.up(MEAN), headrace.topic("readings")
    producer = Producer({"bootstrap.servers": headrace.kafka, "transactional.id": topic})
    producer.init_transactions()
    for turn, keep in enumerate([True, False, True, False]):
        producer.begin_transaction()
        for record in readings(turn * 50, turn * 50 + 50):
            producer.produce(topic, json.dumps(record))
        producer.flush()
        (producer.commit_transaction if keep else producer.abort_transaction)()
    assert published_means(headrace) == running_means(readings(0, 50) + readings(100, 150))
    wait_for(lambda: {job["lag"] for job in jobs(worker)} == {0}, 30)
    watcher = Consumer(
        {"bootstrap.servers": headrace.kafka, "group.id": f"{headrace.settings['prefix']}.mean"}
    )
    wait_for(lambda: watcher.committed([TopicPartition(topic, 0)])[0].offset == 204, 30)
    watcher.close()


def test_gaps_from_compaction_are_passed_over(headrace):
    topic, client, records = headrace.topic("readings"), admin(headrace), readings(0, 200)
    eager = ConfigEntry("log.cleaner.backoff.ms", "100", incremental_operation=AlterConfigOpType.SET)
    brokers = ConfigResource("broker", "1", incremental_configs=[eager])
    client.incremental_alter_configs([brokers])[brokers].result()
    compacted = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    client.create_topics([NewTopic(topic, 1, config=compacted)])[topic].result()
    producer = Producer({"bootstrap.servers": headrace.kafka})
    for number, record in enumerate(records):
        producer.produce(topic, json.dumps(record), key=str(number // 2))  # Only odd records stay.
    producer.flush()
    time.sleep(0.1)
    producer.produce(topic, b"junk", key="in the next segment")
    producer.flush()
    wait_for(lambda: len(first_records(headrace.config, "readings", 999)[0]) == 101, 60)
    headrace.up(MEAN)
    assert published_means(headrace) == running_means(records[1::2])
    assert [one["offset"] for one in headrace.rejected()] == [200]


def test_a_backlog_on_many_partitions_is_merged_by_time(headrace):
    """It is many fetches long, spread unevenly and without keys. One partition stays empty."""
    records, shuffle = readings(0, 120_000), random.Random(1)
    headrace.create_topic(headrace.topic("readings"), 9)
    places = shuffle.choices(range(8), weights=[20, 10, 5, 2, 1, 1, 1, 0.01], k=len(records))
    next_year = {"sensor": "probe-1", "time": time.time() + 365 * 86_400, "value": 1}
    for partition in range(8):
        own = [record for record, place in zip(records, places, strict=True) if place == partition]
        headrace.send("readings", [*own[:5], *[next_year] * (partition == 2), *own[5:]], partition)
    for _ in range(2):
        headrace.up("sensors", wait=False)
    headrace.drain("sensors")
    assert [one["reason"].split(":")[0] for one in headrace.rejected()] == ["future"]
    expected = printed(headrace.cli("run", "sensors", write_lines(headrace.folder / "sorted.jsonl", records)))
    assert by_key(headrace.results("sensors"), "id") == by_key(expected, "id")


def test_added_partitions_are_read_from_their_start(headrace):
    headrace.settings["start"] = "latest"
    headrace.send("readings", readings(0, 100))
    headrace.up(MEAN)
    headrace.send("readings", readings(100, 200))
    headrace.drain(MEAN)
    client = admin(headrace)
    client.create_partitions([NewPartitions(headrace.topic("readings"), 3)])[
        headrace.topic("readings")
    ].result()
    wait_for(lambda: len(client.list_topics().topics[headrace.topic("readings")].partitions) == 3)
    headrace.send("readings", readings(200, 300), partition=2)
    assert published_means(headrace) == running_means(readings(100, 300))


def test_start_at_a_time_and_emit_from_another(headrace):
    producer = Producer({"bootstrap.servers": headrace.kafka})
    headrace.create_topic(headrace.topic("readings"))
    hour_ago = int(time.time()) - 3600
    for number, record in enumerate(readings(0, 300, sensors=1)):
        producer.produce(headrace.topic("readings"), json.dumps(record), timestamp=(hour_ago + number) * 1000)
    producer.flush()
    headrace.settings |= {"start": str(hour_ago + 100), "emit_from": str(START + 200)}
    headrace.up(MEAN)
    assert published_means(headrace) == {
        "probe-0": running_means(readings(100, 300, sensors=1))["probe-0"][100:]
    }


def test_a_query_gets_one_answer_by_every_way(headrace):
    records, query = readings(0, 2000), {"id": "q1", "sensor": "probe-3", "horizon": 2}
    headrace.send("readings", records)
    # Both wait in Kafka before any worker starts, and the query must still see the readings.
    headrace.produce(
        f"{headrace.settings['prefix']}.sensors.queries", [query, {"id": 7}, {"id": "q3", "sensor": "?"}]
    )
    worker = headrace.up("sensors")
    by_kafka = wait_for(lambda: headrace.results("sensors", "answer"))
    files = [
        write_lines(headrace.folder / name, lines)
        for name, lines in [("r.jsonl", records), ("q.jsonl", [query])]
    ]
    by_run = printed(headrace.cli("run", "sensors", files[0], "--queries", files[1]))[-1:]
    by_command = printed(headrace.cli("ask", "sensors", "id=q1", "sensor=probe-3", "horizon=2"))
    assert by_kafka == by_run == by_command == [worker.ask("sensors", **query)]
    assert len(by_kafka[0]["values"]) == 2
    wait_for(lambda: {error["id"] for error in headrace.results("sensors", "error")} == {"7", "q3"}, 20)


def test_a_pause_in_history_is_no_silence_but_a_quiet_live_stream_is(headrace):
    worker = headrace.up("sensors")
    headrace.send("readings", [{"sensor": "old", "time": START + n / 10, "value": n % 7} for n in range(200)])
    headrace.drain("sensors")
    time.sleep(5)
    assert jobs(worker)[0]["clock"] == START + 19.9
    assert not [fault for fault in headrace.results("sensors", "fault") if fault["kind"] == "silent"]
    now = time.time()
    headrace.send(
        "readings", [{"sensor": "new", "time": now - n / 10, "value": n % 7} for n in range(200, 0, -1)]
    )
    wait_for(
        lambda: ("new", "silent") in [(f["sensor"], f["kind"]) for f in headrace.results("sensors", "fault")]
    )


def test_a_device_whose_clock_is_fast_silences_no_other(headrace):
    worker, now = headrace.up("sensors"), time.time()
    steady = [{"sensor": "steady", "time": now - 20 * n, "value": n % 7} for n in range(50, -1, -1)]
    headrace.send("readings", [*steady, {"sensor": "fast", "time": now + 550, "value": 1}])
    headrace.drain("sensors")
    assert wait_for(lambda: jobs(worker)[0]["clock"]) <= time.time()
    assert len(headrace.results("sensors", "forecast")) == 52


def test_it_says_so_when_nearly_everything_is_rejected(headrace):
    worker = headrace.up(MEAN)
    headrace.send("readings", [{"device": {"id": "a"}, "ts": START + n, "celsius": 3} for n in range(20)])
    assert "device.id, ts, celsius" in notes(worker, "running")
    assert worker.log.read_text().count("Nearly every record") == 1
