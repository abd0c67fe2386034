import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from headrace.inputs.times import parse_time, parse_times
from tests.streams.inputs.helpers import NOON

SPELLINGS = [
    *("2024-03-01T12:00:00Z", "2024-03-01 12:00:00", "2024-03-01T12:00", "2024-03-01t12:00:00z"),
    *("2024-03-01T13:30:00+01:30", "2024-03-01 07:00:00 -0500", "2024-03-01 14:00:00+02"),
    *("2024-03-01 12:00:00 UTC", "2024/03/01 12:00", "20240301T120000Z", " 2024-03-01T12:00:00.000000000Z "),
    *(NOON, int(NOON), int(NOON) * 10**3, int(NOON) * 10**6, int(NOON) * 10**9, "1709294400", "1.7092944e12"),
]
FAULTY = [
    *("01/03/2024", "1 Mar 2024", "2024-13-01T00:00:00Z", "2024-03-01 10.30", "2024-03-01+01:00", "", "now"),
    *("1899-12-31T23:59:59Z", "0000-01-01T00:00:00Z", "2024-03-01T12:00:00+25:00", "2024-03-01T12:00:00Z\0"),
    *("2024-03-01T12:00:00.000000000+00:00 and more", "２０２４-03-01", "20240301", "nan", "9" * 400),
    *(None, True, [1], float("nan"), float("inf"), 10**400, -1e10),
]


@pytest.mark.parametrize("value", SPELLINGS)
def test_spellings_of_one_moment(value):
    assert parse_time(value) == NOON


@pytest.mark.parametrize("value", FAULTY, ids=lambda value: repr(value)[:30])
def test_what_is_not_a_time_is_refused(value):
    with pytest.raises(ValueError):
        parse_time(value)


def test_the_zone_applies_only_to_times_that_name_none():
    assert parse_time("2024-03-01 13:00", "Europe/Paris") == NOON
    assert parse_time("2024-03-01 12:00Z", "Europe/Paris") == parse_time(NOON, "Europe/Paris") == NOON


@pytest.mark.parametrize("text", ["2024-03-31 02:30:00", "2024-10-27 02:30:00"])
def test_a_local_time_at_a_change_of_clocks_is_not_guessed(text):
    with pytest.raises(ValueError, match="twice or never"):
        parse_time(text, "Europe/Paris")


def test_a_format_settles_the_order_of_day_and_month():
    assert parse_time("01/03/2024 12", time_format="%d/%m/%Y %H") == NOON
    assert parse_time("03/01/2024 12", time_format="%m/%d/%Y %H") == NOON
    assert parse_time(2024030112, time_format="%Y%m%d%H") == NOON


def random_time(rng, form):
    around = datetime(2024, *rng.choice([(3, 31), (10, 27)]), tzinfo=UTC)
    moment = around + timedelta(microseconds=rng.randrange(5 * 3600 * 10**6))
    shifted = moment.astimezone(timezone(timedelta(minutes=rng.choice([-570, 0, 60]))))
    return [
        moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        moment.strftime("%Y-%m-%d %H:%M:%S"),
        moment.strftime("%Y-%m-%dT%H:%M:%S.%f789").rstrip("0") + "Z",
        shifted.isoformat(),
        moment.timestamp(),
        int(moment.timestamp() * 1000),
        str(moment.timestamp()),
        rng.choice(SPELLINGS + FAULTY),
    ][form]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris"])
def test_a_column_is_read_as_its_values_are_one_by_one(zone):
    rng = random.Random(1)
    for _ in range(200):
        forms = rng.sample(range(8), rng.choice([1, 1, 2, 8]))
        values = [random_time(rng, rng.choice(forms)) for _ in range(40)]
        seconds, problems = parse_times(values, zone, None)
        for row, value in enumerate(values):
            try:
                expected = parse_time(value, zone)
            except ValueError as error:
                expected = str(error)
            assert problems.get(row, seconds[row]) == expected, value


@pytest.mark.parametrize("zone", ["UTC", "Europe/Lisbon"])
def test_a_column_of_mistyped_times_is_read_as_its_values_are(zone):
    rng, texts = random.Random(1), []
    usual = [
        "2024-02-29T23:59:59.1234567+05:30",
        "1900-02-28 00:00:00Z",
        "2100-12-31T12:00:00",
        "1709294400.5",
    ]
    for _ in range(20_000):
        text = list(rng.choice(usual))
        for _ in range(rng.randint(1, 2)):
            text[rng.randrange(len(text))] = rng.choice([*"0123456789" * 2, *"-+:. TZé\0", ""])
        texts.append("".join(text))
    seconds, problems = parse_times(texts, zone, None)
    for row, text in enumerate(texts):
        if row in problems:
            with pytest.raises(ValueError):
                parse_time(text, zone)
        else:
            assert seconds[row] == pytest.approx(parse_time(text, zone), rel=1e-15, abs=0), text
    assert 2000 < len(problems) < 18_000
