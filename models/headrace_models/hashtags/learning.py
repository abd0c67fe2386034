"""The way of one text through the model: as a query, or as a tweet that is ranked for and then learnt."""

import math
from typing import Any, NamedTuple

import numpy as np

from headrace_models import ranking
from headrace_models.batches import Flags, Floats, Ints
from headrace_models.hashtags import authors, confidence, topics
from headrace_models.hashtags.candidates import (
    Request,
    cast_votes,
    main_topic,
    most_voted,
    new_ballot,
    new_clues,
)
from headrace_models.hashtags.evidence import FEATURES, TRIGRAM_CELLS, WIDTH, compress, weigh
from headrace_models.hashtags.links import ROW_WIDTH, Use, link
from headrace_models.hashtags.memory import EVERYONE, Memory
from headrace_models.hashtags.posts import LONGEST_TAG, Text, read, tag_term
from headrace_models.hashtags.tags import claim_tag, count_use, forget_tweet
from headrace_models.jit import borrowing, inner, kernel
from headrace_models.ranking import Ranker, Singles
from headrace_models.text.tokens import Points

_QUERY_CANDIDATES = 40
MOST_SUGGESTED = 3
_QUICK_DEPTH = 8
_RATE = 0.01
_REPOST_WEIGHT = 0.5
_QUALITY_MEMORY = 1000
_HIGHEST_GAIN = 1e9


class Arrivals(NamedTuple):
    """A batch of tweets, without those that were delivered before."""

    time: Floats
    ids: Ints
    users: Ints
    deleted: Flags
    repost: Flags
    repeat: Flags
    """The same author has posted the same words and tags that day."""


class Options(NamedTuple):
    confidence: float
    least_support: float
    """The votes that an untagged tweet's words and author must give a tag. A trend alone is no ground."""
    span: float
    """The seconds in which counts fall to 1 / e."""
    topic_span: float
    """The tweets in which the topics' counts do."""
    training_candidates: int = 16
    quick_candidates: int = 8
    """For an untagged tweet: only a leading tag could reach the confidence."""


class Suggested(NamedTuple):
    """One entry for each suggested tag. The spelling is a copy, as a later tweet may take the tag's slot."""

    rows: Ints
    scores: Floats
    spellings: Points


@inner
def _candidates(memory: Memory, text: Text, request: Request, shown: Ints, most: int) -> tuple[Ints, Singles]:
    """The tags to rank, leaving out the hashes in `shown`, and their features."""
    clues = new_clues(len(request.post.terms), len(request.post.body))
    ballot = new_ballot(clues)
    voted = ballot[: cast_votes(memory, text, request, clues, shown, ballot)]
    if not len(voted):
        return voted, np.zeros((0, WIDTH), np.float32)
    chosen, votes = most_voted(memory.marks, voted, memory.tags.directory.keys, most)
    values, held = np.zeros(len(chosen) * WIDTH, np.float32), np.zeros(TRIGRAM_CELLS, np.bool_)
    weigh(memory, text, request, clues, chosen, votes, held, values.view(FEATURES))
    features = values.reshape(len(chosen), WIDTH)
    compress(features)
    return chosen, features


@kernel
def suggest(
    memory: Memory,
    ranker: Ranker,
    calibration: Floats,
    text: Text,
    user: int,
    shown: Ints,
    now: float,
    count: int,
) -> tuple[Ints, Floats]:
    """The best tags for the only text in `text`, with their confidences."""
    post = read(text, len(text.starts) - 2)
    words = topics.known_words(memory.topics.directory, text.hashes, post.words)
    mix, _ = topics.assign(memory.topics, words, memory.progress[0].gain)
    request = Request(post, user, mix, now, ROW_WIDTH, 0.0)
    chosen, features = _candidates(memory, text, request, shown, max(count, _QUERY_CANDIDATES))
    scores = ranking.score(ranker, features)
    order = ranking.best(scores, count)
    slots = np.empty(len(order), np.int64)
    for place in range(len(order)):
        slots[place] = chosen[order[place]]
    return slots, confidence.confidences(calibration, scores, order)


@borrowing
def _pass_time(memory: Memory, time: float, options: Options) -> None:
    progress = memory.progress[0]
    elapsed, progress.now = max(time - progress.now, 0.0), max(time, progress.now)
    progress.gain *= math.exp(min(elapsed / options.span, 5.0) + 1 / options.topic_span)
    if progress.gain > _HIGHEST_GAIN:
        topics.shrink(memory.topics.counts[: memory.topics.directory.cursor[0].used], progress.gain)
        topics.shrink(memory.tags.topics[: memory.tags.directory.cursor[0].used], progress.gain)
        for k in range(len(memory.topics.shared)):
            memory.topics.shared[k].size /= progress.gain
        progress.gain = 1


@borrowing
def _limit_step(before: Singles, after: Singles, most: float) -> None:
    """After a run of easy tweets, one surprise would otherwise move the weights by thirty times the rate."""
    for unit in range(len(after)):
        for i in range(after.shape[1]):
            after[unit, i] = min(max(after[unit, i], before[unit, i] - most), before[unit, i] + most)


