"""The algorithms against independent implementations."""

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from river.cluster import KMeans
from scipy import stats

from headrace_models.sensors import hmm, kalman, library, timers
from headrace_models.sensors.fan import chance_above


def twins(states, seed):
    """Our HMM and hmmlearn's with the same random parameters, and a sequence drawn from them."""
    random = np.random.default_rng(seed)
    ours = np.zeros(1, hmm.HMM)[0]
    ours["states"] = states
    theirs = GaussianHMM(states, n_iter=1, init_params="", covars_prior=0, covars_weight=1)
    theirs.startprob_ = ours["start"][:states] = random.dirichlet(np.ones(states))
    theirs.transmat_ = ours["moves"][:states, :states] = random.dirichlet(2 * np.ones(states), states)
    ours["mean"][:states], ours["variance"][:states] = (
        random.normal(0, 2, states),
        0.5 + random.random(states),
    )
    theirs.means_, theirs.covars_ = ours["mean"][:states, None].copy(), ours["variance"][:states, None].copy()
    return ours, theirs, theirs.sample(200, random_state=seed)[0]


@pytest.mark.parametrize("states", [1, 2, 3, 4])
def test_the_forward_pass_agrees_with_hmmlearn(states):
    ours, theirs, values = twins(states, states)
    beliefs = np.zeros((len(values), hmm.MAX_STATES))
    assert hmm.forward(ours, values[:, 0].copy(), beliefs) == pytest.approx(theirs.score(values), rel=1e-10)
    for end in (1, 50, 200):
        assert beliefs[end - 1, :states] == pytest.approx(theirs.predict_proba(values[:end])[-1])


@pytest.mark.parametrize("states", [1, 2, 3, 4])
def test_the_em_step_agrees_with_hmmlearn(states):
    ours, theirs, values = twins(states, 10 + states)
    hmm.em_step(ours, values[:, 0].copy(), 1.0, 0.0)
    theirs.fit(values)
    assert ours["start"][:states] == pytest.approx(theirs.startprob_)
    assert ours["moves"][:states, :states] == pytest.approx(theirs.transmat_)
    assert ours["mean"][:states] == pytest.approx(theirs.means_[:, 0])
    assert ours["variance"][:states] == pytest.approx(theirs.covars_[:, 0, 0])


def test_online_em_finds_the_model_that_made_the_data():
    random, model = np.random.default_rng(0), np.zeros(1, hmm.HMM)[0]
    state = np.cumsum(random.random(20_000) < 0.2) % 2
    hmm.reset(model, 2, -1.0, 1.0)
    for window in (random.normal(0, 0.5, len(state)) + 3 * state - 1).reshape(-1, 40):
        hmm.em_step(model, window, 0.02, 0.01)
    assert model["mean"][:2] == pytest.approx([-1, 2], abs=0.05)
    assert model["variance"][:2] == pytest.approx([0.25, 0.25], abs=0.04)
    assert model["moves"][0, :2] == pytest.approx([0.8, 0.2], abs=0.04)


def test_streaming_k_means_agrees_with_river():
    random = np.random.default_rng(0)
    centres, theirs = random.normal(size=(4, 3)), KMeans(n_clusters=4, halflife=0.05)
    for index, centre in enumerate(centres.tolist()):
        theirs.centers[index].update(enumerate(centre))
    for window in random.normal(size=(300, 3)):
        assert library.cluster(centres, window, 0.05) == theirs.learn_predict_one(dict(enumerate(window)))
    assert centres == pytest.approx(np.array([list(centre.values()) for centre in theirs.centers.values()]))


@pytest.mark.parametrize("levels", [[0.0], [-1.5, 1.5], [-2.0, 0.0, 2.0]])
def test_the_swarm_finds_what_trying_every_number_of_states_finds(levels):
    random, shelf = np.random.default_rng(1), np.zeros(1, library.LIBRARY)[0]
    size = shelf["count"] = len(shelf["changes"])
    shelf["changes"] = np.repeat(random.choice(levels, size // 4), 4) + random.normal(0, 0.25, size)
    fitness = {states: library.fit(shelf, shelf["trial"], 0, states) for states in range(1, 5)}
    assert library.tune(shelf, 0) == max(fitness, key=fitness.get) >= len(levels)


def test_the_kalman_filter_gives_weighted_ridge_regression():
    random, prior = np.random.default_rng(0), 0.5
    features, truth = random.normal(size=(200, 8)).astype(np.float32), random.normal(size=(8, 2))
    targets = features @ truth + random.normal(size=(200, 2))
    matrix, gain = np.empty((8, 10), np.float32), np.empty(10, np.float32)
    kalman.reset(matrix, prior)
    gram, moments = np.eye(8) / prior, np.zeros((8, 2))
    for x, y in zip(features, targets, strict=True):
        weight = 0.7 / max(np.abs(y - x @ np.linalg.solve(gram, moments)).mean(), 0.3)
        gram, moments = gram + weight * np.outer(x, x), moments + weight * np.outer(x, y)
        kalman.update(matrix, x, y, 0.7, prior, gain)
    assert matrix[:, 8:] == pytest.approx(np.linalg.solve(gram, moments), abs=1e-4)
    assert matrix[:, :8] == pytest.approx(np.linalg.inv(gram), abs=1e-5)


def test_the_tree_always_holds_the_earliest_deadline():
    random = np.random.default_rng(0)
    deadlines = random.random(16)
    tree = timers.tree_of(deadlines)
    for _ in range(500):
        slot, deadline = int(random.integers(16)), float(random.choice([random.random(), 0.5, np.inf]))
        deadlines[slot] = deadline
        timers.set_deadline(tree, slot, deadline)
        assert tree[1] == deadlines.min() == deadlines[timers.earliest(tree)]


@pytest.mark.parametrize("limit", [-np.inf, 4, 8, 10, 11, 12, 30, np.inf])
def test_chances_follow_students_t(limit):
    expected = stats.t(4, loc=10, scale=2 / stats.t(4).ppf(0.95)).sf(limit)
    assert chance_above(float(limit), 10.0, 2.0, 0.0) == pytest.approx(expected, abs=1e-4)
