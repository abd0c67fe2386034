"""The worked example of Wang, Wang, Lu and Zhou. Our own coordinates give the paper's neighbours."""

import math

import pytest

from headrace_models.colocation import Colocation, ColocationQuery, ColocationSettings
from headrace_models.geography import EARTH_RADIUS
from tests.models.colocation.oracle import Record, batch_of

SETTINGS = ColocationSettings(utilities={"a": 4, "b": 5, "c": 10, "d": 7, "e": 40}, threshold=0.25, step=1)
ORIGINAL = {
    "a1": (260, 290),
    "a2": (150, 220),
    "a3": (430, 250),
    "a4": (290, 0),
    "a5": (0, 290),
    "b1": (310, 220),
    "b2": (120, 140),
    "b3": (540, 220),
    "b4": (430, 230),
    "c1": (230, 250),
    "c2": (460, 250),
    "c3": (230, 120),
    "c4": (10, 90),
    "d1": (340, 140),
    "d2": (500, 140),
    "e1": (210, 40),
    "e2": (230, 140),
}
FRESH = {
    "a6": (70, 240),
    "b5": (480, 320),
    "c5": (420, 220),
    "d3": (290, 110),
    "e3": (420, 110),
    "e4": (10, 170),
}


def learn(model, time, places):
    degrees = math.degrees(1 / EARTH_RADIUS)
    model.learn(
        batch_of([Record(time, name, name[0], y * degrees, x * degrees) for name, (x, y) in places.items()])
    )
    return [(change.status, "".join(change.categories)) for change in model.advance(time + 1)]


def pair_utilities(model, total):
    patterns = model.answer(ColocationQuery(threshold=0)).patterns
    return {"".join(each.categories): each.score * total for each in patterns if len(each.categories) == 2}


def test_the_original_database():
    model = Colocation(SETTINGS)
    assert learn(model, 0, ORIGINAL) == [("entered", "ce"), ("entered", "ae")]
    # The paper's table lists c3 under {A, C}, but the utility that it gives, 32, has only two of C.
    assert pair_utilities(model, 174) == pytest.approx(
        {"ab": 27, "ac": 32, "ae": 44, "bd": 24, "bc": 35, "ce": 90}
    )


def test_the_updated_database():
    model = Colocation(SETTINGS)
    learn(model, 0, ORIGINAL)
    assert learn(model, 1, FRESH) == [("entered", "de")]
    utilities = pair_utilities(model, 280)
    expected = {"ae": 44 + 44, "ce": 90 + 50, "de": 101, "cd": 17}
    assert {pair: utilities[pair] for pair in expected} == pytest.approx(expected)
    assert model.answer(ColocationQuery()).total == 3
