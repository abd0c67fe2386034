"""Which shard holds a key: its CRC-32, modulo the number of shards."""

from zlib import crc32

import numpy as np

from headrace.pipelines import BUILT_IN
from headrace_models.batches import Ints


def partitions_of(keys: list[str], count: int, turn: int = 0) -> Ints:
    if keys and keys[0] == keys[-1] and keys.count(keys[0]) == len(keys):
        return np.full(len(keys), (crc32(keys[0].encode()) + turn) % count)
    from headrace.packed.digests import crc32s  # `ask` needs no numba, which is slow to load.
    from headrace.packed.spans import Spans

    return (crc32s(Spans.of_texts(keys)) + turn) % count


def shards_of(pipeline: str, keys: list[str], count: int) -> Ints:
    """Each built-in pipeline is turned by one shard, so that a region's models spread over the workers."""
    return partitions_of(keys, count, BUILT_IN.index(pipeline) if pipeline in BUILT_IN else 0)


def shard_of(pipeline: str, key: str, count: int) -> int:
    return int(shards_of(pipeline, [key], count)[0])
