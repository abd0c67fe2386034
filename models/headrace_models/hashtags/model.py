"""The hashtag model of one region."""

import math
from collections.abc import Mapping

import numpy as np

from headrace_models.batches import Tweets
from headrace_models.hashtags import confidence, learning
from headrace_models.hashtags.evidence import PRIOR_WEIGHTS
from headrace_models.hashtags.memory import memory_parts, new_memory, restored_memory, with_room_for
from headrace_models.hashtags.messages import (
    HashtagAnswer,
    HashtagQuery,
    HashtagSettings,
    ScoredTag,
    Suggestion,
    Topic,
)
from headrace_models.hashtags.posts import fingerprints, spelt, text_of
from headrace_models.hashtags.topics import leaders
from headrace_models.messages import Outcome, Result, utc
from headrace_models.model import RegionModel, Rows
from headrace_models.ranking import Ranker, new_ranker
from headrace_models.state import Pages
from headrace_models.text import HASHTAG, SeenIds, characters, hash_names, tokenise

_CHUNK = 512  # So that a chunk's tokens stay in the processor's cache.
_HIDDEN_UNITS = 16
_SUPPORT = 1.5
_TOPIC_WORDS, _TOPIC_TAGS = 10, 5


class HashtagModel(RegionModel):
    """Suggests hashtags for a text, and learns from every tweet.

    >>> model = HashtagModel(HashtagSettings())
    >>> texts = ["The river is rising #flood", "What a goal #WorldCup"]
    >>> _ = model.learn(Tweets.of(time=[0, 60], text=texts, user=["ann", "bo"]))
    >>> model.answer(HashtagQuery(text="Another goal!")).tags[0].tag
    'WorldCup'
    """

    fixed_settings = ("topics", "max_words", "max_tags", "max_users", "max_ids")

    def __init__(self, settings: HashtagSettings) -> None:
        self._options = learning.Options(
            float(settings.confidence),
            _SUPPORT * settings.confidence,
            settings.half_life / math.log(2),
            settings.topic_memory / math.log(2),
        )
        self._memory = new_memory(settings)
        self._ranker = new_ranker(PRIOR_WEIGHTS.tolist(), _HIDDEN_UNITS)
        self._calibration = confidence.new_weights()
        self._ids, self._posts = SeenIds(settings.max_ids), SeenIds(settings.max_ids)
        self._pages = Pages()

    def learn(self, batch: Tweets) -> Outcome:
        if len(batch) <= _CHUNK:
            return Outcome(self._learn(batch))
        chunks = (batch[start : start + _CHUNK] for start in range(0, len(batch), _CHUNK))
        return Outcome([result for chunk in chunks for result in self._learn(chunk)])

    def _learn(self, batch: Tweets) -> list[Result]:
        ids = hash_names(batch.id.tolist())
        wanted = self._ids.add(ids) | batch.deleted
        if not wanted.all():
            batch, ids = batch[wanted], ids[wanted]
        tokens, users = tokenise(batch.text.tolist()), hash_names(batch.user.tolist())
        text, time = text_of(tokens), np.array(batch.time)
        repeat = ~self._posts.add(fingerprints(text, users, time))
        arrivals = learning.Arrivals(
            time, ids, users, np.array(batch.deleted), np.array(batch.repost), repeat
        )
        self._memory = with_room_for(self._memory, len(batch), len(tokens.hashes))
        found = learning.learn(self._memory, self._ranker, self._calibration, text, arrivals, self._options)
        tags: dict[int, list[ScoredTag]] = {}
        for row, name, score in zip(
            found.rows.tolist(), spelt(found.spellings), found.scores.tolist(), strict=True
        ):
            tags.setdefault(row, []).append(ScoredTag(name, round(score, 3)))
        return [
            Suggestion(time=utc(time.item(row)), tweet=batch.id[row], user=batch.user[row], tags=own)
            for row, own in tags.items()
        ]

    def answer(self, query: HashtagQuery) -> HashtagAnswer:
        tokens, user = tokenise([query.text]), hash_names([query.user]).item()
        now = max(self._memory.progress["now"].item(), -math.inf if query.time is None else query.time)
        shown = tokens.hashes[tokens.kinds == HASHTAG]
        slots, scores = learning.suggest(
            self._memory,
            self._ranker,
            self._calibration,
            text_of(tokens, tags_shown=True),
            user,
            shown,
            float(now),
            query.count,
        )
        names = spelt(self._memory.tags.spellings[slots])
        return HashtagAnswer(
            [ScoredTag(name, round(score, 3)) for name, score in zip(names, scores.tolist(), strict=True)]
        )

    def current(self) -> dict[str, Topic]:
        """The topics that are in use, under keys that last while a topic drifts."""
        topics, tags = self._memory.topics, self._memory.tags
        weights = topics.shared["weight"] / max(topics.shared["weight"].sum(), 1e-9)
        words = leaders(topics.counts, topics.spellings, _TOPIC_WORDS)
        labels = leaders(tags.topics, tags.spellings, _TOPIC_TAGS)
        return {
            f"topic-{k}": Topic(
                words=[word.lower() for word in spelt(topics.spellings[words[k][words[k] >= 0]])],
                tags=spelt(tags.spellings[labels[k][labels[k] >= 0]]),
                weight=round(weights.item(k), 3),
            )
            for k in np.argsort(-weights, kind="stable").tolist()
            if weights[k] >= 0.001 and words[k, 0] >= 0
        }

    def quality(self) -> dict[str, float]:
        """Over about the latest thousand tagged tweets, each ranked for before it was learnt."""
        tested, hits, recall = self._memory.progress[["tested", "hits", "recall"]].item()
        return {"hit_at_1": hits / tested, "recall_at_5": recall / tested} if tested else {}

    def rows(self, everything: bool = False) -> Rows:
        parts = memory_parts(self._memory) | self._ids.parts() | {"calibration": self._calibration}
        parts |= {f"posts.{name}": part for name, part in self._posts.parts().items()}
        parts |= {f"ranker.{name}": part for name, part in self._ranker._asdict().items()}
        return self._pages.rows(parts, everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts = self._pages.restore(rows)
        self._memory = restored_memory(self._memory, parts)
        characters.describe_new(self._memory.tags.spellings.ravel())  # This process has not read them yet.
        self._ranker = Ranker(*(parts[f"ranker.{name}"] for name in Ranker._fields))
        self._calibration = parts["calibration"]
        self._ids.restore(parts)
        self._posts.restore({name: parts[f"posts.{name}"] for name in self._posts.parts()})
