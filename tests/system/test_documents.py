"""The documents are valid, and true of what a running system reads and writes."""

import json

import pytest
from jsonschema import Draft202012Validator, ValidationError
from openapi_spec_validator import validate as validate_openapi

from headrace.demo import simulate
from headrace.inputs.encoding import encode
from headrace.inputs.records import RECORDS
from headrace.pipelines import BUILT_IN
from headrace.testing.system import wait_for

QUERIES = {
    "sensors": {"sensor": "harbour/pump-pressure", "horizon": 3, "id": 7},
    "colocation": {"count": 5},
    "hashtags": {"text": "a double espresso"},
    "events": {"window": "12h"},
    "rideshare": {"from_lat": 41.022, "from_lon": -30.977, "to_lat": 41.025, "to_lon": -30.967, "wait": "5m"},
    "places": {"user": "ada.abara", "lat": 41.022, "lon": -30.977},
}


def fetch(demo, path, body=None):
    status, found = demo.worker.request(path, body)
    assert status == 200, found
    return found


def check(value, schema, document):
    Draft202012Validator(schema | {"components": document["components"]}).validate(value)


@pytest.fixture(scope="module")
def openapi(demo):
    return fetch(demo, "/api/openapi.json")


@pytest.fixture(scope="module")
def asyncapi(demo):
    return fetch(demo, "/api/asyncapi.json")


def response_schema(operation, status):
    return operation["responses"][str(status)]["content"]["application/json"]["schema"]


@pytest.mark.filterwarnings("ignore:Field name")
def test_the_documents_follow_their_standards(openapi, asyncapi):
    from asyncapi3 import AsyncAPI3

    validate_openapi(openapi)
    AsyncAPI3.model_validate(asyncapi)


def test_each_schema_is_served_by_itself(demo, openapi):
    for name, schema in openapi["components"]["schemas"].items():
        served = fetch(demo, f"/api/schemas/{name}.json")
        Draft202012Validator.check_schema(served)
        assert served.pop("$schema")
        assert served == schema
        assert schema["properties"], name
    status, refusal = demo.worker.request("/api/schemas/rain.json")
    assert status == 404
    assert "sensors-forecast" in refusal["error"]


@pytest.mark.parametrize("stream", RECORDS)
def test_records_fit_their_schemas(demo, stream):
    validator = Draft202012Validator(fetch(demo, f"/api/schemas/{stream}.json"))
    records = list(map(json.loads, encode(stream, simulate(stream, 1.7e9, 1.7e9 + 600))[:100]))
    assert records
    assert all(map(validator.is_valid, records))
    assert not validator.is_valid({})


def test_every_get_gives_what_openapi_says(demo, openapi):
    operations = {path: item["get"] for path, item in openapi["paths"].items() if "get" in item}
    assert {"/api/status", "/api/rejections", "/metrics", "/api/places/table"} < operations.keys()
    for path, operation in operations.items():
        if "application/json" in operation["responses"]["200"]["content"]:
            assert response_schema(operation, 200), path
            check(fetch(demo, path), response_schema(operation, 200), openapi)


@pytest.mark.parametrize("pipeline", BUILT_IN)
def test_queries_answers_and_refusals_fit_openapi(demo, openapi, pipeline):
    path, query = f"/api/{pipeline}/ask", QUERIES[pipeline]
    operation = openapi["paths"][path]["post"]
    asked = operation["requestBody"]["content"]["application/json"]["schema"]
    check(query, asked, openapi)
    answer = fetch(demo, path, query)
    check(answer, response_schema(operation, 200), openapi)
    assert any(value for value in answer.values() if isinstance(value, list))

    status, refusal = demo.worker.request(path, wrong := query | {"region": ["north"]})
    check(refusal, response_schema(operation, status), openapi)
    with pytest.raises(ValidationError):
        check(wrong, asked, openapi)
    with pytest.raises(ValidationError):
        check(refusal, response_schema(operation, 200), openapi)


@pytest.mark.parametrize("pipeline", BUILT_IN)
def test_the_topics_carry_what_asyncapi_says(demo, asyncapi, pipeline):
    channels = asyncapi["channels"]
    demo.system.produce(channels[f"{pipeline}-queries"]["address"], [QUERIES[pipeline], b"no query"])

    def by_type():
        found = {result["type"]: result for result in demo.system.results(pipeline)}
        return found if {"answer", "error"} <= found.keys() else None

    messages = channels[f"{pipeline}-results"]["messages"]
    for kind, result in wait_for(by_type).items():
        check(result, messages["error" if kind == "error" else f"{pipeline}-{kind}"]["payload"], asyncapi)
    check(demo.system.rejected()[-1], channels["rejected"]["messages"]["rejection"]["payload"], asyncapi)
