"""Each guide, with the settings and the sample message that its page shows."""

import copy
import json
import random
import re
import time
from datetime import UTC, datetime

import pytest

from headrace.demo import simulate
from headrace.testing.system import wait_for
from tests.pages import examples
from tests.system.support import printed, receiver, store, wait_for_checkpoints, write_lines

HOUR, DAY = 3600, 86_400


@pytest.fixture
def hook():
    with receiver() as server:
        yield server


def follow(system, guide, hook=None):
    """Save the guide's settings, and give its sample message."""
    page = f"docs/guides/{guide}.md"
    text = re.sub(r"https://chat\.example[^\"]*", hook.url if hook else "", examples(page, "toml")[0])
    (system.folder / "headrace.toml").write_text(text)
    return json.loads(examples(page, "json")[0])


def told(hook, **fields):
    return [body for body in hook.bodies if fields.items() <= body["result"].items()]


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def test_frost_alerts(headrace, hook):
    sample, noise = follow(headrace, "frost-alerts", hook), random.Random(0)

    def cooling(device, end):
        """A message a second. It ends just above zero, so only a forecast can tell of frost."""
        return [
            sample
            | {
                "device": {"id": device},
                "ts": end - left,
                "data": {
                    "temperature": round(0.03 + left * 0.05 + noise.gauss(0, 0.003), 3),
                    "humidity": noise.randint(78, 84),
                },
            }
            for left in range(400, -1, -1)
        ]

    headrace.send("readings", [sample, *cooling("old-wing", time.time() - 30 * DAY)])
    assert "north-wing.humidity" in headrace.cli("check", "readings").stdout
    headrace.up("sensors")
    headrace.send("readings", cooling("south-wing", time.time()))

    alert = wait_for(lambda: told(hook, type="alert", sensor="south-wing.temperature"), 60)[0]
    assert alert["text"].startswith("Alert frost raised for south-wing")
    for metric in ("temperature", "humidity"):
        wait_for(lambda metric=metric: told(hook, kind="silent", sensor=f"south-wing.{metric}"), 60)
    assert "old-wing.temperature" in {alert["sensor"] for alert in headrace.results("sensors", "alert")}
    assert "old-wing" not in str(hook.bodies)


def test_two_cities(headrace):
    sample, noise = follow(headrace, "two-cities"), random.Random(0)
    # The rush is at eight by the local clock, also after Chicago's has gone forward on 10 March.
    stands = {"lisbon": (38.7139, -9.1393), "chicago": (41.8786, -87.6403)}
    march = datetime(2024, 2, 26, tzinfo=UTC).timestamp()

    def eight(city, day):
        return march + day * DAY + (8 if city == "lisbon" else 14 if day < 13 else 13) * HOUR

    def trip(city, start):
        record, (lat, lon) = copy.deepcopy(sample) | {"city": city}, stands[city]
        for end, moment, north in [("pickup", start, 0), ("dropoff", start + 900, 0.06)]:
            record[end]["at"] = iso(moment)
            record[end]["where"]["coordinates"] = [
                lon + noise.gauss(0, 1e-4),
                lat + north + noise.gauss(0, 1e-4),
            ]
        return record

    rushes = [
        (eight(city, day) + noise.uniform(-1800, 1800), city)
        for day in range(14)
        for city in stands
        for _ in range(30)
    ]
    headrace.send("trips", [trip(city, start) for start, city in sorted(rushes)])
    assert "lisbon" in headrace.cli("check", "trips").stdout
    headrace.up("rideshare")
    headrace.drain("rideshare")

    def advice(city, moment, region=None):
        lat, lon = stands[city]
        query = {
            "region": region or city,
            "time": iso(moment),
            "from_lat": lat + 0.001,
            "from_lon": lon,
            "to_lat": lat + 0.06,
            "to_lon": lon,
        }
        return printed(
            headrace.cli("ask", "rideshare", *(f"{name}={value}" for name, value in query.items()))
        )[0]

    for city, (lat, lon) in stands.items():
        answer = advice(city, eight(city, 14) - 300)
        assert answer["should_wait"]
        assert (answer["spots"][0]["lat"], answer["spots"][0]["lon"]) == pytest.approx((lat, lon), abs=1e-3)
        assert not advice(city, eight(city, 14) + 6 * HOUR)["should_wait"]
    assert not advice("lisbon", eight("lisbon", 14), region="chicago")["should_wait"]


