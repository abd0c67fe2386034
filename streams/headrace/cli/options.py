"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]
ConfigFile = Annotated[Path | None, Option("--config", help="Settings to read in place of ./headrace.toml.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=COLUMN", help="Read a field from a column of another name."),
]
Kafka = Annotated[str | None, Option("--kafka", metavar="HOST:PORT", help="The Kafka brokers to join.")]
Redis = Annotated[str | None, Option("--redis", metavar="URL", help="The Redis server to join.")]
DataDir = Annotated[
    str | None, Option("--data-dir", help="Where the private Kafka and Redis keep their data.")
]
Port = Annotated[int | None, Option("--port", help="The port of the page and the API: 6066 by default.")]
KafkaPort = Annotated[int | None, Option("--kafka-port", help="The private broker's port: 9092 by default.")]
