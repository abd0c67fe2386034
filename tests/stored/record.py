"""Stores a checkpoint for each format version that has none yet: `python -m tests.stored.record`."""

import gzip
from pathlib import Path

import msgspec

from headrace.maintenance import SavedShard
from headrace.pipelines import BUILT_IN, load
from headrace.tables.checkpoints import FORMAT, Stamp
from headrace_models.regions import Regions
from tests.models.test_contract import COUNT, Subject

FOLDER = Path(__file__).parent


def current_file(name):
    return FOLDER / f"{name}-checkpoint-{FORMAT}-state-{load(name).model.state_format}.msgpack.gz"


def shard_model(subject):
    return (
        Regions(lambda _: subject.new_model(), 1) if subject.pipeline.key == "region" else subject.new_model()
    )


if __name__ == "__main__":
    for name in BUILT_IN:
        if not current_file(name).exists():
            subject = Subject(name, 0)
            (model := shard_model(subject)).learn(subject.events[: COUNT // 2])
            version = subject.pipeline.model.state_format
            stamp = Stamp(life=1, position=1, events=COUNT // 2, state_format=version, fixed_settings={})
            saved = SavedShard(name, 0, 1, stamp, model.rows(everything=True))
            current_file(name).write_bytes(gzip.compress(msgspec.msgpack.encode(saved), mtime=0))
