"""The features by which the ranker judges each candidate tag."""

import math
from typing import Any

import numpy as np

from headrace_models.batches import Flags, Ints
from headrace_models.hashtags.candidates import Clues, Request
from headrace_models.hashtags.directory import Records, slot_of
from headrace_models.hashtags.links import RECENT_SPAN
from headrace_models.hashtags.memory import Memory
from headrace_models.hashtags.posts import LONGEST_TAG, Text
from headrace_models.hashtags.tags import NEWCOMER_SPAN, TREND_SPANS, Tags, fading, weekday
from headrace_models.jit import borrowing, inline, reduction
from headrace_models.messages import HOUR, MINUTE
from headrace_models.ranking import Singles

# Each feature x, with its unit, its centre, and its weight until the ranker has learnt better.
# The ranker sees log(1 + x / unit) / 2 - centre. A link has the count c, its row n, and its tag u.
_TABLE = {
    "term_share": (0.05, 0.7, 0.7),  # The sum over the text's terms of c / (n + 1).
    "term_top": (0.03, 0.7, 0.5),  # The highest of those.
    "term_recent": (0.05, 0.7, 0.5),  # The same sum over recent counts.
    "term_overlap": (0.02, 0.4, 1.5),  # The mean of c / (u + 1), weighted by each term's rarity.
    "own_share": (0.03, 0.3, 0.5),  # As term_share, for the author.
    "own_recent": (0.05, 0.1, 0.3),
    "own_part": (0.03, 0.5, 0.2),  # The author's c / (u + 1).
    "own_fresh": (0.003, 0.6, 0.3),  # 1 / sqrt(1 + the tens of minutes since the author used it).
    "trend_minutes": (0.03, 0.1, 0),
    "trend_hours": (0.1, 0.3, 0.2),
    "trend_day": (0.1, 0.9, 0.2),
    "trend_days": (0.1, 1.7, 0.1),
    "newcomers": (0.1, 1.0, 0.2),
    "uses": (1, 1.8, 0),
    "authors": (1, 1.3, 0.3),
    "spread": (0.03, 1.0, 0.2),  # (authors / uses)^2, which is low for a personal tag.
    "age": (1, 1.8, 0),  # The root of the hours since its first use.
    "weekday": (0.01, 1.4, 0),  # The share of its uses on this day of the week.
    "spelt_word": (0.1, 0, 1.0),
    "spelt_phrase": (0.1, 0, 1.5),
    "trigrams": (0.03, 0.3, 0.6),
    "length": (1, 1.2, 0),
    "text_topics": (0.1, 1.8, 1.0),  # The sum over K topics of K P(topic | tag) P(topic | text).
    "author_topics": (0.1, 1.7, 0.3),  # The same for the author's interests.
    "votes": (0.05, 1.2, 0),
    "lead": (0.03, 1.0, 0),  # Its votes over those of the leader.
    "novelty": (0.03, 1.0, 0),  # The square of the share of the author's tags that were new to them.
    "text_length": (1, 1.4, 0),
}
FEATURES = np.dtype([(name, "f4") for name in _TABLE])
WIDTH = len(_TABLE)
_UNITS, _CENTRES, PRIOR_WEIGHTS = np.array(list(_TABLE.values()), np.float32).T.copy()
_SCALES = 1 / _UNITS
TRIGRAM_CELLS = 4096


@borrowing
def _add_terms(memory: Memory, request: Request, clues: Clues, features: Records) -> None:
    """A term's rarity is log(1 + tagged tweets / those with the term)^2."""
    table, places, born = memory.by_term, memory.marks, memory.tags.born
    tweets, rarities = memory.by_topic.heads[clues.crowd[0]].uses if clues.crowd[0] >= 0 else 0.0, 1e-3
    for row in clues.terms:
        if row < 0:
            continue
        head, links = table.heads[row], table.links[row]
        faded = fading(request.now - head.time, RECENT_SPAN)
        rarity = math.log(1 + (tweets + 1) / (head.uses + 1)) ** 2
        rarities += rarity
        by_count, by_recent = (
            np.float32(1 / (head.count + 1)),
            np.float32(faded / (head.recent * faded + 0.5)),
        )
        by_rarity = np.float32(rarity * head.uses / head.count)
        for place in range(min(head.filled, request.depth)):
            link = links[place]
            if places[link.tag] and born[link.tag] <= head.newest_tag:
                own = features[np.uint32(places[link.tag] - 1)]
                own.term_share += link.count * by_count
                own.term_top = max(own.term_top, link.count * by_count)
                own.term_recent += link.recent * by_recent
                own.term_overlap += link.count * by_rarity
    for i in range(len(features)):
        features[i].term_overlap /= rarities


@borrowing
def _add_own_tags(memory: Memory, row: int, now: float, features: Records) -> None:
    head, links, places = memory.by_author.heads[row], memory.by_author.links[row], memory.marks
    faded = fading(now - head.time, RECENT_SPAN)
    for place in range(head.filled):
        link = links[place]
        if places[link.tag] and memory.tags.born[link.tag] <= head.newest_tag:
            own = features[int(places[link.tag]) - 1]
            own.own_share, own.own_part = link.count / (head.count + 1), link.count
            own.own_recent = link.recent * faded / (head.recent * faded + 0.5)
            own.own_fresh = 1 / math.sqrt(1 + (now - head.time + link.age) / (10 * MINUTE))


