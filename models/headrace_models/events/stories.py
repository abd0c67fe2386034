"""The life of events: bursts start or join them, and they grow, end, lose tweets and are forgotten."""

import math
from collections.abc import Mapping
from functools import partial

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from headrace_models.events.description import KEYWORDS, Description, describe
from headrace_models.events.memory import MAX_CLAIMS, OPEN_EVENT, Memory
from headrace_models.events.messages import EventSettings, Status
from headrace_models.events.place import Circle, locate
from headrace_models.events.story import Member, Story
from headrace_models.events.usual import overall_shares
from headrace_models.events.words import Reader
from headrace_models.messages import DAY, HOUR, Result
from headrace_models.model import Rows
from headrace_models.text import tokenise

MAX_OPEN = 200
GROWTH = 1.5
"""An event is updated each time that it has grown by this factor."""
SAME_COSINE, SAME_OVERLAP = 0.35, 0.14
"""A burst belongs to an event if it is this much like it."""
LATE_OVERLAP, LATE_LOCAL_COSINE = 0.5, 0.6
"""It takes more once the event has ended, as nobody is told of the burst then."""
WIDE_AFTERMATH, LOCAL_AFTERMATH = 3 * DAY, 6 * HOUR
"""For so long after an event, a burst on the same subject is no news..."""
RESURGENCE = 20
"""...until such bursts have brought as many tweets as the event had, and at least this many."""
_PREFIX = "event/"


