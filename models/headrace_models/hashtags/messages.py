"""The settings, query, answer and results of the hashtag model."""

from typing import Annotated

from msgspec import Meta, Struct

from headrace_models.messages import DAY, Count, Duration, Query, RegionalResult, Settings

Share = Annotated[float, Meta(ge=0, le=1)]
Capacity = Annotated[int, Meta(ge=64, le=1 << 24)]


class HashtagSettings(Settings, frozen=True, kw_only=True):
    confidence: Annotated[
        Share, Meta(description="The least score of a tag in a suggestion; 1 turns suggestions off")
    ] = 0.7
    topics: Annotated[int, Meta(ge=2, le=256, description="The number of topics")] = 50
    topic_memory: Annotated[
        int, Meta(ge=100, le=10**9, description="Tweets after which the topics' counts have halved")
    ] = 10_000
    half_life: Annotated[Duration, Meta(description="The time after which all counts have halved")] = 90 * DAY
    max_words: Annotated[Capacity, Meta(description="Words kept; those least used make room")] = 65_536
    max_tags: Annotated[Capacity, Meta(description="Tags kept; those least used make room")] = 32_768
    max_users: Annotated[Capacity, Meta(description="Authors kept; the least active make room")] = 65_536
    max_ids: Annotated[Capacity, Meta(description="Tweets among which a repeat is recognised")] = 262_144


class HashtagQuery(Query, frozen=True, kw_only=True):
    text: Annotated[str, Meta(max_length=100_000, description="The text so far; it may be empty")]
    user: Annotated[str, Meta(max_length=256, description="Its author")] | None = None
    count: Annotated[Count, Meta(description="The most tags to suggest")] = 5


class ScoredTag(Struct, frozen=True, gc=False):
    tag: Annotated[str, Meta(description="Without #, in the letter case of its first use")]
    score: Annotated[Share, Meta(description="The chance that the author uses this tag, if any at all")]


class HashtagAnswer(Struct, frozen=True):
    tags: Annotated[list[ScoredTag], Meta(description="Best first")]


class Suggestion(RegionalResult, kw_only=True, tag="suggestion"):
    tweet: Annotated[str | None, Meta(description="The id of a tweet with no hashtag")]
    user: Annotated[str | None, Meta(description="Its author")]
    tags: Annotated[list[ScoredTag], Meta(description="Those that reach the confidence, best first")]


class Topic(Struct, frozen=True):
    words: Annotated[list[str], Meta(description="Its likeliest words")]
    tags: Annotated[list[str], Meta(description="Its likeliest tags")]
    weight: Annotated[Share, Meta(description="Its share of about the latest thousand tweets")]
