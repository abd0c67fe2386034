import http.client
import json
import signal
import socket
import time
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from headrace.testing.system import wait_for
from tests.system.support import (
    MEAN,
    START,
    jobs,
    published_means,
    readings,
    running_means,
    wait_for_checkpoints,
)

TOKEN = "correct-horse-battery"


def test_tables_results_rejections_and_metrics(headrace):
    headrace.settings["gauges"] = ["probe-1?"]
    worker = headrace.up("sensors")
    headrace.send("readings", [*readings(0, 1200), b"junk"])
    headrace.drain("sensors")
    wait_for_checkpoints(worker)

    keys, after = [], ""
    while after is not None:
        _, page = worker.request(f"/api/sensors/table?count=5&after={after}")
        keys, after = keys + [row["key"] for row in page["rows"]], page["next"]
    assert keys == sorted(f"probe-{n}" for n in range(12))
    _, page = worker.request("/api/sensors/table?prefix=probe-1")
    assert page["total"] == 3
    assert page["rows"][0]["value"]["values"] == worker.ask("sensors", sensor="probe-1")["values"]

    _, newest = worker.request("/api/sensors/results?key=probe-2&type=forecast&count=3")
    assert (
        newest["results"]
        == [one for one in headrace.results("sensors", "forecast") if one["sensor"] == "probe-2"][-3:]
    )
    assert worker.request("/api/rejections")[1]["rejections"] == headrace.rejected()

    families = text_string_to_metric_families(worker.request("/metrics")[1])
    samples = [sample for family in families for sample in family.samples]

    def total(name, **labels):
        found = [one.value for one in samples if one.name == name and labels.items() <= one.labels.items()]
        assert found, name
        return sum(found)

    assert total("headrace_events_read_total") == 1200
    assert total("headrace_results_written_total") == len(headrace.results("sensors"))
    assert total("headrace_records_rejected_total", reason="malformed") == 1
    assert total("headrace_lag") == total("headrace_checkpoint_age_seconds") == 0
    assert total("headrace_state_bytes") > 1000
    assert total("headrace_latency_seconds_count") >= 2
    assert total("headrace_model_quality") > 0
    assert {one.labels["sensor"] for one in samples if one.name == "headrace_forecast"} == {
        "probe-10",
        "probe-11",
    }
    expected = worker.ask("sensors", sensor="probe-10")["values"][0]
    assert total("headrace_forecast", sensor="probe-10", steps="1", bound="expected") == expected


def test_bad_requests_name_their_cause(headrace):
    worker = headrace.up("sensors")
    for path, body, status, words in [
        ("/api/sensors/ask", b"{", 400, "JSON"),
        ("/api/sensors/ask", {}, 400, "sensor"),
        ("/api/sensors/ask", {"sensor": "a", "horizon": 10**6}, 400, "horizon"),
        ("/api/sensors/ask", {"sensor": "a" * 100_000}, 413, "at most"),
        ("/api/sensors/ask", {"sensor": "nobody"}, 422, "nobody"),
        ("/api/nothing/ask", {}, 404, "sensors"),
        ("/api/sensors/table?count=100000", None, 400, "count"),
    ]:
        found, answer = worker.request(path, body)
        assert (found, words in answer["error"]) == (status, True), answer
    assert worker.request("/api/status", Host="rebound.example")[0] == 403


def test_other_addresses_need_a_token(headrace):
    refused = headrace.up(MEAN, "--host=0.0.0.0", wait=False)
    assert refused.process.wait(60) == 1
    assert "needs a token" in refused.log.read_text()
    headrace.settings |= {"token": TOKEN, "allowed_hosts": ["headrace.example"]}
    worker = headrace.up(MEAN)
    assert (
        worker.request("/api/status")[0] == worker.request("/metrics", Authorization="Bearer wrong")[0] == 401
    )
    assert worker.request("/api/status", Authorization=f"Bearer {TOKEN}", Host="headrace.example")[0] == 200
    browser = http.client.HTTPConnection(urlsplit(worker.url).netloc)
    browser.request("GET", f"/?token={TOKEN}")
    cookie = browser.getresponse().getheader("Set-Cookie")
    assert "HttpOnly" in cookie
    assert worker.request("/api/status", Cookie=cookie.split(";")[0])[0] == 200
    assert TOKEN not in worker.log.read_text()


def test_a_stream_delivers_results_while_another_client_reads_nothing(headrace):
    worker = headrace.up(MEAN)
    address = urlsplit(worker.url)
    with socket.create_connection((address.hostname, address.port)) as deaf:
        deaf.sendall(b"GET /api/mean/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        listener = http.client.HTTPConnection(address.netloc, timeout=60)
        listener.request("GET", "/api/mean/stream?key=probe-1")
        stream = listener.getresponse()
        headrace.send("readings", readings(0, 120))
        events = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        assert [next(events)["mean"] for _ in range(10)] == running_means(readings(0, 120))["probe-1"]
        listener.close()
        flood = [{"sensor": "flood", "time": START + 200 + n, "value": 1} for n in range(200_000)]
        headrace.send("readings", flood)
        assert len(published_means(headrace)["flood"]) == len(flood)
        assert worker.stop() == 0


def test_both_workers_give_the_same_answers_or_ask_to_retry(headrace):
    first, second = headrace.up(MEAN), headrace.up(MEAN)
    headrace.send("readings", readings(0, 120))
    headrace.drain(MEAN)
    wait_for(lambda: len({job["worker"] for job in jobs(first) if job["state"] == "running"}) == 2, 30)

    def answers(worker, records):
        return {
            sensor: worker.ask("mean", sensor=sensor)["mean"] == means[-1]
            for sensor, means in running_means(records).items()
        }

    assert all(answers(first, readings(0, 120)).values())
    assert all(answers(second, readings(0, 120)).values())

    second.process.send_signal(signal.SIGSTOP)
    refusals = []
    for sensor in running_means(readings(0, 12)):
        connection = http.client.HTTPConnection(urlsplit(first.url).netloc)
        connection.request("POST", "/api/mean/ask", json.dumps({"sensor": sensor}))
        if (response := connection.getresponse()).status != 200:
            refusals.append((response.status, response.getheader("Retry-After")))
            break
    assert refusals == [(503, "1")]
    headrace.send("readings", readings(120, 240))
    headrace.drain(MEAN)
    time.sleep(0.5)
    second.process.send_signal(signal.SIGCONT)  # It wakes with stale models, and must not answer from them.
    assert all(answers(second, readings(0, 240)).values())
