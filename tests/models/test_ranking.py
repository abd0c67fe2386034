import numpy as np
import pytest

from headrace_models.ranking import Ranker, best, chances, contributions, new_ranker, score, train
from headrace_models.state import Pages


def lists(seed, count, length=20, width=5):
    return np.random.default_rng(seed).normal(size=(count, length, width)).astype(np.float32)


def plain_scores(weights, features):
    hidden = np.maximum(0, features @ weights[1:, :-2].T + weights[1:, -2])
    return features @ weights[0, :-2] + hidden @ weights[1:, -1]


def taught(ranker, truth, count=3000, seed=0):
    for features in lists(seed, count, width=ranker.weights.shape[1] - 2):
        train(ranker, features, truth(features) == truth(features).max(), 0.02)
    return ranker


def accuracy(ranker, truth):
    return np.mean(
        [score(ranker, features).argmax() == truth(features).argmax() for features in lists(99, 300)]
    )


def test_an_untrained_ranker_scores_by_its_prior():
    prior, features = [1, -2, 0, 0.5, 3], lists(0, 1)[0]
    assert score(new_ranker(prior, 8), features) == pytest.approx(features @ prior, abs=1e-5)


@pytest.mark.parametrize(("width", "hidden", "length"), [(5, 3, 20), (8, 4, 37), (11, 0, 9), (3, 6, 70)])
def test_scores_and_steps_agree_with_the_formula_and_its_numerical_gradient(width, hidden, length):
    ranker, features = new_ranker([0] * width, hidden), lists(1, 1, length, width)[0]
    ranker.weights[:] = np.random.default_rng(2).normal(size=ranker.weights.shape) / 2
    ranker.weights[0, -2:] = 0
    right, before = np.isin(np.arange(length), [2, 7]), ranker.weights.astype(float)

    def loss(weights):
        scores = plain_scores(weights, features)
        return np.log(np.exp(scores).sum()) - scores[right].mean()

    nudges = 1e-6 * np.eye(before.size).reshape(-1, *before.shape)
    slopes = np.array([(loss(before + nudge) - loss(before - nudge)) / 2e-6 for nudge in nudges])
    assert train(ranker, features, right, 0.01) == pytest.approx(plain_scores(before, features), abs=1e-4)
    steps = (before - ranker.weights).ravel() / 0.01
    assert steps * np.sqrt(ranker.squares.ravel()) == pytest.approx(slopes, abs=2e-3)


def test_the_hidden_layer_learns_what_a_line_cannot():
    def truth(features):
        return np.abs(features[:, 0] - features[:, 1])

    assert accuracy(taught(new_ranker([0] * 5), truth), truth) < 0.6
    assert accuracy(taught(new_ranker([0] * 5, 8), truth), truth) > 0.9


def test_it_follows_a_change_of_taste():
    ranker = taught(new_ranker([0] * 5), lambda features: features[:, 0], 5000)
    taught(ranker, lambda features: features[:, 1], 8000, seed=1)
    assert accuracy(ranker, lambda features: features[:, 1]) > 0.85


@pytest.mark.parametrize(("length", "right"), [(0, False), (4, False), (4, True)])
def test_a_list_without_contrast_changes_nothing(length, right):
    ranker = new_ranker([1] * 5, 2)
    train(ranker, lists(0, 1, length)[0], np.full(length, right), 0.02)
    assert all(map(np.array_equal, ranker, new_ranker([1] * 5, 2)))


def test_contributions_of_a_line_are_weights_times_the_excess_over_the_mean():
    prior, features = np.array([1, -2, 0, 0.5, 3]), lists(3, 1)[0]
    expected = prior * (features[4] - features.mean(axis=0))
    assert contributions(new_ranker(prior, 4), features, 4) == pytest.approx(expected, abs=1e-5)


def test_chances_survive_extreme_scores():
    assert chances(np.array([1e30, -1e30, 1e30], np.float32)) == pytest.approx([0.5, 0, 0.5], abs=1e-9)


@pytest.mark.parametrize("count", [0, 1, 7, 50, 80])
def test_best_is_the_head_of_a_stable_sort(count):
    scores = np.random.default_rng(count).integers(0, 9, 50).astype(np.float32)
    assert best(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


def test_a_restored_ranker_learns_alike():
    def truth(features):
        return features[:, 2]

    ranker = taught(new_ranker([0] * 5, 4), truth, 50)
    twin = Ranker(**Pages().restore(Pages().rows(ranker._asdict())))
    assert all(map(np.array_equal, taught(ranker, truth, 50), taught(twin, truth, 50)))
