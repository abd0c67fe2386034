"""Results as messages for people."""

import re
from typing import Any

from headrace.terminal import printable

NOTICE_TYPES = ("alert", "fault", "event")
_LONGEST = 1000
_FAULTS = {"spike": "a spike", "shift": "a sudden shift", "stuck": "a stuck value", "silent": "no readings"}
# Chat services make mentions of @ and #, and links of schemes, domains and Markdown.
_MAGIC = re.compile(r"[@#\]]|:(?=/|[^\W\d])|(?<=\w)\.(?=[^\W\d])")


def slack_body(result: dict[str, Any]) -> dict[str, Any] | None:
    """What the webhook is sent, or None for a result that is no news."""
    if not (sentence := _sentence(result)):
        return None
    inert = _MAGIC.sub("\\g<0>\u200b", printable(" ".join(sentence.split()))[:_LONGEST])
    text = inert.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    flags = {"mrkdwn": False, "link_names": False, "unfurl_links": False, "unfurl_media": False}
    return {"text": text, **flags, "id": result["id"], "result": result}


def _sentence(result: dict[str, Any]) -> str | None:
    match result:
        case {"type": "alert", "rule": rule, "status": status, "sensor": sensor, "probability": probability}:
            return f"Alert {rule} {status} for {sensor} at {result['time']} (probability {probability:.0%})"
        case {"type": "fault", "sensor": sensor, "kind": kind}:
            return f"Sensor {sensor} shows {_FAULTS.get(kind, kind)} at {result['time']}"
        case {"type": "event", "status": "started", "keywords": keywords, "size": size, "headline": headline}:
            subject = f"{', '.join(keywords)} ({size} posts)"
            return f"Event in {result['region']} at {result['time']}: {subject}: {headline}"
    return None