@inner
def _teach(
    ranker: Ranker,
    calibration: Floats,
    progress: Any,
    features: Singles,
    right: Flags,
    tags: int,
    weight: float,
) -> None:
    """Train the ranker on a tweet with `tags` tags, and judge it by the scores that it gave before."""
    before, rate = ranker.weights.copy(), _RATE * weight
    scores = ranking.train(ranker, features, right, rate)
    _limit_step(before, ranker.weights, rate)
    order, kept = ranking.best(scores, min(len(scores), 5)), 1 - 1 / _QUALITY_MEMORY
    confidence.calibrate(calibration, scores, order, right, weight)
    progress.tested = progress.tested * kept + 1
    progress.hits, progress.recall = progress.hits * kept, progress.recall * kept
    for place in range(len(order)):
        progress.hits += place == 0 and right[order[place]]
        progress.recall += right[order[place]] / tags


@inner
def _used(chosen: Ints, keys: Ints, hashes: Ints, tag_tokens: Ints) -> Flags:
    """Which of the candidates are among a tweet's tags."""
    right = np.zeros(len(chosen), np.bool_)
    for token in tag_tokens:
        for i in range(len(chosen)):
            right[i] |= keys[chosen[i]] == hashes[token]
    return right


@inner
def _learn_tags(memory: Memory, text: Text, request: Request, tweet: int, share: float, span: float) -> float:
    """Count a tweet's tags, for others `share` times their author's influence. Returns that influence."""
    post, user, mix, now = request.post, request.user, request.mix, request.now
    tags, gain = memory.tags, memory.progress[0].gain
    slots, tag_terms = np.empty(len(post.tags), np.int64), np.zeros(len(post.tags), np.int64)
    for i in range(len(slots)):
        slots[i] = claim_tag(tags, text, post.tags[i], tweet, now)
        tag_terms[i] = tag_term(text.hashes[post.tags[i]]) if len(slots) > 1 else 0
    weights, novel, influence = np.ones(len(slots)), np.ones(len(slots), np.bool_), 0.0
    if user:
        authors.note_interests(memory.authors, user, mix, now)
        authors.weigh_tags(memory.authors, memory.by_author, user, slots, tags.born, now, weights, novel)
        link(
            memory.by_author,
            np.array([user]),
            Use(slots, np.ones(len(slots)), tags.born, tags.shared[0], now, span),
        )
    for i in range(len(slots)):
        influence = max(influence, weights[i])
        weights[i] *= share
        count_use(tags.usage, slots[i], weights[i], novel[i], now, span)
        for k in range(len(mix)):
            tags.topics[slots[i], k] += mix[k] * np.float32(weights[i] * gain)
    if share:
        use = Use(slots, weights, tags.born, tags.shared[0], now, span)
        link(memory.by_term, post.terms, use)
        link(memory.by_term, tag_terms, use)
        for i in range(len(weights)):
            weights[i] *= weights[i]  # As for trends.
        link(memory.by_topic, np.array([EVERYONE, main_topic(mix)]), use)
    return influence


@kernel
def learn(
    memory: Memory, ranker: Ranker, calibration: Floats, text: Text, arrivals: Arrivals, options: Options
) -> Suggested:
    """Rank for each tweet, then learn it. A tagged one teaches the ranker; another may get a suggestion."""
    room, count = len(arrivals.time) * MOST_SUGGESTED, 0
    found = Suggested(np.empty(room, np.int64), np.empty(room), np.empty((room, LONGEST_TAG), np.uint32))
    progress, tags, vocabulary, nothing = memory.progress[0], memory.tags, memory.topics, found.rows[:0]
    for row in range(len(arrivals.time)):
        if arrivals.deleted[row]:
            forget_tweet(tags, arrivals.ids[row])
            continue
        _pass_time(memory, arrivals.time[row], options)
        post, user = read(text, row), arrivals.users[row]
        share = 0.0 if arrivals.repeat[row] else _REPOST_WEIGHT if arrivals.repost[row] else 1.0
        if share:
            words = np.empty(len(post.words), np.int64)
            topics.admit_words(vocabulary, text, post.words, words)
        else:
            words = topics.known_words(vocabulary.directory, text.hashes, post.words)
        mix, sums = topics.assign(vocabulary, words, progress.gain)
        depth, support = (ROW_WIDTH, 0.0) if post.has_tags else (_QUICK_DEPTH, options.least_support)
        request = Request(post, user, mix, progress.now, depth, support)

        if len(post.tags) and share == 1:
            chosen, features = _candidates(memory, text, request, nothing, options.training_candidates)
            right = _used(chosen, tags.directory.keys, text.hashes, post.tags)
            influence = _learn_tags(memory, text, request, arrivals.ids[row], share, options.span)
            _teach(
                ranker, calibration, progress, features, right, len(post.tags), min(1.0, 2 * influence) ** 2
            )
        elif len(post.tags):
            _learn_tags(memory, text, request, arrivals.ids[row], share, options.span)
        elif not post.has_tags and options.confidence < 1:
            chosen, features = _candidates(memory, text, request, nothing, options.quick_candidates)
            scores = ranking.score(ranker, features)
            order = ranking.best(scores, min(len(scores), MOST_SUGGESTED))
            for place, chance in enumerate(confidence.confidences(calibration, scores, order)):
                if chance >= options.confidence:
                    found.rows[count], found.scores[count] = row, chance
                    for letter in range(LONGEST_TAG):
                        found.spellings[count, letter] = tags.spellings[chosen[order[place]], letter]
                    count += 1

        if share:
            topics.add_counts(vocabulary, words, mix, sums, share * progress.gain)
        if user and not len(post.tags):
            authors.note_interests(memory.authors, user, mix, progress.now)
    return Suggested(found.rows[:count], found.scores[:count], found.spellings[:count])
