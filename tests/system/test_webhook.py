import time

from headrace.testing.system import wait_for
from tests.system.support import notes, receiver

RULES = [{"name": "frost", "below": 0}]


def cold_snap(sensor, end):
    """A minute apart, and falling through zero shortly before `end`."""
    return [
        {"sensor": sensor, "time": end - 60 * n, "value": 0.25 * n - 1 + n % 2 / 50} for n in range(60, 0, -1)
    ]


def alerts(hook):
    return [body["result"]["sensor"] for body in hook.bodies if body["result"]["type"] == "alert"]


def test_history_stays_quiet_and_an_outage_loses_nothing(headrace):
    with receiver() as hook:
        headrace.settings |= {"webhook": hook.url, "sensors.alerts": RULES}
        hook.status, now = 503, time.time()
        worker = headrace.up("sensors")
        headrace.send("readings", cold_snap("last-year", now - 365 * 86_400) + cold_snap("first", now))
        assert "503" in notes(worker, "running")
        headrace.send("readings", cold_snap("second", now))
        headrace.drain("sensors")  # The pipeline goes on meanwhile.
        assert {alert["sensor"] for alert in headrace.results("sensors", "alert")} == {
            "last-year",
            "first",
            "second",
        }
        worker.stop()

        hook.status = 200
        worker = headrace.up("sensors")
        wait_for(lambda: sorted(alerts(hook)) == ["first", "second"], 30)
        assert {body["id"] for body in hook.bodies} <= {
            result["id"] for result in headrace.results("sensors")
        }
        worker.stop()

        hook.status = 400
        headrace.up("sensors")
        headrace.send("readings", cold_snap("third", now))
        assert "answers 400" in wait_for(headrace.rejected, 30)[0]["reason"]
        assert sorted(alerts(hook)) == ["first", "second"]
        assert not any("s3cret" in one.log.read_text() for one in headrace.workers)
