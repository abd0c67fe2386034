import re
import signal
import socket
import subprocess
import time

from headrace.demo.show import available_port
from headrace.servers.process import free_port
from headrace.testing.system import COMMAND, wait_for
from tests.system.showroom import running_demo

FORECAST = re.compile(r"^\d\d:\d\d:\d\d  \S+/\S+ +[\d.]+  [\d.]+ to [\d.]+ ", re.MULTILINE)


def test_it_prints_forecasts_ignores_real_settings_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "headrace.toml").write_text('prefix = "production"')
    with running_demo(tmp_path, '--set=pipelines=["sensors"]', HEADRACE_PREFIX="production") as demo:
        wait_for(lambda: FORECAST.search(demo.output()))
        began = time.monotonic()
        wait_for(lambda: len(FORECAST.findall(demo.output())) >= 4)
        assert time.monotonic() - began > 1  # Slow enough to read.
        assert "This city is simulated" in demo.output()
        assert f"See it all at {demo.worker.url}" in demo.output()
        assert demo.worker.request("/page/site")[1]["topics"]["readings"] == "headrace.readings"

        demo.worker.process.send_signal(signal.SIGINT)
        assert demo.worker.process.wait(30) == 0
        assert "Traceback" not in demo.output()
        assert not demo.folder.exists()
        free_port(int(demo.system.kafka.rpartition(":")[2]))


def test_it_keeps_away_from_other_servers(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    command = [
        *COMMAND,
        "demo",
        f"--port={free_port()}",
        f"--kafka-port={free_port()}",
        f"--set=kafka={address}",
    ]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "throw-away servers of its own" in ended.stderr


def test_a_port_that_is_taken_gives_way_to_a_free_one():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        taken = holder.getsockname()[1]
        assert available_port(taken) != taken
    assert available_port(taken) == taken
