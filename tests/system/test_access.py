"""Kafka with SASL and TLS, and Redis with a password and TLS."""

import datetime
import ipaddress

import pytest
from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from headrace.servers.local import LocalServers
from headrace.servers.process import free_port
from headrace.testing.system import System, wait_for
from tests.system.support import MEAN, published_means, readings, running_means

PASSWORD = "kafka-s3cret"
MODULES = "org.apache.kafka.common.security"
PLAIN_USERS = f'{MODULES}.plain.PlainLoginModule required user_app="{PASSWORD}";'


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    today, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(loopback, False).sign(key, hashes.SHA256())
    pem, public, both = serialization.Encoding.PEM, folder / "certificate.pem", folder / "both.pem"
    public.write_bytes(certificate.public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    both.write_bytes(secret + public.read_bytes())
    return public, both


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder, kafka_port, redis_port = tmp_path_factory.mktemp("secured"), free_port(), free_port()
    public, both = self_signed(folder)
    servers, listener = LocalServers(folder), "listener.name.sasl_ssl"
    servers.kafka.properties["listeners"] += f",SASL_SSL://127.0.0.1:{kafka_port}"
    servers.kafka.properties["listener.security.protocol.map"] += ",SASL_SSL:SASL_SSL"
    servers.kafka.properties |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": both,
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        f"{listener}.plain.sasl.jaas.config": PLAIN_USERS,
        f"{listener}.scram-sha-512.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
    }
    servers.redis.options |= {
        "tls-port": redis_port,
        "tls-cert-file": public,
        "tls-key-file": both,
        "tls-auth-clients": "no",
    }
    with servers:
        admin = AdminClient({"bootstrap.servers": servers.kafka.address})
        user = UserScramCredentialUpsertion(
            "app", ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096), PASSWORD.encode()
        )
        admin.alter_user_scram_credentials([user])["app"].result()
        del admin
        yield {
            "kafka": f"127.0.0.1:{kafka_port}",
            "kafka_security": "SASL_SSL",
            "kafka_username": "app",
            "kafka_password": PASSWORD,
            "kafka_ca": str(public),
            "redis": f"rediss://:{servers.redis.password}@127.0.0.1:{redis_port}?ssl_ca_certs={public}",
        }


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_it_works_with_credentials_and_shows_none(secured, tmp_path, mechanism):
    with System(secured | {"kafka_mechanism": mechanism}, tmp_path) as system:
        worker = system.up(MEAN)
        system.send("readings", readings(0, 100))
        assert published_means(system) == running_means(readings(0, 100))
        shown = [worker.request(path)[1] for path in ("/api/status", "/metrics", "/api/page")]
        shown += [worker.log.read_text(), system.cli("status").stdout]
        redis_password = secured["redis"].split(":")[2].partition("@")[0]
        assert PASSWORD not in str(shown)
        assert redis_password not in str(shown)


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("kafka_password", "wrong-s3cret", "Invalid username or password"),
        ("kafka_ca", "", "certificate"),
        ("redis", "wrong-s3cret", "invalid username-password"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(secured, tmp_path, setting, value, cause):
    if setting == "redis":
        value = f"rediss://:{value}@{secured['redis'].partition('@')[2]}"
    settings = {name: given for name, given in (secured | {setting: value}).items() if given}
    with System(settings, tmp_path) as system:
        worker = system.up(MEAN, wait=False)
        wait_for(lambda: "Waiting" in worker.log.read_text(), 60)
        assert cause in worker.log.read_text()
        assert "s3cret" not in worker.log.read_text()
