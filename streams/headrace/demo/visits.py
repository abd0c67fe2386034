"""Check-ins: people with tastes and habits choose among the venues of a district."""

import numpy as np

from headrace.demo.grid import lat_lon
from headrace.demo.names import FAMILY_NAMES, people
from headrace.demo.plan import DISTRICT_SHARES, Plan, pick, scatter
from headrace.demo.venues import CATEGORIES, NEIGHBOURS, VERDICTS
from headrace_models.batches import Checkins, Floats, Ints

_PEOPLE = 500
_PEAK_AN_HOUR = 480
_CLUSTERS = 12
_CLUSTER_SIZE = 3
_IN_DISTRICT = 90
"""Venues: first those of the clusters, and then those that stand alone."""
_CONSIDERED = 14
_HAUNTS = 5
_RATED_SHARE, _REVIEWED_SHARE = 0.35, 0.15

_NAMES = np.array([category.name for category in CATEGORIES], object)
_BUSIEST = np.array([category.hour for category in CATEGORIES])
_KNOWN_FOR = np.array([category.known_for.split("|") for category in CATEGORIES], object)
_VERDICTS = np.array([verdicts.split("|") for verdicts in VERDICTS], object)


class Visits:
    def __init__(self, plan: Plan) -> None:
        self._plan, random = plan, plan.random("venues")
        self._build_venues(random)
        count = plan.scaled(_PEOPLE)
        self._people = people(count)
        self._borough = np.arange(count) % plan.boroughs
        self._home, self._work = random.choice(len(DISTRICT_SHARES), (2, count), p=DISTRICT_SHARES)
        self._taste = random.normal(size=(count, len(CATEGORIES)))
        self._haunts = random.integers(_IN_DISTRICT, size=(count, _HAUNTS))

    def _build_venues(self, random: np.random.Generator) -> None:
        districts = self._plan.boroughs * len(DISTRICT_SHARES)
        borough, district = np.divmod(np.arange(districts).repeat(_IN_DISTRICT), len(DISTRICT_SHARES))
        count, clustered = len(district), _CLUSTERS * _CLUSTER_SIZE
        point = self._plan.near(random, borough, district, 3.0).reshape(districts, -1)
        point[:, :clustered] = point[:, :_CLUSTERS].repeat(_CLUSTER_SIZE, axis=1)
        self._lat, self._lon = lat_lon(point.ravel() + 0.12 * scatter(random, count))

        numbers = _NAMES.tolist().index
        groups = np.array(
            [np.resize([numbers(name) for name in names], _CLUSTER_SIZE) for names in NEIGHBOURS]
        )
        category = random.integers(len(CATEGORIES), size=(districts, _IN_DISTRICT))
        category[:, :clustered] = random.choice(groups, (districts, _CLUSTERS)).reshape(districts, -1)
        self._category = category.ravel()
        signs = pick(random, [category.signs.split("|") for category in CATEGORIES], self._category)
        self._name = random.choice(np.array(FAMILY_NAMES, object), count) + " " + signs
        self._venue = np.array([f"venue-{number + 1}" for number in range(count)], object)
        self._quality = random.normal(0, 0.7, count)

    def checkins(self, hour: int) -> Checkins:
        random = self._plan.random("checkins", hour)
        time = self._plan.arrivals(random, hour, _PEAK_AN_HOUR)
        person = (random.random(len(time)) ** 1.5 * len(self._people)).astype(np.int64)
        venue = self._choose(random, person, hour_of_day=self._plan.hour_of_day(time)[:, None])
        category = self._category[venue]
        liking = 2 + 0.6 * self._taste[person, category] + self._quality[venue]
        rating = random.normal(liking, 0.5).round().clip(0, 4).astype(np.int64)
        subject = random.integers(_KNOWN_FOR.shape[1], size=len(time))
        verdict = _VERDICTS[rating, (venue + subject) % _VERDICTS.shape[1]]
        review = "The " + _KNOWN_FOR[category, subject] + " " + verdict + "."
        effort = random.random(len(time))
        return Checkins.of(
            time=time,
            user=self._people[person],
            venue=self._venue[venue],
            name=self._name[venue],
            category=_NAMES[category],
            lat=self._lat[venue],
            lon=self._lon[venue],
            rating=np.where(effort < _RATED_SHARE, rating, np.nan),
            text=np.where(effort < _REVIEWED_SHARE, review, np.array(None)),
        )

    def _choose(self, random: np.random.Generator, person: Ints, hour_of_day: Floats) -> Ints:
        """Each person takes the most appealing of their haunts and a few other venues of one district."""
        count = len(person)
        at_work = np.abs(hour_of_day[:, 0] - 13) < 4.5
        district = np.where(at_work, self._work[person], self._home[person])
        district = np.where(random.random(count) < 0.15, random.permutation(district), district)
        within = np.hstack([self._haunts[person], random.integers(_IN_DISTRICT, size=(count, _CONSIDERED))])
        venues = ((self._borough[person] * len(DISTRICT_SHARES) + district) * _IN_DISTRICT)[:, None] + within
        category = self._category[venues]
        appeal = (
            self._quality[venues]
            + self._taste[person[:, None], category]
            + 1.5 * np.cos(2 * np.pi * (hour_of_day - _BUSIEST[category]) / 24)
            + 1.2 * (np.arange(within.shape[1]) < _HAUNTS)
            + random.gumbel(size=within.shape)
        )
        chosen: Ints = venues[np.arange(count), appeal.argmax(axis=1)]
        return chosen
