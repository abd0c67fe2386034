import json

import pytest
from msgspec import Struct

from headrace.pipelines import Pipeline
from headrace.queries import answer_line, error_line, parse_query, query_id
from headrace_models.messages import Count, Duration, Query, QueryError
from headrace_models.model import Model
from tests.streams.inputs.helpers import NOON


class Asked(Query, frozen=True, kw_only=True):
    lat: float
    wait: Duration | None = None
    count: Count = 5


class Nothing(Struct):
    pass


PIPELINE = Pipeline(name="test", streams=("gps",), model=Model, query=Asked, answer=Nothing)


def test_typed_words_and_json_give_the_same_query():
    words = {"id": "7", "lat": "1.5", "wait": "2m", "time": "2024-03-01T12:00:00Z"}
    sent = json.dumps({"id": 7, "lat": 1.5, "wait": 120, "time": NOON * 1000, "count": None, "other": 1})
    expected = Asked(id="7", lat=1.5, wait=120, time=NOON)
    assert parse_query(PIPELINE, words) == parse_query(PIPELINE, sent.encode()) == expected


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"[]", "one JSON object"),
        (b'{"a":' * 5000, "nested"),
        (b" " * 70_000, "at most 65,536 bytes"),
        ({"lat": 1, "text": "x" * 70_000}, "at most 65,536 bytes"),
        ({"lat": None}, "lat"),
        ({"lat": "nan"}, "lat: expected a finite number"),
        ({"lat": 10**400}, "lat"),
        ({"lat": 1, "count": 101}, "count"),
        ({"lat": 1, "wait": "1" * 60_000 + "x"}, "wait: expected seconds"),
        ({"lat": 1, "time": "3/1/2024"}, "time: "),
        ({"lat": 1, "region": "a\0b"}, "region"),
        ({"lat": 1, "id": "x" * 257}, "id"),
    ],
    ids=range(12),
)
def test_a_faulty_query_is_refused_by_name(raw, message):
    with pytest.raises(QueryError, match=message):
        parse_query(PIPELINE, raw)


def test_the_id_of_a_faulty_query():
    assert [query_id(raw) for raw in (b'{"id": 7}', {"id": "a"}, {"id": []}, b"{")] == ["7", "a", None, None]


def test_lines():
    class Mute:
        def answer(self, query):
            return Nothing()

    assert json.loads(answer_line(Mute(), Query(id='"'))) == {"type": "answer", "id": '"'}
    assert json.loads(error_line(None, "no")) == {"type": "error", "id": None, "error": "no"}
