"""Whether a user will like a venue: a classifier for each user, fitted to their ratings on demand.

    verdict(user, venue) = standing(venue) + bias + by_category + sum of by_word + by_trait . traits(venue)

A verdict is (rating - 2) / 2: above zero a like, and below it a dislike.
The classifier is a least-squares SVM, solved in the dual.
A venue's traits are learnt from all of its raters, so people who agree inform each other.
"""

from typing import NamedTuple

import numpy as np

from headrace_models.jit import inline, kernel, reduction
from headrace_models.places.tables import NONE, TRAITS, WORDS, City, Record, Records, Slots
from headrace_models.ranking import Singles

VOCABULARY = 2048
"""Words are hashed to the numbers below this. Zero is no word."""

LATEST_RATINGS = 96
_LEARNING_SWEEPS = 2
_CATEGORY_CELLS = 512
_NEUTRAL_RATERS = 5.0
# How far each kind of weight may stray from zero, as a variance relative to the noise of a verdict.
_BIAS, _BY_CATEGORY, _BY_WORD = 0.3, 0.05, 0.01
_TRAIT_RATE, _TRAIT_SHRINKAGE, _SETTLING_RATERS = 0.5, 0.3, 20


class Classifier(NamedTuple):
    bias: Singles
    by_category: Singles
    by_word: Singles
    by_trait: Singles
    ratings: Records
    """The ties that it was fitted to."""
    duals: Singles


@inline
def _standing(venue: Record) -> float:
    return venue.verdicts / (venue.raters + _NEUTRAL_RATERS)  # type: ignore[no-any-return]


@inline
def _by_nature(by_word: Singles, by_trait: Singles, venue: Record) -> float:
    total = np.float32(0)
    for word in range(WORDS):
        total += by_word[venue.words[word]]
    for trait in range(TRAITS):
        total += by_trait[trait] * venue.traits[trait]
    return total  # type: ignore[return-value]


@reduction
def fit(city: City, user: int, sweeps: int) -> Classifier:
    """Coordinate descent on (kernel + identity) duals = verdicts - standings."""
    venues, ties, ratings, size = city.venues, city.ties, np.empty(LATEST_RATINGS, city.ties.dtype), 0
    at = NONE if user == NONE else city.users[user].first_tie
    while at != NONE and size < LATEST_RATINGS:
        ratings[size] = ties[at]
        size, at = size + (not np.isnan(ties[at].verdict)), ties[at].next
    bias, by_category = np.zeros(1, np.float32), np.zeros(_CATEGORY_CELLS, np.float32)
    by_word, by_trait = np.zeros(VOCABULARY, np.float32), np.zeros(TRAITS, np.float32)
    duals = np.zeros(size, np.float32)
    for _ in range(sweeps):
        for i in range(size - 1, -1, -1):
            venue = venues[ratings[i].venue]
            cell, length = venue.category % _CATEGORY_CELLS, 1 + _BIAS + _BY_CATEGORY
            for word in range(WORDS):
                length += _BY_WORD * (venue.words[word] > 0)
            for trait in range(TRAITS):
                length += venue.traits[trait] ** 2
            guess = _standing(venue) + bias[0] + by_category[cell] + _by_nature(by_word, by_trait, venue)
            step = np.float32((ratings[i].verdict - guess - duals[i]) / length)
            duals[i] += step
            bias[0] += _BIAS * step
            by_category[cell] += _BY_CATEGORY * step
            for word in range(WORDS):
                if venue.words[word]:
                    by_word[venue.words[word]] += np.float32(_BY_WORD) * step
            for trait in range(TRAITS):
                by_trait[trait] += step * venue.traits[trait]
    return Classifier(bias, by_category, by_word, by_trait, ratings[:size], duals)


@kernel
def expected_verdicts(venues: Records, classifier: Classifier, slots: Slots) -> Singles:
    """Each venue's verdict in three parts: its standing, the user's liking of its category, and the rest."""
    parts = np.empty((len(slots), 3), np.float32)
    for i, slot in enumerate(slots):
        venue = venues[slot]
        parts[i, 0], parts[i, 1] = _standing(venue), classifier.by_category[venue.category % _CATEGORY_CELLS]
        parts[i, 2] = _by_nature(classifier.by_word, classifier.by_trait, venue)
    return parts


@kernel
def rate(city: City, user: int, tie: Record, rating: float) -> float:
    """Let a rating replace the user's earlier one of the venue. Returns the verdict that was expected."""
    venues, classifier = city.venues, fit(city, user, int(_LEARNING_SWEEPS))
    venue, by_trait = venues[tie.venue], classifier.by_trait
    expected = _standing(venue) + classifier.bias[0] + _by_nature(classifier.by_word, by_trait, venue)
    expected += classifier.by_category[venue.category % _CATEGORY_CELLS]
    if not venue.raters:
        for trait in range(TRAITS):  # Traits that were all alike would never part.
            venue.traits[trait] = 0.05 * np.sin(1e3 * (1.0 + tie.venue) ** 0.5 * (1 + trait))
    if np.isnan(tie.verdict):
        venue.raters += 1
    else:
        venue.verdicts -= tie.verdict
    tie.verdict = (rating - 2) / 2
    venue.verdicts += tie.verdict
    for i, earlier in enumerate(classifier.ratings):
        traits, raters = venues[earlier.venue].traits, venues[earlier.venue].raters
        step = _TRAIT_RATE / (1 + raters / _SETTLING_RATERS) / len(classifier.ratings)
        for trait in range(TRAITS):
            pull = classifier.duals[i] * by_trait[trait] - _TRAIT_SHRINKAGE * traits[trait]
            traits[trait] += step * pull
    return expected  # type: ignore[no-any-return]