class Stories:
    """Every event that is kept. `open` is the kernels' view of those that go on."""

    def __init__(self, settings: EventSettings, memory: Memory, reader: Reader) -> None:
        self._settings, self._memory, self._reader = settings, memory, reader
        self.all: dict[int, Story] = {}
        self.open = np.zeros(0, OPEN_EVENT)
        self.started = 0
        self.results: list[Result] = []
        self._by_tweet: dict[str, Story] = {}
        self._changed: set[int] = set()

    def add(self, story: Story, member: Member) -> None:
        if member.id is not None:
            self._by_tweet[member.id] = story
        if member.weight:
            story.last = max(story.last, member.time)
        dropped = story.add(member)
        if dropped and dropped.id is not None:
            self._by_tweet.pop(dropped.id, None)
        self._changed.add(story.serial)

    def take_burst(
        self, fresh: list[Member], others: list[Member], word: int, score: float, now: float
    ) -> Story:
        """Give the fresh tweets of a burst to the event that it is like, or to a new one."""
        burst = self._describe(fresh + others)
        story = self._most_like(burst, self._locate(fresh), now)
        is_new = story is None
        if story is None:
            self.started += 1
            name = xxh3_64_hexdigest(f"{now} {word} {self.started}".encode())[:12]
            story = self.all[self.started] = Story(self.started, name, now, now, score)
            self.open = np.append(self.open, np.zeros(1, OPEN_EVENT))
            self.open["serial"][-1] = story.serial
        for member in fresh:
            self.add(story, member)
        story.score = max(story.score, score)
        if word not in burst.common:
            story.triggers = [word, *(key for key in story.triggers if key != word)][: MAX_CLAIMS - KEYWORDS]
        if is_new:
            self._report(story, "started", now)
            self._make_room(now)
        elif story.ended is None:
            self._show(story)
        return story

    def _most_like(self, burst: Description, circle: Circle | None, now: float) -> Story | None:
        best, best_likeness = None, 1.0
        for story in self.all.values():
            if (likeness := _likeness(story, burst, circle, now)) >= best_likeness:
                best, best_likeness = story, likeness
        return best

    def update_grown(self, now: float) -> None:
        for serial in self.open["serial"][self.open["room"] <= 0].tolist():
            self._report(self.all[serial], "updated", now)

    def end_quiet(self, now: float) -> None:
        """End the events that have been quiet for long enough, each at its own time."""
        for last, serial in sorted(self.open[["last", "serial"]].tolist()):
            if now >= last + self._settings.quiet:
                self._end(self.all[serial], last + self._settings.quiet)

    def _end(self, story: Story, time: float) -> None:
        story.ended = time
        self.open = self.open[self.open["serial"] != story.serial]
        self._report(story, "ended", time)

    def _make_room(self, now: float) -> None:
        if len(self.open) > min(MAX_OPEN, self._settings.max_events):
            self._end(self.all[int(self.open["serial"][self.open["last"].argmin()])], now)
        for story in [story for story in self.all.values() if story.ended is not None]:
            if len(self.all) > self._settings.max_events or story.last < now - self._settings.retention:
                self._forget(story)

    def _forget(self, story: Story) -> None:
        del self.all[story.serial]
        self._changed.add(story.serial)
        for member in story.members:
            if member.id is not None and self._by_tweet.get(member.id) is story:
                del self._by_tweet[member.id]

    def delete(self, tweet: str, serial: int, now: float) -> None:
        """Take a tweet out of its event, which is `serial` if the tweet is recent."""
        if story := self._by_tweet.pop(tweet, None) or self.all.get(serial):
            story.members = [member for member in story.members if member.id != tweet]
            story.size -= 1
            self._report(story, "updated", max(now, story.ended or now))
            if not story.members:
                if story.ended is None:
                    self._end(story, now)
                self._forget(story)

    def _describe(self, members: list[Member]) -> Description:
        tokens = tokenise([member.text for member in members])
        weights = np.array([member.weight for member in members])
        usual = partial(overall_shares, self._memory.words, self._memory.totals)
        return describe(tokens, self._reader.keys(tokens), weights, usual)

    def _locate(self, members: list[Member]) -> Circle | None:
        points = [(member.lat, member.lon) for member in members if member.weight]
        return locate(points, self._memory.recent.tweets, int(self._memory.totals["tweets"][0]))

    def _report(self, story: Story, status: Status, time: float) -> None:
        story.adopt(self._describe(story.members))
        story.circle, story.reported = self._locate(story.members), story.size
        if story.ended is None:
            self._show(story)
        self._changed.add(story.serial)
        self.results.append(story.result(status, time))

    def _show(self, story: Story) -> None:
        """Tell the kernels which tweets an open event claims."""
        claims = [*story.keys, *story.triggers, *[0] * MAX_CLAIMS][:MAX_CLAIMS]
        circle = story.circle or Circle(0.0, 0.0, math.inf)
        room = math.ceil(GROWTH * story.reported) - story.size
        entry = (story.serial, story.last, room, circle.lat, circle.lon, circle.reach, claims)
        self.open[np.flatnonzero(self.open["serial"] == story.serial)[0]] = entry

    def rows(self, everything: bool) -> Rows:
        serials, self._changed = list(self.all) if everything else sorted(self._changed), set()
        return {
            f"{_PREFIX}{serial}": msgspec.msgpack.encode(self.all[serial]) if serial in self.all else None
            for serial in serials
        }

    def restore(self, rows: Mapping[str, bytes], started: int) -> None:
        found = [
            msgspec.msgpack.decode(row, type=Story) for name, row in rows.items() if name.startswith(_PREFIX)
        ]
        self.all = {story.serial: story for story in sorted(found, key=lambda story: story.serial)}
        self.started = started
        self._by_tweet = {
            member.id: story
            for story in self.all.values()
            for member in story.members
            if member.id is not None
        }
        going = [story for story in self.all.values() if story.ended is None]
        self.open = np.zeros(len(going), OPEN_EVENT)
        self.open["serial"] = [story.serial for story in going]
        for story in going:
            self._show(story)


def _likeness(story: Story, burst: Description, circle: Circle | None, now: float) -> float:
    """1 or more if a burst belongs to an event."""
    there, is_over = story.circle, story.ended is not None
    if is_over and (
        now - story.last > (LOCAL_AFTERMATH if circle or there else WIDE_AFTERMATH)
        or story.size - story.reported >= max(story.reported, RESURGENCE)
    ):
        return 0.0
    if circle and there and not there.is_within(circle.lat, circle.lon, there.reach + circle.reach):
        return 0.0
    cosine = burst.cosine(story.profile)
    if is_over and (circle or there):
        return cosine / LATE_LOCAL_COSINE  # The name of a street is not enough.
    if circle and not there:
        return cosine / SAME_COSINE
    return max(
        cosine / SAME_COSINE, burst.overlap(story.profile) / (LATE_OVERLAP if is_over else SAME_OVERLAP)
    )
