"""Connecting to Kafka."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaError

from headrace.errors import HeadraceError, UnreachableError
from headrace.settings import Deployment


def client_options(deployment: Deployment) -> dict[str, Any]:
    security = deployment.kafka_security
    if security.startswith("SASL") and not (deployment.kafka_username and deployment.kafka_password):
        raise HeadraceError(f"kafka_security={security} needs kafka_username and kafka_password.")
    files = deployment.kafka_ca, deployment.kafka_certificate, deployment.kafka_key
    return {
        "bootstrap_servers": deployment.kafka,
        "client_id": deployment.prefix,
        "request_timeout_ms": 15_000,
        "retry_backoff_ms": 10,
        "security_protocol": security,
        "ssl_context": _tls(*files) if security.endswith("SSL") else None,
        "sasl_mechanism": deployment.kafka_mechanism,
        "sasl_plain_username": deployment.kafka_username,
        "sasl_plain_password": deployment.kafka_password,
    }


@cache
def _tls(authority: str | None, certificate: str | None, key: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, key)
    except OSError as error:
        raise HeadraceError(f"Cannot load kafka_ca, kafka_certificate or kafka_key: {error}") from None
    return context


@asynccontextmanager
async def connect(deployment: Deployment) -> AsyncIterator[AIOKafkaClient]:
    """A client that knows all topics, and creates none by asking for them."""
    client = AIOKafkaClient(**client_options(deployment))
    try:
        try:
            await client.bootstrap()
            await client.force_metadata_update()
        except (KafkaError, ValueError) as error:
            cause = await _why_not(client) or type(error).__name__
            raise UnreachableError(f"Cannot reach Kafka at {deployment.kafka}: {cause}") from None
        yield client
    finally:
        await client.close()


async def _why_not(client: AIOKafkaClient) -> str:
    """aiokafka only logs why a connection failed, so make one more to hear it."""
    from aiokafka.conn import create_conn

    names = "ssl_context", "security_protocol", "sasl_mechanism", "sasl_plain_username", "sasl_plain_password"
    try:
        host, port, _ = client.hosts[0]
        options = {name: getattr(client, f"_{name}") for name in names}
        (await create_conn(host, port, request_timeout_ms=3000, **options)).close()
    except (KafkaError, OSError, ValueError) as error:
        return str(error) or type(error).__name__
    return "it connects but does not answer; check kafka_security"
