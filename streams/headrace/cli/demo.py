"""The command that shows the whole system at work."""

from typing import Annotated

from typer import Option

from headrace.cli.options import Assignments, KafkaPort, Port


def demo(
    port: Port = None,
    kafka_port: KafkaPort = None,
    seed: Annotated[int, Option(min=0, help="Another number gives another city.")] = 0,
    assignments: Assignments = None,
) -> None:
    """Run all six pipelines on a simulated city, with throw-away data."""
    from headrace.demo import show

    show.run(port, kafka_port, seed, assignments or [])