@borrowing
def _add_usage(usage: Any, now: float, own: Any) -> None:
    elapsed, uses = now - usage.last, usage.uses + 1
    own.trend_minutes = usage.trends[0] * fading(elapsed, TREND_SPANS[0])
    own.trend_hours = usage.trends[1] * fading(elapsed, TREND_SPANS[1])
    own.trend_day = usage.trends[2] * fading(elapsed, TREND_SPANS[2])
    own.trend_days = usage.trends[3] * fading(elapsed, TREND_SPANS[3])
    own.newcomers = usage.newcomers * fading(elapsed, NEWCOMER_SPAN)
    own.uses, own.authors, own.spread = usage.uses, usage.authors, (usage.authors / uses) ** 2
    own.age = math.sqrt((now - usage.first) / HOUR)
    own.weekday = (usage.weekdays[weekday(now)] + 1 / 7) / uses
    own.term_overlap /= uses
    own.own_part = min(own.own_part / uses, 10)


@inline
def _next_trigram(state: int, folded: int) -> int:
    """A hash of the last three characters: older ones are shifted out."""
    return ((state << 4) ^ (folded * 0x9E5)) & (TRIGRAM_CELLS - 1)


@borrowing
def _add_trigrams(tags: Tags, chosen: Ints, text: Text, body: Ints, held: Flags, features: Records) -> None:
    """The cubed share of each tag's runs of three characters that the text has too, without its spaces."""
    state = 0
    for token in body:
        for point in text.points[text.begins[token] : text.ends[token]]:
            state = _next_trigram(state, text.folded[point])
            held[state] = True
    for i in range(len(chosen)):
        spelling, length, shared = tags.spellings[chosen[i]], 0, 0
        while length < LONGEST_TAG and spelling[length]:
            state = _next_trigram(state, text.folded[spelling[length]])
            length += 1
            shared += held[state] & (length >= 3)
        features[i].trigrams, features[i].length = (shared / max(length - 2, 1)) ** 3, length


@reduction
def _affinity(tag_topics: Singles, tag: int, mix: Singles, gain: float) -> float:
    """The sum over topics of P(topic | tag) * mix(topic)."""
    product = mass = np.float32(0)
    for k in range(len(mix)):
        product += tag_topics[tag, k] * mix[k]
        mass += tag_topics[tag, k]
    return float(product / (mass + gain))


@borrowing
def weigh(
    memory: Memory,
    text: Text,
    request: Request,
    clues: Clues,
    chosen: Ints,
    votes: Singles,
    held: Flags,
    features: Records,
) -> None:
    """Fill in the features of the chosen tags. `held` is working space, and all of it starts at zero."""
    tags, places, gain, leader = memory.tags, memory.marks, memory.progress[0].gain, 0.0
    for i in range(len(chosen)):
        places[chosen[i]], leader = i + 1, max(leader, votes[i])
    _add_terms(memory, request, clues, features)
    if clues.author[0] >= 0:
        _add_own_tags(memory, clues.author[0], request.now, features)
    for word in range(len(clues.spelt)):
        for more in range(clues.spelt.shape[1]):
            tag = clues.spelt[word, more]
            if tag >= 0 and places[tag] and more:
                features[int(places[tag]) - 1].spelt_phrase = 1
            elif tag >= 0 and places[tag]:
                features[int(places[tag]) - 1].spelt_word = 1
    _add_trigrams(tags, chosen, text, request.post.body, held, features)
    author, interest, topics = slot_of(memory.authors.directory, request.user), 1.0, len(memory.topics.shared)
    interests = memory.authors.interests[author] if author >= 0 else request.mix[:0]
    for share in interests:
        interest += share
    for i in range(len(chosen)):
        tag, own = chosen[i], features[i]
        places[tag] = 0
        _add_usage(tags.usage[tag], request.now, own)
        own.text_topics = topics * _affinity(tags.topics, tag, request.mix, gain)
        own.author_topics = topics * _affinity(tags.topics, tag, interests, gain) / interest
        own.votes, own.lead, own.text_length = votes[i], votes[i] / leader, len(request.post.terms)
        own.novelty = memory.authors.habits[author].novelty ** 2 if author >= 0 else 1


@reduction
def compress(features: Singles) -> None:
    """log(1 + x / unit) / 2 - centre. The logarithm is read off the bits to within 0.01, for speed."""
    one, step = np.float32(1), np.float32(2**-23)
    for i in range(len(features)):
        for j in range(WIDTH):
            bits = np.float32(features[i, j] * _SCALES[j] + one).view(np.int32)
            fraction = np.float32(np.int32(bits & 0x7FFFFF)) * step
            log2 = (
                np.float32(bits) * step - np.float32(127) + np.float32(0.3466) * fraction * (one - fraction)
            )
            features[i, j] = log2 * np.float32(math.log(2) / 2) - _CENTRES[j]
