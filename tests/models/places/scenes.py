"""Small towns for tests. A venue's name starts with its category, as in `cafe2`."""

from headrace_models.batches import Checkins
from headrace_models.messages import HOUR
from headrace_models.places import Places, PlacesQuery, PlacesSettings

MONDAY = 1_704_067_200.0
LAT, LON, METRE = 52.0, 5.0, 1 / 111_195


class Town:
    def __init__(self, **settings):
        self.model, self.time, self.north = Places(PlacesSettings(**settings)), MONDAY, {}

    def visit(self, user, venue, north=None, hour=None, **columns):
        """`north` is in metres from the centre, and is remembered. `hour` counts from the first Monday."""
        self.time = self.time + 60 if hour is None else MONDAY + hour * HOUR
        north = self.north[venue] = self.north.get(venue, 500) if north is None else north
        place = {
            "venue": venue,
            "category": venue.rstrip("0123456789"),
            "lat": LAT + north * METRE,
            "lon": LON,
        }
        return self.model.learn(Checkins.of(time=[self.time], user=user, **place | columns))

    def crowd(self, venue, size=3, **details):
        """Visitors who go nowhere else."""
        for number in range(size):
            self.visit(f"{venue}/{self.time}/{number}", venue, **details)

    def ask(self, user=None, north=0, hour=None, **fields):
        time = None if hour is None else MONDAY + hour * HOUR
        query = PlacesQuery(user=user, lat=LAT + north * METRE, lon=LON, time=time, **fields)
        return self.model.answer(query).places

    def venues(self, *args, **fields):
        return [place.venue for place in self.ask(*args, **fields)]
