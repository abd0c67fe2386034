"""`headrace up` with no servers given."""

import json
import signal
import socket

import pytest
import redis

from headrace.servers.process import free_port
from headrace.testing.system import System, wait_for
from tests.system.support import MEAN, printed, readings, running_means, write_lines


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_they_stop_with_their_parent_and_their_data_stays(tmp_path, monkeypatch):
    for name in ("XDG_STATE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    folder, port = tmp_path / "my données", free_port()
    with System({}, tmp_path) as system:
        for turn, ending in enumerate([signal.SIGINT, signal.SIGKILL]):
            worker = system.up(MEAN, "--data-dir", folder, "--kafka-port", port)
            redis_port = int(json.loads((folder / "servers.json").read_text())["redis"].rpartition(":")[2])
            with pytest.raises(redis.AuthenticationError):
                redis.Redis(port=redis_port).ping()
            file = write_lines(tmp_path / "readings.jsonl", readings(turn * 100, turn * 100 + 100, sensors=1))
            assert system.cli("replay", "readings", file).returncode == 0
            expected = running_means(readings(0, turn * 100 + 100, sensors=1))["probe-0"]
            tail = "tail", "mean", "--from-start", "--no-follow"
            wait_for(lambda: [one["mean"] for one in printed(system.cli(*tail))] == expected, 60)  # noqa: B023
            if turn:
                second = system.up(MEAN, "--data-dir", folder, wait=False)
                assert second.process.wait(60) == 1
                assert "Another Headrace" in second.log.read_text()
            worker.process.send_signal(ending)
            assert worker.process.wait(60) == (0 if ending == signal.SIGINT else -ending)
            wait_for(lambda: not listening(port) and not listening(redis_port), 60)  # noqa: B023
        assert "headrace up" in system.cli("status").stderr
