"""Says so when nearly every record is rejected for one reason, which most often means a missing mapping."""

import logging
import time
from collections import Counter

from headrace.inputs.decoding import field_names
from headrace.packed.spans import Spans
from headrace.runtime.rejections import kind_of

_SHARE = 0.9
_FEWEST = 3
_WINDOW_SECONDS = 60
log = logging.getLogger(__name__)


class Advice:
    def __init__(self, pipeline: str) -> None:
        self._pipeline = pipeline
        self._began = time.monotonic()
        self._records: Counter[str] = Counter()
        self._rejected: Counter[tuple[str, str]] = Counter()
        self._advice: dict[str, str] = {}

    def observe(self, topic: str, values: Spans, rejected: list[tuple[int, str]]) -> None:
        if time.monotonic() - self._began > _WINDOW_SECONDS and self._records.total() >= _FEWEST:
            self._began, self._records, self._rejected, self._advice = (
                time.monotonic(),
                Counter(),
                Counter(),
                {},
            )
        self._records[topic] += len(values)
        self._rejected.update((topic, kind_of(reason)) for _, reason in rejected)
        enough = max(_FEWEST, _SHARE * self._records[topic])
        common = {
            kind for (where, kind), count in self._rejected.items() if where == topic and count >= enough
        }
        if not common:
            self._advice.pop(topic, None)
        elif topic not in self._advice and (found := [one for one in rejected if kind_of(one[1]) in common]):
            index, reason = found[-1]
            fields = ", ".join(field_names(values.item(index) or b"")[:30])[:1000] or "none"
            self._advice[topic] = (
                f"Nearly every record on {topic} is rejected ({reason}). The fields seen are: {fields}. "
                "Map them in headrace.toml, and try the mapping with `headrace check`."
            )
            log.warning("%s: %s", self._pipeline, self._advice[topic])

    def current(self) -> str | None:
        return " ".join(self._advice.values()) or None
