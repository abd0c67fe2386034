import json

import pytest

from headrace.errors import HeadraceError
from headrace.inputs.markup import words
from tests.streams.inputs.helpers import GOOD, NOON, decode, rows


@pytest.mark.parametrize(
    ("rule", "sensor"),
    [
        ("a.b", "7"),
        ("list[1].c", "y"),
        ("list.0.c", "x"),
        ("list[-1].c", "y"),
        ("flat.key", "f"),
        ('a."x.y"', "q"),
        ("text.inner", "i"),
        ("100% {a.b}/{list[0].c}", "100% 7/x"),
        ("absent | empty | list[5] | a.b | flat.key", "7"),
        ("{absent}-{a.b} | a.b", "7"),
        ("{a}", None),
        ("a.b.c", None),
    ],
)
def test_rules(rule, sensor):
    message = {"a": {"b": 7, "x.y": "q"}, "list": [{"c": "x"}, {"c": "y"}], "flat.key": "f", "empty": ""}
    message |= {"text": '{"inner": "i"}', "time": 1, "value": 2}
    decoded = decode("readings", [message], fields={"sensor": rule})
    assert (
        decoded.batch.sensor.tolist() == [sensor] if sensor else decoded.rejected == [(0, "missing: sensor")]
    )


def test_a_constant_replaces_a_field_or_stands_in_for_its_rule():
    messages = [GOOD["gps"] | {"region": "own", "city": "rome"}, GOOD["gps"]]
    constants = {"region": "paris"}
    assert decode("gps", messages, constants=constants).batch.region.tolist() == ["paris", "paris"]
    both = decode("gps", messages, constants=constants, fields={"region": "city"})
    assert both.batch.region.tolist() == ["rome", "paris"]


def test_metrics_become_readings_and_a_message_is_used_whole_or_not_at_all():
    def message(**data):
        return {"device": {"id": "gh"}, "time": 1, "data": data}

    messages = [message(t=1, rh=None), message(t=2, rh="wet"), message(), message(co2=3)]
    decoded = decode("readings", messages, metrics=("data.*",), fields={"sensor": "{device.id}.{metric}"})
    assert rows(decoded.batch, "sensor", "value") == [("gh.t", 1), ("gh.rh", None), ("gh.co2", 3)]
    assert decoded.source.tolist() == [0, 0, 3]
    assert [(index, why.split(":")[0]) for index, why in decoded.rejected] == [(1, "invalid"), (2, "missing")]


def test_a_wildcard_leaves_out_what_other_fields_read():
    messages = [{"sensor": "gh", "time": 1, "t": 2}, {"time": 1, "rh": 3}]
    assert rows(decode("readings", messages, metrics=("*",)).batch, "sensor", "value") == [
        ("gh.t", 2),
        ("rh", 3),
    ]


def test_metrics_in_a_list():
    message = {"id": "gh", "all": [{"name": "t", "at": 1, "v": 2}, {"name": "t", "at": 2, "v": 3}]}
    fields = {"sensor": "{id}.{item.name}", "time": "item.at", "value": "item.v"}
    batch = decode("readings", [message], metrics=("all.*",), fields=fields).batch
    assert rows(batch, "sensor", "time", "value") == [("gh.t", 1, 2), ("gh.t", 2, 3)]


def test_two_metrics_are_never_mixed_into_one_sensor():
    message, metrics = {"time": 1, "in": {"t": 20}, "out": {"t": 5}}, ("in.t", "out.t", "absent")
    assert "same sensor" in decode("readings", [message], metrics=metrics).rejected[0][1]
    batch = decode("readings", [message], metrics=metrics, fields={"sensor": "metric_path"}).batch
    assert rows(batch, "sensor", "value") == [("in.t", 20), ("out.t", 5)]


def test_too_many_metrics():
    decoded = decode("readings", [{"time": 1, "all": [0] * 10_001}], metrics=("all.*",))
    assert decoded.rejected[0][1].startswith("oversized") and not len(decoded.batch)


def test_geojson_points():
    point = {"type": "Point", "coordinates": [2.5, 48.5]}
    places = [point, {"type": "Feature", "geometry": point}, None, {"coordinates": [[1, 2], [3, 4]]}]
    decoded = decode("tweets", [GOOD["tweets"] | {"geo": place} for place in places], fields={"point": "geo"})
    assert rows(decoded.batch, "lat", "lon") == [(48.5, 2.5), (48.5, 2.5), (None, None)]
    assert decoded.rejected[0][0] == 3


