"""What the models of text share: the tokeniser, a table of hashes, and a memory of tweet ids."""

from headrace_models.text.seen import SeenIds, hash_names
from headrace_models.text.tokens import EMOJI, HASHTAG, LINK, MENTION, NUMBER, WORD, Tokens, tokenise

__all__ = [
    "EMOJI",
    "HASHTAG",
    "LINK",
    "MENTION",
    "NUMBER",
    "WORD",
    "SeenIds",
    "Tokens",
    "hash_names",
    "tokenise",
]
