"""Choosing among results without decoding them."""

from typing import Annotated, Any

from msgspec import Meta, Struct


class Selection(Struct):
    type: Annotated[str | None, Meta(description="Only these types, separated by commas.")] = None
    key: Annotated[str | None, Meta(description="Only this sensor or region.")] = None

    def pick(self, records: list[Any]) -> list[Any]:
        if self.key is not None:
            key = self.key.encode()
            records = [record for record in records if record.key == key]
        openings = (
            tuple(b'{"type":"%b"' % name.encode() for name in self.type.split(",")) if self.type else b"{"
        )
        return [record for record in records if (record.value or b"").startswith(openings)]
