"""The events model: batches go through the kernels, and what they find goes to the stories."""

import math
from collections.abc import Mapping

import numpy as np

from headrace_models.batches import Tweets
from headrace_models.events import scan, usual
from headrace_models.events.memory import Memory
from headrace_models.events.messages import Event, EventAnswer, EventQuery, EventSettings
from headrace_models.events.recent import erase
from headrace_models.events.search import new_scratch
from headrace_models.events.stories import MAX_OPEN, Stories
from headrace_models.events.story import Member, Story
from headrace_models.events.texts import Post, Texts
from headrace_models.events.words import MAX_TEXT, Reader
from headrace_models.local_time import local_seconds
from headrace_models.messages import DAY, Outcome, QueryError
from headrace_models.model import RegionModel, Rows
from headrace_models.state import Pages
from headrace_models.text import SeenIds, hash_names, slots, tokenise


class EventDetector(RegionModel):
    """Finds wide and local events in one region's tweets.

    >>> detector = EventDetector(EventSettings(warm_up=0))
    >>> _ = detector.learn(Tweets.of(time=range(0, 60_000, 20), text=[f"chat{n % 500}" for n in range(3000)]))
    >>> texts = [f"Flood at the {place}" for place in ("mill", "school", "bridge", "park", "station")]
    >>> [started] = detector.learn(Tweets.of(time=range(60_000, 60_005), text=texts))
    >>> started.status, started.keywords, started.size
    ('started', ['flood'], 5)
    """

    fixed_settings = ("max_tweets", "max_words")

    def __init__(self, settings: EventSettings) -> None:
        self._settings, self._reader = settings, Reader(settings.ignore)
        self._memory = Memory(settings.max_tweets, settings.max_words)
        self._stories = Stories(settings, self._memory, self._reader)
        self._seen, self._texts, self._pages = SeenIds(2 * self._memory.max_tweets), Texts(), Pages()
        self._scratch = new_scratch()
        rules = (
            settings.false_alerts,
            settings.min_reports,
            settings.window,
            settings.quiet,
            settings.warm_up,
        )
        self._rules = np.array([(*rules, self._seen.capacity)], scan.RULES)

    def learn(self, batch: Tweets) -> Outcome:
        texts = [text[:MAX_TEXT] for text in batch.text.tolist()]
        posts = list(zip(batch.id.tolist(), texts, strict=True))
        arrivals, memory, seen = self._arrivals(batch, texts), self._memory, self._seen
        row = 0
        while row < len(batch):
            self._pass_time(batch.clock[row], -math.inf if batch.deleted[row] else batch.time[row])
            if batch.deleted[row]:
                self._delete(batch.id[row], arrivals.id[row], batch.time[row])
                row += 1
                continue
            self._maintain(len(batch) - row)
            first, newest = row, int(memory.totals["tweets"][0])
            row = scan.scan(
                memory.recent,
                memory.words,
                memory.habits,
                scan.Seen(seen.index, seen.keys, seen.added),
                self._stories.open,
                memory.totals,
                self._rules,
                self._scratch,
                arrivals,
                first,
                memory.max_tweets,
            )
            numbers = arrivals.numbers[first:row].tolist()
            self._attend(
                newest + 1, [post for post, n in zip(posts[first:row], numbers, strict=True) if n > 0]
            )
        late = f"late: more than {self._settings.window:g} s before the region's newest tweet; raise window"
        return self._outcome([(row, late) for row in (arrivals.numbers == scan.LATE).nonzero()[0].tolist()])

    def _arrivals(self, batch: Tweets, texts: list[str]) -> scan.Arrivals:
        tokens = tokenise(texts)
        return scan.Arrivals(
            time=np.array(batch.time),
            clock=np.array(batch.clock),
            local_time=np.array(local_seconds(batch.time, self._settings.timezone)),
            lat=np.array(batch.lat),
            lon=np.array(batch.lon),
            id=hash_names(batch.id.tolist()),
            user=hash_names(batch.user.tolist()),
            repost=batch.repost | np.array([text.startswith("RT @") for text in texts], np.bool_),
            deleted=np.array(batch.deleted),
            starts=tokens.starts,
            words=self._reader.keys(tokens),
            numbers=np.zeros(len(batch), np.int64),
        )

    def _maintain(self, rows: int) -> None:
        self._memory.make_room()
        self._seen.reserve(rows)
        totals = self._memory.totals
        if totals["age"][0] >= totals["faded"][0] + DAY:
            totals["faded"] += DAY
            usual.fade(self._memory.words, totals, 0.5 ** (DAY / self._settings.half_life))

    def _attend(self, number: int, posts: list[Post]) -> None:
        """Act on what a scan found. `posts` are those of the tweets that it took, from `number` on."""
        stories, search, totals = self._stories, self._scratch.search[0], self._memory.totals[0]
        self._texts.extend(number, posts)
        for number, serial, score, *rest in self._scratch.joins[: search["joins"]].tolist():
            story = stories.all[serial]
            story.score = max(story.score, score)
            stories.add(story, Member(*self._texts[number], *rest))
        if search["score"]:
            self._take_burst()
        if search["score"] or search["due"]:
            stories.update_grown(float(totals["newest"]))
        self._texts.forget_up_to(int(totals["learnt"]))

    def _take_burst(self) -> None:
        tweets, search = self._memory.recent.tweets, self._scratch.search[0]
        run = self._scratch.best_run[: search["length"]][::-1]
        ring_slots = run["number"] % len(tweets)
        details = tweets[["time", "lat", "lon", "weight"]][ring_slots].tolist()
        members = [
            Member(*self._texts[n], *rest) for n, rest in zip(run["number"].tolist(), details, strict=True)
        ]
        fresh = [member for member, taken in zip(members, run["taken"], strict=True) if not taken]
        others = [member for member, taken in zip(members, run["taken"], strict=True) if taken]
        # Until the burst has an event, its tweets must not count as the background of their own place.
        tweets["event"][ring_slots[~run["taken"]]] = -1
        story = self._stories.take_burst(
            fresh, others, int(search["word"]), float(search["score"]), self._newest
        )
        tweets["event"][ring_slots[~run["taken"]]] = story.serial

    def _delete(self, tweet: str | None, key: int, time: float) -> None:
        if tweet is None:
            return
        self._seen.add(np.array([key]))
        recent, serial = self._memory.recent, 0
        if (slot := slots.find(recent.lookup, recent.ids, key)) >= 0:
            newest, serial = int(self._memory.totals["tweets"][0]), int(recent.tweets["event"][slot])
            number = newest - (newest - slot) % len(recent.tweets)
            erase(recent, self._memory.words, number)
            self._texts.erase(number)
        self._stories.delete(tweet, serial, max(float(time), self._newest))

    @property
    def is_warm(self) -> bool:
        return bool(self._memory.totals["age"][0] >= self._settings.warm_up)

    @property
    def _newest(self) -> float:
        return float(self._memory.totals["newest"][0])

    def _pass_time(self, clock: float, time: float) -> None:
        if len(going := self._stories.open):
            now = max(time, scan.region_time(self._memory.totals[0], clock))
            if now >= going["last"].min() + self._settings.quiet:
                self._stories.end_quiet(now)

    def _outcome(self, rejected: list[tuple[int, str]]) -> Outcome:
        results, self._stories.results = self._stories.results, []
        return Outcome(results, rejected)

    def advance(self, clock: float) -> Outcome:
        self._pass_time(clock, -math.inf)
        return self._outcome([])

    def answer(self, query: EventQuery) -> EventAnswer:
        if (query.lat is None) != (query.lon is None):
            raise QueryError("Give both lat and lon, or neither.")
        until = self._newest if query.time is None else query.time
        found = [story for story in self._stories.all.values() if _matches(story, query, until)]
        largest = sorted(found, key=lambda story: -story.size)[: query.count]
        return EventAnswer(
            events=[story.summary() for story in sorted(largest, key=lambda story: -story.start)],
            total=len(found),
            warming_up=not self.is_warm,
        )

    def current(self) -> dict[str, Event]:
        """Open events, and then the latest of those of the past two days."""
        since = self._newest - 2 * DAY
        recent = [story for story in self._stories.all.values() if story.ended is None or story.last > since]
        recent.sort(key=lambda story: (story.ended is not None, -story.last))
        return {story.name: story.summary() for story in recent[:MAX_OPEN]}

    def quality(self) -> dict[str, float]:
        days = (float(self._memory.totals["age"][0]) - self._settings.warm_up) / DAY
        return {"alerts_per_day": self._stories.started / max(days, 1.0)} if days >= 0 else {}

    def rows(self, everything: bool = False) -> Rows:
        parts = self._memory.parts() | self._seen.parts() | {"started": self._stories.started}
        return (
            self._pages.rows(parts, everything)
            | self._texts.rows(everything)
            | self._stories.rows(everything)
        )

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts = self._pages.restore(rows)
        self._memory.restore(parts)
        self._seen.restore(parts)
        self._texts.restore(rows, int(self._memory.totals["learnt"][0]))
        self._stories.restore(rows, parts["started"])


def _matches(story: Story, query: EventQuery, until: float) -> bool:
    if story.start > until or story.last < until - query.window:
        return False
    if query.lat is None or query.lon is None:
        return True
    circle = story.circle
    return circle is not None and circle.is_within(query.lat, query.lon, query.radius + circle.radius)
