import numpy as np
import pytest

from headrace.demo import City, simulate
from headrace.demo.names import people
from headrace.inputs.decoding import Decoder
from headrace.inputs.encoding import encode
from headrace.inputs.options import InputOptions
from headrace.inputs.records import BATCHES
from headrace.packed.spans import Spans
from headrace_models.geography import distance
from headrace_models.messages import DAY, HOUR

START = 1_700_000_123.0
every_stream = pytest.mark.parametrize("stream", BATCHES)


@every_stream
def test_a_span_is_the_same_however_it_is_cut(stream):
    whole, city = simulate(stream, START, START + 3 * HOUR, scale=0.2), City(scale=0.2)
    cuts = START + np.array([0, 0.5, 1, 2800, HOUR, 9000, 3 * HOUR])
    backwards = [city.events(stream, cuts[at], cuts[at + 1]) for at in reversed(range(len(cuts) - 1))]
    assert encode(stream, whole) == encode(stream, type(whole).concat(backwards[::-1]))
    assert (np.diff(whole.time) >= 0).all()
    assert START <= whole.time[0] < whole.time[-1] < START + 3 * HOUR


@every_stream
def test_another_seed_is_another_city(stream):
    one, other = (encode(stream, simulate(stream, START, START + HOUR, 0.2, seed)) for seed in (1, 2))
    assert one != other


@every_stream
@pytest.mark.parametrize("scale", [0.001, 2.5])
def test_every_event_is_a_valid_record(stream, scale):
    batch = simulate(stream, START, START + 600 / scale**0.75, scale)
    decoded = Decoder(stream, InputOptions()).decode(Spans.of(encode(stream, batch)), None, START + 10 * DAY)
    assert not decoded.rejected
    assert len(decoded.batch) == len(batch) > 0


@pytest.mark.parametrize(
    ("stream", "hourly"),
    [("readings", 9000), ("gps", 18_000), ("trips", 300), ("checkins", 330), ("tweets", 750)],
)
@pytest.mark.parametrize("scale", [0.25, 1.5])
def test_rates_are_as_documented(stream, hourly, scale):
    assert len(simulate(stream, START, START + DAY, scale)) == pytest.approx(24 * hourly * scale, rel=0.1)


def test_an_unknown_stream_is_named():
    with pytest.raises(ValueError, match="no stream 'rain'; choose from readings"):
        simulate("rain", START, START + 1)


def test_taxis_never_jump_and_are_occupied_just_on_their_trips():
    gps, trips = (simulate(stream, START, START + 5 * HOUR, 0.05) for stream in ("gps", "trips"))
    for vehicle in set(gps.vehicle):
        own, rides = gps[gps.vehicle == vehicle], trips[trips.vehicle == vehicle]
        steps = map(distance, own.lat, own.lon, own.lat[1:], own.lon[1:])
        assert (np.fromiter(steps, float) / np.diff(own.time)).max() < 35
        own = own[own.time <= rides.time[-1]]
        riding = ((own.time[:, None] >= rides.start) & (own.time[:, None] <= rides.time)).any(axis=1)
        assert (own.occupied == riding).all()


def test_pick_ups_are_on_the_streets():
    features = City().plan.streets()["features"]
    lines = [np.array(feature["geometry"]["coordinates"]) for feature in features]
    dense = np.concatenate([np.linspace(line[:-1], line[1:], 15).reshape(-1, 2) for line in lines])
    trips = simulate("trips", START, START + HOUR)
    for lat, lon in zip(trips.from_lat, trips.from_lon, strict=True):
        near_lon, near_lat = dense[np.abs(dense - [lon, lat]).sum(axis=1).argmin()]
        assert distance(lat, lon, near_lat, near_lon) < 12


def test_sensors_fail_now_and_then():
    readings = simulate("readings", START, START + 6 * HOUR)
    each = [readings[readings.sensor == name] for name in set(readings.sensor)]
    assert 0.002 < np.isnan(readings.value).mean() < 0.02
    assert 3 < sum(np.diff(one.time).max() > 10 * np.diff(one.time).min() for one in each) < 25


def test_names_and_ids_are_distinct():
    assert len(set(people(2500))) == 2500
    ids = simulate("tweets", START, START + 3 * HOUR, 2).id
    assert len(set(ids)) == len(ids)
