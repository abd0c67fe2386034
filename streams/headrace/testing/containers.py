"""Kafka and Redis in containers."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from headrace.servers.process import LOOPBACK, free_port

KAFKA_IMAGE = "apache/kafka:4.1.2"
REDIS_IMAGE = "redis:8"
_START_SECONDS = 120


def docker_answers() -> bool:
    try:
        from testcontainers.core.docker_client import DockerClient

        return bool(DockerClient().client.ping())
    except Exception:  # Not installed, no socket, no permission: all mean the same here.
        return False


def kafka_environment(port: int) -> dict[str, str]:
    """The image turns these into the broker's properties."""
    from headrace.servers.local import single_node

    properties = single_node(f"0.0.0.0:{port}", "localhost:29093")
    properties["advertised.listeners"] = f"PLAINTEXT://{LOOPBACK}:{port}"
    return {f"KAFKA_{name.upper().replace('.', '_')}": str(value) for name, value in properties.items()}


@contextmanager
def servers() -> Iterator[dict[str, str]]:
    # testcontainers' own KafkaContainer is for Confluent's image.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    def container(image: str, port: int, ready: str) -> DockerContainer:
        waiting = LogMessageWaitStrategy(ready).with_startup_timeout(_START_SECONDS)
        return DockerContainer(image).with_bind_ports(port, (LOOPBACK, port)).waiting_for(waiting)

    kafka_port, redis_port, password = free_port(), free_port(), secrets.token_hex(16)
    kafka = container(KAFKA_IMAGE, kafka_port, "Kafka Server started").with_envs(
        **kafka_environment(kafka_port)
    )
    redis = container(REDIS_IMAGE, redis_port, "Ready to accept connections").with_command(
        f"redis-server --port {redis_port} --appendonly yes --requirepass {password}"
    )
    with kafka, redis:
        yield {"kafka": f"{LOOPBACK}:{kafka_port}", "redis": f"redis://:{password}@{LOOPBACK}:{redis_port}"}
