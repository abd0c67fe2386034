import json
import random

import msgspec
import pytest

from headrace.inputs.decoding import field_names
from headrace.inputs.encoding import encode
from headrace.inputs.records import MAX_RECORD_BYTES, RECORDS
from headrace_models.batches import EVERY_REGION
from tests.streams.inputs.helpers import GOOD, NOON, NOW, decode, rows

KINDS = {"malformed", "missing", "invalid", "oversized", "tombstone", "future"}
# A test that always holds sends messages the way of a mapping.
BOTH_WAYS = pytest.mark.parametrize("options", [{}, {"only": ("absent == null",)}], ids=["plain", "mapped"])


def reading(extra):
    return b'{"sensor":"a","time":1,"value":1,"extra":%b}' % extra


@BOTH_WAYS
@pytest.mark.parametrize(
    ("stream", "change", "reason"),
    [
        ("readings", None, "tombstone"),
        ("readings", b"", "malformed"),
        ("readings", b"[1]", "malformed"),
        ("readings", b'{"sensor":"a","time":1}', "missing: value"),
        ("readings", b'{"sensor":"\xff","time":1,"value":1}', "malformed: not UTF-8"),
        ("readings", reading(b'"\xff"'), "malformed: not UTF-8"),
        ("readings", reading(b"[" * 100 + b"]" * 100), "malformed: nested"),
        ("readings", reading(b"[" * 100_000), "malformed: nested"),
        ("readings", reading(b'"%b"' % (b"x" * MAX_RECORD_BYTES)), "oversized"),
        ("readings", {"value": float("nan")}, "malformed"),
        ("readings", {"value": "inf"}, "invalid: value"),
        ("readings", {"value": 10**400}, "invalid"),
        ("readings", {"value": True}, "invalid: value"),
        ("readings", {"sensor": None}, "missing: sensor"),
        ("readings", {"sensor": ""}, "invalid: sensor"),
        ("readings", {"sensor": "x" * 257}, "invalid: sensor"),
        ("readings", {"sensor": 10**256}, "invalid: sensor"),
        ("readings", {"time": None}, "missing: time"),
        ("readings", {"time": "1899-01-01"}, "invalid: time"),
        ("readings", {"time": NOW + 601}, "future"),
        ("gps", {"lat": 90.1}, "invalid: lat"),
        ("gps", {"occupied": 2}, "invalid: occupied"),
        ("gps", {"region": ""}, "invalid: region"),
        ("gps", {"region": "a\n"}, "invalid: region"),
        ("trips", {"start": NOON + 1}, "invalid: the trip ends before"),
        ("checkins", {"rating": 5}, "invalid: rating"),
        ("tweets", {"text": "x" * 100_001}, "invalid: text"),
        ("tweets", {"text": None}, "missing: text"),
        ("tweets", {"lat": 1}, "missing: one of"),
        ("tweets", {"deleted": True}, "missing: id"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_record_is_rejected_and_its_neighbours_are_used(stream, change, reason, options):
    good = GOOD[stream]
    decoded = decode(stream, [good, good | change if isinstance(change, dict) else change, good], **options)
    assert decoded.source.tolist() == [0, 2]
    assert rows(decoded.batch) == rows(decode(stream, [good, good]).batch)
    assert [(index, why[: len(reason)]) for index, why in decoded.rejected] == [(1, reason)]


@BOTH_WAYS
def test_records_at_the_limits_are_used(options):
    messages = [reading(b"[" * 99 + b"]" * 99), reading(b'"\\"%b"' % (b"[" * 500))]
    messages.append({"sensor": "é" * 256, "time": NOW + 600, "value": None})
    assert decode("readings", messages, **options).source.tolist() == [0, 1, 2]


@BOTH_WAYS
def test_values_as_producers_write_them(options):
    loose = {"vehicle": 7, "time": "2024-03-01T12:00:00Z", "lat": "1.5", "lon": 2, "other": {"a": []}}
    messages = [loose | {"occupied": flag, "region": 5} for flag in (1, "True", "0", False)]
    found = rows(decode("gps", messages, **options).batch, "vehicle", "time", "lat", "region", "occupied")
    assert found == [("7", NOON, 1.5, "5", flag) for flag in (True, True, False, False)]


def test_records_never_merge_or_split():
    whole = json.dumps(GOOD["readings"]).encode()
    decoded = decode("readings", [whole[:16], whole[16:], whole + b"\n" + whole, whole + b"," + whole, whole])
    assert decoded.source.tolist() == [4]


def test_a_deletion_without_a_region_is_for_every_region():
    deletion = {"time": 1, "id": 5, "deleted": True}
    batch = decode("tweets", [deletion, deletion | {"region": "a", "text": "x"}, GOOD["tweets"]]).batch
    assert rows(batch, "region", "id", "text") == [
        (EVERY_REGION, "5", ""),
        ("a", "5", ""),
        ("default", None, "hello"),
    ]


ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 0.1 + 0.2, 7.0, 91, 10**30, 1e308, NOON + 1 / 3, [], [1], {}, {"a": 1}),
    *("", " ", "a", "default", "\0", "é😀", "\ud800", "1", "NaN", "null", "2024-03-01", "{", '{"a":1}'),
]


def random_message(rng, stream):
    changed = rng.sample(RECORDS[stream].__struct_fields__, rng.randrange(3))
    value = json.dumps(GOOD[stream] | {name: rng.choice(ODD_VALUES) for name in changed}).encode()
    place = rng.randrange(len(value))
    return rng.choices([value, None, value[:place] + rng.randbytes(1) + value[place + 1 :]], [20, 1, 4])[0]


@pytest.mark.parametrize("stream", RECORDS)
@pytest.mark.parametrize(
    "options", [{}, {"html": True, "only": ("time.a != 1",)}, {"fields": {}, "time_format": "%Y-%m-%d"}]
)
def test_each_message_has_one_fate_whatever_its_neighbours(stream, options):
    rng = random.Random(stream)
    messages = [random_message(rng, stream) for _ in range(600)]
    names = [name for name in decode(stream, []).batch.dtypes() if name != "clock"]
    together, alone = (
        decode(stream, messages, **options),
        [decode(stream, [one], **options) for one in messages],
    )
    assert rows(together.batch, *names) == [row for one in alone for row in rows(one.batch, *names)]
    assert together.rejected == [(index, why) for index, one in enumerate(alone) for _, why in one.rejected]
    assert len(together.source) + len(together.rejected) + together.skipped == len(messages)
    assert {why.partition(":")[0] for _, why in together.rejected} <= KINDS
    assert len(together.source) > 100 and msgspec.json.encode(together.rejected)


@pytest.mark.parametrize("stream", RECORDS)
def test_encoded_records_are_read_back_exactly_under_any_options(stream):
    rng = random.Random(stream)
    messages = [random_message(rng, stream) for _ in range(600)]
    deletions = [{"time": 1, "id": 1, "deleted": True, "region": region} for region in (None, "default")]
    batch = decode(stream, messages + deletions).batch
    values = encode(stream, batch)
    assert rows(decode(stream, values).batch) == rows(batch)
    options = {"time_source": "kafka", "only": ("a == b",), "html": True, "time_format": "%Y"}
    mixed = decode(stream, [{"a": "c"}, *values, None], [0] * (len(values) + 2), **options)
    assert rows(mixed.batch) == rows(batch)
    assert (mixed.source[0], mixed.skipped, mixed.rejected[0][0]) == (1, 1, len(values) + 1)


def test_field_names():
    value = json.dumps({"a": {"b": 1, "c": [{"d": 2}]}, "e": '{"f": 1}', "g": {}}).encode()
    assert field_names(value) == ["a.b", "a.c[0].d", "e.f", "g"]
    assert field_names(b"not JSON") == []


def test_names_inside_text_inside_text_are_not_followed_for_ever():
    inner = '{"a":' * 99 + "%s" + "}" * 99
    value = inner % 1
    for _ in range(8):
        value = inner % json.dumps(value)
    assert len(field_names(value.encode())[0].split(".")) <= 200


def test_json_schemas_can_be_made():
    schema = msgspec.json.schema(RECORDS["gps"])["$defs"]["Position"]
    assert schema["required"] == ["vehicle", "time", "lat", "lon", "occupied"]
