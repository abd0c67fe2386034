"""Where going on quietly would be wrong, a job stops, says why, and has a way on."""

import json

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from headrace.testing.system import wait_for
from tests.system.support import (
    MEAN,
    TOUCHY,
    admin,
    expire,
    notes,
    published_means,
    readings,
    running_means,
    store,
    wait_for_checkpoints,
)
from tests.system.touchy import ENORMOUS, POISON


def learn_and_stop(system, records, pipeline=MEAN):
    worker = system.up(pipeline)
    system.send("readings", records)
    system.drain(pipeline)
    assert worker.stop() == 0


def wipe(system):
    client = store(system)
    client.delete(*client.keys(f"{system.settings['prefix']}:*"))


def expire_shards(system):
    expire(system, f"{system.settings['prefix']}.mean.shards", partitions=2)


def succeed(system, *command):
    completed = system.cli(*command)
    assert completed.returncode == 0, completed.stderr
    return completed.stdout


def test_a_clean_stop_needs_neither_old_history_nor_group_offsets(headrace):
    learn_and_stop(headrace, readings(0, 300))
    expire_shards(headrace)
    expire(headrace, headrace.topic("readings"))
    client, group = admin(headrace), f"{headrace.settings['prefix']}.mean"
    client.delete_consumer_groups([group])[group].result()
    learn_and_stop(headrace, readings(300, 600))
    assert published_means(headrace) == running_means(readings(0, 600))


def test_an_empty_redis_is_rebuilt_from_history_or_refilled_from_memory(headrace):
    learn_and_stop(headrace, readings(0, 300))
    wipe(headrace)
    worker = headrace.up(MEAN)
    wait_for_checkpoints(worker)
    expire_shards(headrace)
    wipe(headrace)
    wait_for(lambda: len(store(headrace).keys(f"{headrace.settings['prefix']}:mean:?:rows")) == 2, 30)
    worker.stop()
    learn_and_stop(headrace, readings(300, 600))
    assert published_means(headrace) == running_means(readings(0, 600))


def test_lost_state_and_history_stop_the_shards_until_a_restore(headrace):
    learn_and_stop(headrace, readings(0, 300))
    succeed(headrace, "backup", "saved.zip", f'--set=pipelines=["{MEAN}"]')
    expire_shards(headrace)
    learn_and_stop(headrace, readings(300, 400))
    wipe(headrace)
    headrace.send("readings", readings(400, 600))
    worker = headrace.up(MEAN, wait=False)
    assert "has expired" in notes(worker, "stopped")
    assert worker.request("/api/mean/ask", {"sensor": "probe-1"})[0] == 503
    assert (worker.request("/readyz")[0], worker.request("/healthz")[0]) == (503, 200)
    assert headrace.cli("status").returncode == 1
    assert "Stop the workers" in headrace.cli("restore", "saved.zip").stderr
    worker.stop()
    assert len(headrace.results("mean")) == 400
    succeed(headrace, "restore", "saved.zip")
    headrace.up(MEAN)
    assert published_means(headrace) == running_means(readings(0, 600))


@pytest.mark.parametrize(("flags", "first_known"), [([], 300), (["--empty"], 400)])
def test_reset_forgets_and_repeats_no_result(headrace, flags, first_known):
    learn_and_stop(headrace, readings(0, 300, sensors=1))
    expire_shards(headrace)
    learn_and_stop(headrace, readings(300, 400, sensors=1))
    succeed(headrace, "reset", MEAN, "--yes", *flags)
    learn_and_stop(headrace, readings(400, 500, sensors=1))
    before, after = (
        running_means(readings(*span, sensors=1))["probe-0"] for span in [(0, 400), (first_known, 500)]
    )
    assert published_means(headrace) == {"probe-0": before + after[-100:]}


def test_input_that_expired_unread_stops_the_intake_until_it_is_skipped(headrace):
    learn_and_stop(headrace, readings(0, 100))
    headrace.send("readings", readings(100, 200))
    expire(headrace, headrace.topic("readings"))
    worker = headrace.up(MEAN, wait=False)
    assert "reset mean --keep" in notes(worker, "stopped")
    worker.stop()
    assert "100 input offsets" in succeed(headrace, "reset", MEAN, "--keep")
    learn_and_stop(headrace, readings(200, 300))
    assert published_means(headrace) == running_means(readings(0, 100) + readings(200, 300))


