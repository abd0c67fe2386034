"""All that a region has learnt, as kernels see it."""

from typing import Any, NamedTuple

import numpy as np

from headrace_models.hashtags.authors import Authors, new_authors
from headrace_models.hashtags.directory import Records, restored, table_parts, with_room
from headrace_models.hashtags.links import Links, new_links
from headrace_models.hashtags.messages import HashtagSettings
from headrace_models.hashtags.tags import Tags, new_tags
from headrace_models.hashtags.topics import Topics, new_topics
from headrace_models.ranking import Singles

EVERYONE = -1
"""The key in `by_topic` of the row that counts every tweet. Topic k has the key k + 1."""

_PROGRESS = np.dtype([("now", "f8"), ("gain", "f8"), ("tested", "f8"), ("hits", "f8"), ("recall", "f8")])
_TABLES = ("topics", "tags", "authors", "by_term", "by_topic", "by_author")


class Memory(NamedTuple):
    topics: Topics
    tags: Tags
    authors: Authors
    by_term: Links
    by_topic: Links
    by_author: Links
    progress: Records
    """The time of the newest tweet, the topics' gain, and fading sums of how well the ranker did."""
    marks: Singles
    """Working space with a number for each tag, all zero between uses."""


def new_memory(settings: HashtagSettings) -> Memory:
    topics = new_topics(settings.topics, settings.max_words)
    width = topics.counts.shape[1]
    return Memory(
        topics,
        new_tags(width, settings.max_tags),
        new_authors(width, settings.max_users),
        by_term=new_links(settings.max_words),
        by_topic=new_links(settings.topics + 1),
        by_author=new_links(settings.max_users, recent_lost=0.0),
        progress=np.array([(-1e12, 1, 0, 0, 0)], _PROGRESS),
        marks=np.zeros(0, np.float32),
    )


def with_room_for(memory: Memory, tweets: int, tokens: int) -> Memory:
    """The memory, grown if need be, so that it can learn that many tweets and tokens."""
    more = tokens, tokens, tweets, tokens, 2 * tweets, tweets
    return _with_tables(memory, [with_room(table, count) for table, count in zip(memory, more, strict=False)])


def memory_parts(memory: Memory) -> dict[str, Any]:
    return {"progress": memory.progress} | {
        f"{name}.{key}": part for name in _TABLES for key, part in table_parts(getattr(memory, name)).items()
    }


def restored_memory(empty: Memory, parts: dict[str, Any]) -> Memory:
    empty.progress[:] = parts["progress"]
    tables = [
        restored(table, {key: parts[f"{name}.{key}"] for key in table_parts(table)})
        for name, table in zip(_TABLES, empty, strict=False)
    ]
    return _with_tables(empty, tables)


def _with_tables(memory: Memory, tables: list[Any]) -> Memory:
    tag_slots = len(tables[_TABLES.index("tags")].born)
    marks = memory.marks if len(memory.marks) == tag_slots else np.zeros(tag_slots, np.float32)
    return Memory._make([*tables, memory.progress, marks])
