"""A private Apache Kafka and Redis on loopback."""

import base64
import contextlib
import fcntl
import json
import secrets
import subprocess
import time
import uuid
from pathlib import Path
from typing import IO, Self

from headrace.errors import HeadraceError
from headrace.servers import programs
from headrace.servers.discovery import ADDRESSES, LOCK
from headrace.servers.process import LOOPBACK, Server, free_port

_JVM_OPTIONS = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]
QUICK_START = "-XX:TieredStopAtLevel=1"
"""Java starts in half the time, and takes about 40% more CPU under load."""
_OLD_SERVERS_SECONDS = 25


def single_node(address: str, controller: str) -> dict[str, object]:
    """The properties of a broker that is a whole cluster."""
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
        "listeners": f"PLAINTEXT://{address},CONTROLLER://{controller}",
        "log.segment.bytes": 256 << 20,
        "log.cleaner.dedupe.buffer.size": 16 << 20,
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 2,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
        "group.initial.rebalance.delay.ms": 0,
        "broker.heartbeat.interval.ms": 500,
        "broker.session.timeout.ms": 4000,  # A restart after a crash waits this long.
        "num.network.threads": 2,
        "num.io.threads": 4,
        "socket.send.buffer.bytes": -1,
        "socket.receive.buffer.bytes": -1,
    }


class Kafka(Server):
    """One KRaft node. `properties` and `java_options` may be changed before a start."""

    name = "Kafka"

    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(folder, port)
        self.address, controller = f"{LOOPBACK}:{self.port}", f"{LOOPBACK}:{free_port()}"
        self.properties = single_node(self.address, controller) | {"log.dirs": folder / "data"}
        self.java_options = [*_JVM_OPTIONS, QUICK_START]

    def prepare(self) -> list[str]:
        java = [programs.java(), *self.java_options, "-cp", f"{programs.kafka_jars()}/*"]
        config = self.folder / "server.properties"
        # JSON's escapes are also those of Java's properties.
        config.write_text(
            "".join(f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in self.properties.items())
        )
        if not (self.folder / "data/meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            command = [
                *java,
                "kafka.tools.StorageTool",
                "format",
                f"--cluster-id={cluster}",
                f"--config={config}",
            ]
            formatting = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            if formatting.returncode:
                raise HeadraceError(f"Kafka could not format {self.folder}: {formatting.stdout[-800:]}")
        return [*java, "kafka.Kafka", str(config)]

    def answers(self) -> bool:
        return b"Kafka Server started" in self.log.read_bytes()


class Redis(Server):
    """With a password and an append-only file. `options` may be changed before a start."""

    name = "Redis"

    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(folder, port)
        self.password = secrets.token_hex(16)
        self.url = f"redis://:{self.password}@{LOOPBACK}:{self.port}"
        self.options: dict[str, object] = {
            "bind": LOOPBACK,
            "port": self.port,
            "requirepass": self.password,
            "dir": folder,
            "appendonly": "yes",
            "save": "",
            "rdbcompression": "no",
        }

    def prepare(self) -> list[str]:
        config = self.folder / "redis.conf"
        config.touch(0o600)
        lines = (
            f"{key} {json.dumps(str(value), ensure_ascii=False)}\n" for key, value in self.options.items()
        )
        config.write_text("".join(lines))
        return [programs.redis_server(), str(config)]

    def answers(self) -> bool:
        return b"eady to accept connections" in self.log.read_bytes()


class LocalServers:
    """Both servers, with their data in `folder`, for the length of a `with` block."""

    def __init__(self, folder: Path, kafka_port: int = 0) -> None:
        self.folder = folder.expanduser().resolve()
        try:
            self.kafka, self.redis = Kafka(self.folder / "kafka", kafka_port), Redis(self.folder / "redis")
        except OSError as error:
            raise HeadraceError(f"Cannot keep data in {folder}: {error.strerror}.") from None
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            # This process holds the first lock, and the servers the second until they have shut down.
            owner, servers = (
                cleanup.enter_context((self.folder / name).open("w")) for name in (LOCK, "servers.lock")
            )
            if not (_lock(owner, 1) and _lock(servers, _OLD_SERVERS_SECONDS)):
                raise HeadraceError(f"Another Headrace is using {self.folder}. Stop it, or give --data-dir.")
            addresses = self.folder / ADDRESSES
            addresses.unlink(missing_ok=True)
            try:
                free_port(self.kafka.port)
            except OSError:
                raise HeadraceError(
                    f"Port {self.kafka.port} is taken. Give --kafka-port, or join a broker with --kafka and "
                    "--redis."
                ) from None
            for server in (self.redis, self.kafka):
                cleanup.callback(server.stop)
                server.start(holding=(servers.fileno(),))
            for server in (self.redis, self.kafka):
                server.wait_until_ready()
            addresses.touch(0o600)
            addresses.write_text(json.dumps(self.addresses))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def addresses(self) -> dict[str, str]:
        """The settings that lead to these servers."""
        return {"kafka": self.kafka.address, "redis": self.redis.url}


def _lock(file: IO[str], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.05)
    return False
