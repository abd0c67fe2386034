import random

import numpy as np

from headrace_models.state import Pages
from headrace_models.text import SeenIds, hash_names, slots


def test_slots_agree_with_a_list():
    chance, keys = random.Random(0), np.zeros(16, np.int64)
    index, expected = slots.index_of(keys), [0] * 16
    for _ in range(2000):
        slot, key = chance.randrange(16), chance.choice([0, *set(range(-20, 20)) - set(expected)])
        slots.put(index, keys, slot, key)
        expected[slot] = key
        for probe in range(1, 20):
            assert slots.find(index, keys, probe) == (expected.index(probe) if probe in expected else -1)


def test_remembers_the_latest_ids_across_batches_and_restores():
    chance, seen, latest = random.Random(0), SeenIds(21), []
    for _ in range(200):
        ids = [chance.choice([None, *map(str, range(40))]) for _ in range(chance.randrange(9))]
        expected = []
        for name in ids:
            expected.append(name not in latest[-21:])
            if name is not None and expected[-1]:
                latest.append(name)
        assert seen.add(hash_names(ids)).tolist() == expected
        if chance.random() < 0.3:
            stored, seen = Pages().rows(seen.parts()), SeenIds(21)
            seen.restore(Pages().restore(stored))