def test_newsroom(headrace, hook):
    sample, now, noise = follow(headrace, "newsroom", hook), time.time(), random.Random(0)
    headrace.settings["emit_from"] = iso(now - 300)

    def post(user, key, moment, text=None):
        commit = sample["commit"] | {"rkey": key, "record": {"text": text}}
        if text is None:
            commit = {"operation": "delete", "collection": commit["collection"], "rkey": key}
        return sample | {"did": user, "time_us": int(moment * 1e6), "commit": commit}

    def burst(words, start):
        fillers = [
            "huge",
            "look",
            "sirens",
            "crowds",
            "wow",
            "scary",
            "nearby",
            "unreal",
            "loud",
            "avoid",
            "crews",
            "stay",
        ]
        return [
            post(
                f"did:plc:{words[0]}{n}",
                f"{words[0]}{n}",
                start + 4 * n,
                " ".join([*noise.sample(words, 3), *noise.sample(fillers, 2), f"ref{n}x"]),
            )
            for n in range(40)
        ]

    usual = simulate("tweets", now - 2 * DAY, now - 10, scale=0.5)
    feed = [
        post(user, f"k{n}", moment, text)
        for n, (user, moment, text) in enumerate(
            zip(usual.user, usual.time.tolist(), usual.text, strict=True)
        )
        if text
    ]
    live = burst(["zeppelin", "crashed", "velodrome", "wreckage"], now - 240)
    feed += burst(["volcano", "erupted", "lava", "ashfall"], now - 6 * HOUR) + live + live
    like = sample | {"commit": {"operation": "create", "collection": "app.bsky.feed.like", "rkey": "x"}}
    headrace.send("tweets", [like, *sorted(feed, key=lambda message: message["time_us"])])
    worker = headrace.up("events")
    headrace.drain("events")

    def reports():
        return [
            event
            for event in headrace.results("events")
            if {"zeppelin", "velodrome"} & set(event["keywords"])
        ]

    announced = wait_for(lambda: [body for body in hook.bodies if body["id"] == reports()[0]["id"]], 30)
    assert len(announced) == len({event["event"] for event in reports()}) == 1
    assert reports()[-1]["size"] <= len(live)
    assert "volcano" not in str(headrace.results("events"))
    assert headrace.rejected() == []

    def stored():
        wait_for_checkpoints(worker)
        client, prefix = store(headrace), headrace.settings["prefix"]
        return b"".join(
            row
            for key in [f"{prefix}:events:current", *client.keys(f"{prefix}:events:?:rows")]
            for row in client.hvals(key)
        )

    headline = next(
        one["headline"] for one in worker.ask("events")["events"] if one["event"] == reports()[0]["event"]
    )
    quoted = next(message for message in live if message["commit"]["record"]["text"] == headline)
    traces = [headline.encode(), f"{quoted['did']}/{quoted['commit']['rkey']}".encode()]
    wait_for(lambda: all(trace in stored() for trace in traces), 30)
    headrace.send("tweets", [post(quoted["did"], quoted["commit"]["rkey"], time.time())])
    headrace.drain("events")
    assert reports()[-1]["status"] == "updated"
    assert reports()[-1]["headline"] not in ("", headline)
    wait_for(lambda: not any(trace in stored() for trace in traces), 30)


def test_the_example_of_the_plugin(headrace):
    exec(examples("docs/testing.md", "python")[0], names := {})
    names["test_our_readings_are_understood"](headrace)


def test_the_example_of_ones_own_pipeline(headrace):
    (headrace.folder / "highs.py").write_text(examples("docs/own-pipeline.md", "python")[0])
    records = [
        {"sensor": "roof", "time": 1_700_000_000 + n, "value": value}
        for n, value in enumerate([3, 1, 4, 2, 5])
    ]
    for part in (records[:3], records[3:]):
        worker = headrace.up("highs:pipeline")
        headrace.send("readings", part)
        wait_for(lambda part=part: worker.ask("highs", sensor="roof").get("value") == part[-1]["value"], 30)  # noqa: B023
        worker.stop()
    by_run = printed(headrace.cli("run", "highs:pipeline", write_lines(headrace.folder / "r.jsonl", records)))
    assert headrace.results("highs") == by_run
    assert [high["value"] for high in by_run] == [3, 4, 5]
