"""Hashes of many strings: CRC-32 to route keys, and XXH64 for the ids of results."""

import zlib
from typing import Any

import numpy as np

from headrace.packed.spans import Bytes, Spans, copy_bytes
from headrace_models.batches import Ints
from headrace_models.jit import inline, kernel

_ONES = 0xFFFFFFFF
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), _ONES) ^ _ONES for byte in range(256)], np.uint32)
_P1, _P2, _P3, _P4, _P5 = np.array(
    [0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5],
    np.uint64,
)
_ENDING = np.frombuffer(b',"id":"0123456789abcdef"}', np.uint8)
_FIRST_DIGIT = len(',"id":"')


def crc32s(strings: Spans) -> Ints:
    return _crc32s(strings.data, strings.starts, strings.sizes)


def closed_with_ids(lines: Spans) -> Spans:
    """JSON objects that lack their closing brace, each completed with its hash as `id`."""
    return Spans.end_to_end(_closed(lines.data, lines.starts, lines.sizes), lines.sizes + len(_ENDING))


@kernel
def _crc32s(data: Bytes, starts: Ints, sizes: Ints) -> Ints:
    found = np.empty(len(starts), np.int64)
    for row, start in enumerate(starts):
        crc = _ONES
        for at in range(start, start + sizes[row]):
            crc = _CRC_TABLE[(crc ^ data[np.uint64(at)]) & 255] ^ (crc >> 8)
        found[row] = crc ^ _ONES
    return found


@inline
def _rotated(word: Any, bits: int) -> Any:
    return (word << np.uint64(bits)) | (word >> np.uint64(64 - bits))


@inline
def _mixed(lane: Any, word: Any) -> Any:
    return _rotated(lane + word * _P2, 31) * _P1


@kernel
def _xxh64(words: Any, size: int) -> Any:
    """Of the first `size` bytes of `words`, with the seed 0."""
    zero, at = np.uint64(0), 0
    digest = _P5
    if size >= 32:
        a, b, c, d = _P1 + _P2, _P2, zero, zero - _P1
        while at + 4 <= size // 8:
            a, b = _mixed(a, words[at]), _mixed(b, words[at + 1])
            c, d = _mixed(c, words[at + 2]), _mixed(d, words[at + 3])
            at += 4
        digest = _rotated(a, 1) + _rotated(b, 7) + _rotated(c, 12) + _rotated(d, 18)
        for lane in (a, b, c, d):
            digest = (digest ^ _mixed(zero, lane)) * _P1 + _P4
    digest += np.uint64(size)
    for whole in range(at, size // 8):
        digest = _rotated(digest ^ _mixed(zero, words[whole]), 27) * _P1 + _P4
    rest = words[size // 8]
    if size & 4:
        digest = _rotated(digest ^ (rest & np.uint64(_ONES)) * _P1, 23) * _P2 + _P3
        rest >>= np.uint64(32)
    for _ in range(size & 3):
        digest = _rotated(digest ^ (rest & np.uint64(255)) * _P5, 11) * _P1
        rest >>= np.uint64(8)
    digest = (digest ^ digest >> np.uint64(33)) * _P2
    digest = (digest ^ digest >> np.uint64(29)) * _P3
    return digest ^ digest >> np.uint64(32)


@kernel
def _closed(data: Bytes, starts: Ints, sizes: Ints) -> Bytes:
    out, at = np.empty(sizes.sum() + len(sizes) * len(_ENDING), np.uint8), 0
    words = np.zeros(sizes.max() // 8 + 1, np.uint64)
    aligned = words.view(np.uint8)
    for row, size in enumerate(sizes):
        copy_bytes(aligned, 0, data, starts[row], size)
        copy_bytes(out, at, data, starts[row], size)
        copy_bytes(out, at + size, _ENDING, 0, len(_ENDING))
        digest = _xxh64(words, size)
        for digit in range(16):
            nibble = (digest >> np.uint64(60 - 4 * digit)) & np.uint64(15)
            out[np.uint64(at + size + _FIRST_DIGIT + digit)] = _ENDING[np.uint64(_FIRST_DIGIT) + nibble]
        at += size + len(_ENDING)
    return out