def test_kafka_timestamps():
    messages = [None, {"sensor": "a", "value": 1}, GOOD["readings"], {"sensor": "a", "value": 1}]
    decoded = decode("readings", messages, [0, 5000, 6500, -1], time_source="kafka")
    assert (decoded.batch.time.tolist(), decoded.rejected[1]) == ([5, 6.5], (3, "missing: time"))


def test_a_mastodon_feed():
    def update(**status):
        common = {"created_at": "2024-03-01T12:00:00.000Z", "account": {"acct": "ann"}, "reblog": None}
        return {"event": "update", "payload": json.dumps(common | status)}

    content = '<p>Fire &amp; smoke <a href="https://x.example/t">#<span>Rome</span></a></p><p>now</p>'
    messages = [
        update(id="1", content=content),
        {"event": "notification", "payload": "{}"},
        update(id="2", content="", reblog={"content": "<p>old</p>"}),
        {"event": "delete", "payload": "1"},
    ]
    fields = {
        "id": "payload.id | payload",
        "time": "payload.created_at | $kafka_time",
        "text": "payload.content | payload.reblog.content",
        "user": "payload.account.acct",
        "repost": "payload.reblog != null",
        "deleted": "event == delete",
    }
    decoded = decode(
        "tweets", messages, [9000] * 4, fields=fields, html=True, only=("event == update | delete",)
    )
    assert rows(decoded.batch, "id", "time", "text", "user", "repost", "deleted") == [
        ("1", NOON, "Fire & smoke #Rome now", "ann", False, False),
        ("2", NOON, "old", "ann", True, False),
        ("1", 9, "", None, False, True),
    ]
    assert (decoded.rejected, decoded.skipped) == ([], 1)


def test_a_jetstream_feed():
    def commit(operation, collection, key, **record):
        body = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": key}
        return {
            "did": "d",
            "time_us": int(NOON) * 10**6,
            "commit": body | ({"record": record} if record else {}),
        }

    messages = [
        commit("create", "post", "a", text="hi", langs=["de", "en"]),
        commit("create", "like", "b", subject={}),
        {"did": "d", "kind": "identity"},
        commit("create", "repost", "c", subject={}),
        commit("create", "post", "e", text="salut", langs=["fr"]),
        commit("delete", "post", "a"),
    ]
    fields = {
        "id": "{did}/{commit.rkey}",
        "time": "time_us",
        "text": "commit.record.text",
        "repost": "commit.collection == app.bsky.feed.repost",
        "deleted": "commit.operation == delete",
    }
    only = (
        "commit.collection == app.bsky.feed.post | app.bsky.feed.repost",
        "commit.record.langs == en | null",
    )
    decoded = decode("tweets", messages, fields=fields, only=only, constants={"text": ""})
    assert rows(decoded.batch, "id", "time", "text", "repost", "deleted") == [
        ("d/a", NOON, "hi", False, False),
        ("d/c", NOON, "", True, False),
        ("d/a", NOON, "", False, True),
    ]
    assert (decoded.source.tolist(), decoded.skipped) == ([0, 3, 5], 3)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a<br/>b<BR>c", "a b c"),
        ('<a title="1 > 0">x</a>y', "xy"),
        ("a<script>b<p>c</script><!-- d -->e", "a e"),
        ("1 < 2 &lt;b&gt; &#233;", "1 < 2 <b> é"),
        ("&#" + "9" * 5000 + ";", "\ufffd"),
        ("<a " * 30_000, " ".join(["<a"] * 30_000)),
    ],
    ids=range(6),
)
def test_html_is_reduced_to_its_words(markup, text):
    assert words(markup) == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": {"vehicel": "a"}}, "did you mean vehicle"),
        ({"fields": {"vehicle": "{a"}}, "brace"),
        ({"fields": {"vehicle": "a | "}}, "empty path"),
        ({"constants": {"lat": 100}}, "constants: invalid: lat"),
        ({"only": ("kind = post",)}, "is not a test"),
        ({"metrics": ("a",)}, "only readings"),
    ],
)
def test_a_faulty_mapping_is_refused_at_once(options, message):
    with pytest.raises(HeadraceError, match=message):
        decode("gps", [], **options)
