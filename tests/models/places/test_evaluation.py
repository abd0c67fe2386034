import numpy as np
import pytest

from headrace_models.batches import Checkins
from headrace_models.places import Places, PlacesSettings
from headrace_models.places.evaluation import evaluate
from tests.models.places.case import untidy


def make_model():
    return Places(PlacesSettings())


def rounds(venue):
    time, user = 600.0 * np.arange(len(venue)), [f"u{row % 5}" for row in range(len(venue))]
    return Checkins.of(
        time=time, user=user, venue=list(map(str, venue)), category="c", lat=venue / 100, lon=0
    )


def test_a_fixed_round_is_foreseen_and_counting_is_beaten():
    checkins, model = rounds(np.arange(1500) // 5 % 7), make_model()
    measures = {measure.name: measure for measure in evaluate(make_model, checkins)}
    assert measures["acc@1"].model > 0.95 > 0.5 > measures["acc@1"].baseline
    model.learn(checkins)
    assert model.quality()["next_place_first"] > 0.9


def test_chance_moves_are_not_foreseen_so_nothing_is_learnt_before_its_test():
    checkins, model = rounds(np.random.default_rng(0).integers(0, 20, 1500)), make_model()
    assert evaluate(make_model, checkins)[0].model < 0.15
    model.learn(checkins)
    assert model.quality()["next_place_first"] < 0.15


def test_too_few_moves_cannot_be_judged():
    with pytest.raises(ValueError, match="judging takes 20"):
        evaluate(make_model, untidy(0, 30))
