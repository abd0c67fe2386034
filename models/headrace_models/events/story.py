"""One event: its tweets, and the words, headline and place that describe it."""

import math
from typing import Any

from msgspec import Struct

from headrace_models.events.description import Description, Profile
from headrace_models.events.messages import Event, EventResult, Status
from headrace_models.events.place import Circle
from headrace_models.messages import utc

SAMPLE_HEAD, SAMPLE_TAIL = 40, 40
"""An event is described by this many of its first and of its latest tweets."""
TYPICAL_TWEETS = 10


class Member(Struct, array_like=True):
    id: str | None
    text: str
    time: float
    lat: float
    lon: float
    weight: float


class Story(Struct):
    serial: int
    name: str
    start: float
    last: float
    score: float
    size: int = 0
    reported: int = 0
    """Its size in the latest result."""
    ended: float | None = None
    members: list[Member] = []
    triggers: list[int] = []
    """The words of the latest bursts that joined it."""
    profile: Profile = {}
    keywords: list[str] = []
    keys: list[int] = []
    headline: str = ""
    typical: list[str] = []
    circle: Circle | None = None

    def add(self, member: Member) -> Member | None:
        """Count a tweet, and return the member that it pushes out of the sample."""
        self.size += 1
        self.start = min(self.start, member.time)
        self.members.append(member)
        if len(self.members) <= SAMPLE_HEAD + SAMPLE_TAIL:
            return None
        place = SAMPLE_HEAD
        while self.members[place].id in self.typical:  # What is on show must be found if it is deleted.
            place += 1
        return self.members.pop(place)

    def adopt(self, description: Description) -> None:
        # An event makes its own words usual, but they tell of it no less.
        self.profile = {
            word: (weight, max(telling, self.profile.get(word, (0.0, 0.0))[1]))
            for word, (weight, telling) in description.profile.items()
        }
        self.keywords, self.keys = description.keywords, description.keys
        ranked = [self.members[member] for member in description.order]
        self.headline = ranked[0].text if ranked else ""
        self.typical = [member.id for member in ranked if member.id is not None][:TYPICAL_TWEETS]

    def _fields(self) -> dict[str, Any]:
        fields = {
            "event": self.name,
            "open": self.ended is None,
            "start": utc(self.start),
            "last": utc(self.last),
            "keywords": self.keywords,
            "headline": self.headline,
            "tweets": self.typical,
            "size": self.size,
            "score": round(self.score / math.log(10), 1),
        }
        if circle := self.circle:
            fields |= {
                "lat": round(circle.lat, 5),
                "lon": round(circle.lon, 5),
                "radius": round(circle.radius, 0),
            }
        return fields

    def summary(self) -> Event:
        return Event(**self._fields())

    def result(self, status: Status, time: float) -> EventResult:
        fields = self._fields()
        if status == "started":
            fields["tweets"] = [member.id for member in self.members if member.id is not None]
        return EventResult(time=utc(time), status=status, **fields)