def test_state_from_another_kafka_is_refused_until_it_is_adopted(headrace):
    learn_and_stop(headrace, readings(0, 100, sensors=1))
    client = admin(headrace)
    own = [topic for topic in client.list_topics().topics if topic.startswith(headrace.settings["prefix"])]
    for future in client.delete_topics(own).values():
        future.result()
    wait_for(lambda: not set(own) & set(client.list_topics().topics))
    worker = headrace.up(MEAN, wait=False)
    assert "does not belong" in notes(worker, "stopped")
    worker.stop()
    succeed(headrace, "reset", MEAN, "--keep")
    learn_and_stop(headrace, readings(100, 200, sensors=1))
    assert published_means(headrace) == {
        "probe-0": running_means(readings(0, 200, sensors=1))["probe-0"][100:]
    }


def test_changed_settings_apply_or_are_refused_by_name(headrace):
    learn_and_stop(headrace, readings(0, 100), TOUCHY)
    refused = headrace.up(TOUCHY, "--set=shards=5", wait=False)
    assert refused.process.wait(60) == 1
    assert "shards=5" in refused.log.read_text()
    worker = headrace.up(TOUCHY, "--set=mean.shape=2", wait=False)
    assert "shape (was 1, now 2)" in notes(worker, "stopped")
    worker.stop()
    headrace.up(TOUCHY, "--set=mean.colour=red")
    headrace.send("readings", readings(100, 200))
    assert published_means(headrace) == running_means(readings(0, 200))


def test_newer_formats_are_refused_by_name(headrace):
    learn_and_stop(headrace, readings(0, 100))
    client = store(headrace)
    for shard, field in enumerate(["format", "state_format"]):
        key = f"{headrace.settings['prefix']}:mean:{shard}:rows"
        client.hset(key, "", json.dumps(json.loads(client.hget(key, "")) | {field: 99}))
    worker = headrace.up(MEAN, wait=False)
    wait_for(lambda: notes(worker, "stopped").count("format 99") == 2, 30)


def test_a_record_that_breaks_the_model_is_rejected_alone_and_once(headrace):
    records = readings(0, 3000)
    for number in (700, 701, 2500):
        records[number]["value"] = POISON
    learn_and_stop(headrace, records[:2000], TOUCHY)
    wipe(headrace)  # So that the replay meets them again.
    learn_and_stop(headrace, records[2000:], TOUCHY)
    assert published_means(headrace) == running_means([one for one in records if one["value"] != POISON])
    rejected = sorted(headrace.rejected(), key=lambda one: one["offset"])
    assert [(one["offset"], json.loads(one["value"])["value"]) for one in rejected] == [
        (n, POISON) for n in (700, 701, 2500)
    ]
    assert "ZeroDivisionError" in rejected[0]["reason"]


def test_a_result_too_large_for_kafka_does_not_wedge_its_shard(headrace):
    records = readings(0, 100)
    records[50]["value"] = ENORMOUS
    learn_and_stop(headrace, records, TOUCHY)
    assert len(headrace.results("mean")) == 99
    assert [one["reason"].split(":")[0] for one in headrace.rejected()] == ["oversized"]


def test_a_send_that_the_broker_refuses_loses_and_repeats_nothing(headrace):
    def limit_results(size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        topic = ConfigResource(
            "topic", f"{headrace.settings['prefix']}.mean.results", incremental_configs=[entry]
        )
        client.incremental_alter_configs([topic])[topic].result()

    worker, client = headrace.up(MEAN), admin(headrace)
    limit_results(2000)
    headrace.send("readings", readings(0, 1000))
    assert "MessageSizeTooLarge" in notes(worker, "retrying")
    assert headrace.results("mean") == []
    limit_results(2 << 20)
    assert published_means(headrace) == running_means(readings(0, 1000))
