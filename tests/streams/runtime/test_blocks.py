import numpy as np

from headrace.kafka.batches import BATCH_BYTES
from headrace.runtime import blocks
from headrace.runtime.traced import Traced
from headrace_models.batches import Tweets


def test_blocks_fit_a_batch_and_give_every_event_back():
    texts = ["é" * (100_000 if row % 9 == 0 else row) for row in range(300)]
    users = [None if row % 2 else f"user {row}" for row in range(300)]
    tweets = Tweets.of(time=np.arange(300), text=texts, user=users, repost=np.arange(300) % 3 == 0)
    origins = np.stack([np.full(300, 4), np.arange(300) * 2], axis=1)
    events = Traced.of(tweets, origins, np.zeros(300, np.int64))
    events.columns["clock"] = tweets.clock
    packed = list(blocks.pack(events, 1000, "tweets", "posts", 0.0))
    assert max(map(len, packed)) <= BATCH_BYTES

    unpacked = [blocks.decode(block) for block in packed]
    assert [block.first for block in unpacked] == [
        1000,
        *(1000 + np.cumsum([one.count for one in unpacked[:-1]])),
    ]
    assert unpacked[-1].origin(unpacked[-1].count - 1) == (("posts", 4), 598)
    found = Tweets.concat([block.batch() for block in unpacked])
    for name in Tweets.dtypes():
        np.testing.assert_array_equal(getattr(found, name), getattr(tweets, name))
