"""Hashtag suggestions from topics, words, authors and trends, all learnt online."""

from headrace_models.hashtags.messages import (
    HashtagAnswer,
    HashtagQuery,
    HashtagSettings,
    ScoredTag,
    Suggestion,
    Topic,
)
from headrace_models.hashtags.model import HashtagModel

__all__ = [
    "HashtagAnswer",
    "HashtagModel",
    "HashtagQuery",
    "HashtagSettings",
    "ScoredTag",
    "Suggestion",
    "Topic",
]
