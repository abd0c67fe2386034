from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from headrace_models.hashtags import topics
from headrace_models.hashtags.directory import with_room
from tests.models.hashtags.streams import Stream


def subjects_of(stream):
    """Each subject, with its first tag, whose own topics hold over a tenth of the latest tweets."""
    weights = Counter()
    for topic in stream.model.current().values():
        subjects = {word.partition("x")[0] for word in topic.words}
        if len(subjects) == 1:
            weights[(*subjects, *topic.tags[:1])] += topic.weight
    return {subject for subject, weight in weights.items() if weight > 0.1}


@pytest.mark.parametrize("length", [2, 3, 9])
def test_a_text_has_the_mean_topics_of_its_biterms(length):
    count, vocabulary, gain, beta = 5, 120, 3.0, topics.BETA
    counts = np.random.default_rng(length).gamma(0.3, 20, (vocabulary, count))
    model = with_room(topics.new_topics(count, 200), vocabulary)
    model.directory.cursor["used"] = vocabulary
    model.counts[:vocabulary, :count], model.shared["size"] = counts * gain, counts.sum(0) * gain

    biterms = counts.sum(0) / 2
    levelled = biterms / (1 + biterms / (1 + biterms.mean()))
    smoothed = counts + beta + beta * (biterms == biterms.min())
    expected = np.zeros((length, count))
    for pair in map(list, combinations(range(length), 2)):
        chances = (levelled + 1) * smoothed[pair].prod(0)
        chances /= (2 * biterms + vocabulary * beta) * (2 * biterms + 1 + vocabulary * beta)
        expected[pair] += chances / chances.sum()

    mix, sums = topics.assign(model, np.arange(length), gain)
    np.testing.assert_allclose(sums[:, :count], expected, rtol=1e-4)
    np.testing.assert_allclose(mix[:count], expected.sum(0) / expected.sum(), rtol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"topics": 10, "topic_memory": 300}])
def test_recovers_planted_topics_and_follows_them_when_they_change(settings):
    stream = Stream(**settings)
    for subjects in ("abcdef", "abcghi", "jklghi"):
        stream.chatter(subjects, 5000)
        assert subjects_of(stream) == {(subject, f"{subject}tag") for subject in subjects}
        assert sum(topic.weight for topic in stream.model.current().values()) == pytest.approx(1, abs=0.03)


def test_topics_carry_a_tag_to_words_that_were_never_seen_with_it():
    stream = Stream()
    stream.chatter("abcdef", 2000, tagged=0)
    stream.post(
        [f"{subject}x0 {subject}x1 {subject}x{n} #{subject}tag" for n in (2, 3, 4) for subject in "abcdef"]
    )
    for subject in "abcdef":
        assert stream.ask(f"{subject}x15 {subject}x16")[0] == f"{subject}tag"


def test_an_authors_untagged_tweets_show_their_changing_interests():
    stream = Stream()
    for _ in range(30):
        for number, subject in enumerate("abcd"):
            user = f"fan{number}-{stream.time}"
            stream.post(
                [*(stream.words(subject) for _ in range(9)), f"{stream.words(subject)} #{subject}tag"],
                user=user,
            )
    for subject in "bc":
        stream.post([stream.words(subject) for _ in range(150)], user="ann")
        assert stream.ask("", user="ann")[0] == f"{subject}tag"
