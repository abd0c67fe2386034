"""Users' text on a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot move the cursor or forge a line."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
