"""The `rideshare` model alone, beside a counted rate on scipy's k-d tree.

python benchmarks/models/rideshare.py [--taxis N] [--days N]     generated GPS points
python benchmarks/models/rideshare.py --file GPS.parquet         columns vehicle, time, lat, lon, occupied

With --copies 10, queries are timed on ten times the trips. With --streets FILE, they walk along streets.
"""

import argparse
import time

import numpy as np

from headrace.pipelines.rideshare import build
from headrace_models.batches import Positions, Trips
from headrace_models.messages import DAY
from headrace_models.rideshare import RideshareSettings
from headrace_models.rideshare.advising import got_ride, rider
from headrace_models.rideshare.plane import DEGREE

LIMIT, RADIUS, SPEED = 480.0, 150.0, 1.4
COORDINATES = ("from_lat", "from_lon", "to_lat", "to_lon")


def generated(taxis, days):
    """Taxis report once a minute, and drive between 300 places of uneven appeal, taken every other leg."""
    random, minutes, leg = np.random.default_rng(0), np.arange(int(days * 1440)), 12
    places, appeal = random.normal((37.78, -122.42), 0.015, (300, 2)), 1 / np.arange(5, 305)
    stops = places[random.choice(300, (len(minutes) // leg + 3, taxis), p=appeal / appeal.sum())]
    stops += random.normal(0, 5e-4, stops.shape)
    legs, steps = np.divmod(minutes[:, None] + random.integers(leg, size=taxis), leg)
    before, after = stops[legs, np.arange(taxis)], stops[legs + 1, np.arange(taxis)]
    lat, lon = (before + (after - before) * (steps / (leg - 1))[..., None]).reshape(-1, 2).T
    return Positions.of(
        vehicle=np.tile(np.array([f"taxi{number}" for number in range(taxis)], object), len(minutes)),
        time=1.7e9 + np.arange(len(lat)) * 60 / taxis,
        lat=lat,
        lon=lon,
        occupied=legs.ravel() % 2,
    )


def from_file(path):
    import polars as pl

    frame = pl.read_parquet(path).sort("time", maintain_order=True)
    names, which = np.unique(frame["vehicle"].to_numpy(), return_inverse=True)
    return Positions.of(
        vehicle=names.astype(str).astype(object)[which],
        time=frame["time"].dt.epoch("ms").to_numpy() / 1000,
        **{name: frame[name].to_numpy() for name in ("lat", "lon", "occupied")},
    )


def records(trips, copies):
    """The trips, each `copies` times, a few minutes and metres apart."""
    random, trips = np.random.default_rng(0), np.repeat(trips, copies)
    noise = random.normal(0, 1, (5, len(trips))) * (copies > 1)
    start = trips["start"] + 300 * noise[0]
    end = start + trips["duration"]
    columns = {name: trips[name] + 3e-4 * row for name, row in zip(COORDINATES, noise[1:], strict=True)}
    order = np.argsort(end)
    return Trips.of(
        time=end[order], start=start[order], **{name: row[order] for name, row in columns.items()}
    )


def counted_rate(history):
    """The peer: past fitting trips around each spot at this time of day, taken as Poisson arrivals."""
    from scipy.spatial import cKDTree

    scale = DEGREE * np.array([1, np.cos(np.radians(np.median(history.from_lat)))])
    origins = np.column_stack([history.from_lat, history.from_lon]) * scale
    goals = np.column_stack([history.to_lat, history.to_lon]) * scale
    tree, days, width = cKDTree(origins), np.ptp(history.start) / DAY, 5400

    def advise(query):
        here, there = scale * (query.from_lat, query.from_lon), scale * (query.to_lat, query.to_lon)
        rows = np.array(tree.query_ball_point(here, LIMIT * SPEED + RADIUS), int)
        rows = rows[np.hypot(*(goals[rows] - there).T) <= LIMIT * SPEED]
        lags = (history.start[rows] - query.time + DAY / 2) % DAY - DAY / 2
        weights = np.exp(-0.5 * (lags / width) ** 2) / (width * np.sqrt(2 * np.pi) * days)
        spots = np.vstack([here, origins[rows[np.argsort(-weights)[:200]]]])
        rates = np.array(
            [weights[near].sum() for near in cKDTree(origins[rows]).query_ball_point(spots, RADIUS)]
        )
        walks = np.hypot(*(spots - here).T) / SPEED
        chances = -np.expm1(-rates * (2 * LIMIT - walks)) * (walks <= LIMIT)
        best = chances.argmax()
        return tuple(spots[best] / scale), walks[best], chances[best]

    return advise


def learning_speed(settings, events, unit, size):
    model, spent = build(settings), 0.0
    for start in range(0, len(events), size):
        batch, began = events[start : start + size], time.process_time()
        model.learn(batch)
        spent += time.process_time() - began
    print(f"{len(events):,} {unit} in batches of {size:,}: {1e6 * spent / len(events):.2f} CPU µs each")
    return model


def compare(settings, trips, hindsight, riders, judged):
    """Riders of the last fifth of the trips ask as they leave. The peer knows the first four fifths."""
    split = len(trips) * 4 // 5
    model, peer, done = build(settings), counted_rate(trips[:split]), 0
    later = np.sort(hindsight.trips[hindsight.trips["start"] > trips.time[split]], order="start")

    def ours(query):
        spot = model.answer(query).spots[0]
        return (spot.lat, spot.lon), spot.walk, spot.probability

    advisers = {"rideshare": ours, "counted rate": peer}
    rows = {name: [] for name in advisers}
    for trip in later[:: max(1, len(later) // riders)]:
        query, stop = rider(trip, LIMIT), np.searchsorted(trips.time, trip["start"])
        model.learn(trips[done:stop])
        done = stop
        for name, advise in advisers.items():
            began = time.thread_time()
            spot, walk, chance = advise(query)
            spent = 1000 * (time.thread_time() - began)
            rows[name].append(
                (spent, chance, got_ride(hindsight, query, int(trip["vehicle"]), RADIUS, spot, walk))
            )
    for name, found in rows.items():
        spent, chance, rides = np.array(found).T
        median, slow = np.percentile(spent, [50, 99])
        print(f"{name}: {median:.2f} ms a query, {slow:.2f} at the 99th percentile")
        if judged:
            skill = 1 - np.mean((chance - rides) ** 2) / rides.var()
            print(f"{name}: rides {rides.mean():.3f}, skill {skill:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("taxis", 500), ("days", 4), ("copies", 1), ("riders", 500)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--file")
    parser.add_argument("--streets")
    options = parser.parse_args()
    settings = RideshareSettings(streets=options.streets)
    points = from_file(options.file) if options.file else generated(options.taxis, options.days)
    warm = build(settings)
    warm.learn(points[:200_000])
    warm.answer(rider(warm.log.trips[-1], LIMIT))

    learning_speed(settings, points[:30_000], "points", 1)
    learning_speed(settings, points[:1_000_000], "points", 100)
    model = learning_speed(settings, points, "points", 10_000)
    trips = records(model.log.trips, options.copies)
    of_records = learning_speed(settings, trips, "trip records", 10_000)
    print(f"state: {sum(map(len, of_records.rows(everything=True).values())) / 1e6:.1f} MB")
    # Riders would join the copies of their own trips, so only the times mean anything then.
    compare(settings, trips, model.log, options.riders, judged=options.copies == 1)


if __name__ == "__main__":
    main()
