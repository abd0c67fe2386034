"""Tweets: everyday talk by people with favourite topics, and a local incident in each hour."""

import numpy as np

from headrace.demo import talk
from headrace.demo.grid import Points, lat_lon, street_at
from headrace.demo.names import AVENUES, STREETS, people
from headrace.demo.plan import DISTRICT_SHARES, Plan, pick, scatter
from headrace_models.batches import Floats, Ints, Texts, Tweets
from headrace_models.messages import HOUR, MINUTE

_PEOPLE = 1500
_PEAK_AN_HOUR = 1000
_INTERESTS = 3
_TAGGED_SHARE = 0.45
_STREET_NAMES = np.array(AVENUES + STREETS, object)
_TAGS, _SUBJECTS, _REMARKS = ([text.split("|") for text in texts] for texts in zip(*talk.TOPICS, strict=True))


class Posts:
    def __init__(self, plan: Plan) -> None:
        self._plan, count = plan, plan.scaled(_PEOPLE)
        self._people = people(count)
        self._interests = plan.random("authors").integers(len(talk.TOPICS), size=(count, _INTERESTS))

    def tweets(self, hour: int) -> Tweets:
        random = self._plan.random("tweets", hour)
        incidents = [self._incident(random, hour, borough) for borough in range(self._plan.boroughs)]
        tweets = Tweets.concat([self._everyday(random, hour), *incidents])
        tweets.id[:] = [f"{hour}-{number}" for number in range(len(tweets))]
        return tweets

    def _everyday(self, random: np.random.Generator, hour: int) -> Tweets:
        time = self._plan.arrivals(random, hour, _PEAK_AN_HOUR)
        count = len(time)
        author = random.integers(len(self._people), size=count)
        topic = self._interests[author, random.integers(_INTERESTS, size=count)]
        located = "On " + random.choice(_STREET_NAMES, count) + ": "
        text = np.where(random.random(count) < 0.2, located, _any(random, talk.OPENINGS, count))
        text += pick(random, _SUBJECTS, topic) + " "
        text += pick(random, _REMARKS, topic) + _any(random, talk.ENDINGS, count)
        text += np.where(random.random(count) < _TAGGED_SHARE, " #" + pick(random, _TAGS, topic), "")
        district = random.choice(len(DISTRICT_SHARES), count, p=DISTRICT_SHARES)
        point = self._plan.near(random, author % self._plan.boroughs, district, 3.0)
        return self._written(time, author, text, np.where(random.random(count) < 0.4, point, np.nan))

    def _incident(self, random: np.random.Generator, hour: int, borough: int) -> Tweets:
        incident = talk.INCIDENTS[(hour + borough) % len(talk.INCIDENTS)]
        count = round(random.uniform(25, 90) * self._plan.scale / self._plan.boroughs)
        district = random.integers(len(DISTRICT_SHARES), size=1)
        scene = self._plan.near(random, np.array([borough]), district, 2.0)[0]
        time = (hour + random.random()) * HOUR + random.gamma(1.5, 6 * MINUTE, count).clip(max=50 * MINUTE)
        text = _any(random, talk.OPENINGS, count) + _any(random, incident.sights, count)
        text += f" on {street_at(scene)}" + _any(random, talk.ENDINGS, count)
        text[random.random(count) < _TAGGED_SHARE] += f" #{incident.tag}"
        point = np.where(random.random(count) < 0.75, scene + 0.9 * scatter(random, count), np.nan)
        return self._written(time.round(3), random.integers(len(self._people), size=count), text, point)

    def _written(self, time: Floats, author: Ints, text: Texts, point: Points) -> Tweets:
        lat, lon = lat_lon(point)
        sentences = [one[0].upper() + one[1:] for one in text.tolist()]
        return Tweets.of(time=time, user=self._people[author], text=sentences, lat=lat, lon=lon)


def _any(random: np.random.Generator, choices: str, count: int) -> Texts:
    return random.choice(np.array(choices.split("|"), object), count)
