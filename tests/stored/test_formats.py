"""What users have stored opens whole. Never remake these files or bytes: add a version, and a migration."""

import gzip

import msgspec
import pytest

from headrace.maintenance import SavedShard
from headrace.pipelines import BUILT_IN
from headrace.routing import shard_of
from headrace.runtime import blocks
from headrace.runtime.progress import IntakeProgress, ShardProgress
from tests.models.test_contract import COUNT, Subject
from tests.stored.record import FOLDER, current_file, shard_model


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_format_has_a_stored_checkpoint(name):
    assert current_file(name).exists()


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.gz")), ids=lambda file: file.name)
def test_a_stored_checkpoint_opens_whole_and_learns_on(file):
    saved = msgspec.msgpack.decode(gzip.decompress(file.read_bytes()), type=SavedShard)
    subject = Subject(saved.pipeline, 0)
    new_answers = subject.answers()
    subject.model = shard_model(subject)
    subject.model.restore(saved.rows)
    assert subject.model.rows(everything=True) == saved.rows
    assert subject.answers() != new_answers
    subject.learn(saved.stamp.events, COUNT)
    assert subject.model.rows(everything=True) != saved.rows


def test_progress_of_format_1():
    shared = b'"format":1,"offsets":[["t",0,7]],"read":5,"written":4,"rejected":1,"clock":9.5'
    for kind, own in [
        (IntakeProgress, b'"sent":[2,3],"delay":0.5'),
        (ShardProgress, b'"life":8,"origin":2,"forgiven":3'),
    ]:
        stored = b"{%b,%b}" % (shared, own)
        assert msgspec.json.encode(msgspec.json.decode(stored, type=kind)) == stored


def test_blocks_of_format_1():
    one = bytes.fromhex("000000000000f03f")
    origins = bytes.fromhex("02000000000000000700000000000000")
    columns = {"time": one, "clock": one, "sensor": ["a"], "value": one}
    events = {"v1": "events", "first": 3, "count": 1, "stream": "readings", "topic": "t", "produced": 0.0}
    block = blocks.decode(msgspec.msgpack.encode(events | {"origins": origins, "columns": columns}))
    assert (block.batch().sensor[0], block.batch().value[0], block.origin(0)) == ("a", 1.0, (("t", 2), 7))
    assert blocks.decode(msgspec.msgpack.encode({"v1": "tick", "first": 3, "clock": 2.0})) == blocks.Tick(
        3, 2.0
    )
    assert blocks.decode(
        msgspec.msgpack.encode({"v1": "query", "first": 3, "query": b"{}", "key": "a"})
    ) == blocks.Question(3, b"{}", "a")


def test_keys_stay_in_their_shards():
    assert [shard_of(name, "default", 8) for name in (*BUILT_IN, "mine")] == [7, 0, 1, 2, 3, 4, 7]
