"""Quiet logs on standard error, as text or JSON."""

import json
import logging
from datetime import UTC, datetime

from headrace.terminal import printable


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{printable(record.message)}"

    def formatException(self, exception: object) -> str:
        return "\n".join(map(printable, super().formatException(exception).split("\n")))  # type: ignore[arg-type]


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(
            entry | ({"error": self.formatException(record.exc_info)} if record.exc_info else {})
        )


def configure(form: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if form == "json" else _Text())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("headrace").setLevel(logging.INFO)
    # aiokafka logs every retry as an error. What matters reaches a job, which says it once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    logging.getLogger("headrace.runtime.agents").setLevel(logging.ERROR)  # Faust narrates under this name.
    logging.getLogger("asyncio").addFilter(lambda record: "never retrieved" not in record.getMessage())
