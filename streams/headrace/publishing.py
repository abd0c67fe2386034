"""Results as the JSON that users read."""

import binascii
import math
import operator

import msgspec
from xxhash import xxh3_64_digest

from headrace.bulk_json import bulk_lines
from headrace_models.messages import Outcome

_encode = msgspec.json.Encoder().encode


def publish(outcome: Outcome, key: str, emit_from: float = -math.inf) -> tuple[list[str], list[bytes]]:
    """The key and the JSON of each result, in order, leaving out those from before `emit_from`."""
    keys = [getattr(result, key) for result in outcome.results]
    lines = [_encode(result)[:-1] for result in outcome.results]
    if outcome.bulk:
        keys = outcome.interleave(keys, outcome.bulk.columns[key].tolist())
        lines = outcome.interleave(lines, bulk_lines(outcome.bulk))
    if emit_from > -math.inf:
        bulk_times = outcome.bulk.columns["time"].tolist() if outcome.bulk else []
        times = outcome.interleave([result.time.timestamp() for result in outcome.results], bulk_times)
        kept = [row for row, time in enumerate(times) if time >= emit_from]
        keys, lines = [keys[row] for row in kept], [lines[row] for row in kept]
    return keys, _closed_with_ids(lines)


def _closed_with_ids(lines: list[bytes]) -> list[bytes]:
    """Each step works on all lines at once, which is three times as fast as formatting them one by one."""
    ids = binascii.hexlify(b"".join(map(xxh3_64_digest, lines)), b"-", 8)
    endings = (b',"id":"%b"}' % ids.replace(b"-", b'"}-,"id":"')).split(b"-")
    return list(map(operator.add, lines, endings))
