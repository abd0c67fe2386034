import os
import re
from pathlib import Path

import pytest

from headrace import settings
from headrace.conversion import convert
from headrace.errors import HeadraceError
from headrace.inputs.mapping import Mapping
from headrace.inputs.options import STREAMS
from headrace.pipelines import Pipeline
from headrace_models.messages import Duration, Settings
from headrace_models.model import Model


class Own(Settings, frozen=True, kw_only=True):
    window: Duration = 1
    size: int = 1
    exact: bool = False
    timezone: str = "UTC"
    utilities: dict[str, float] = {}
    names: tuple[str, ...] = ()


PIPELINE = Pipeline(name="colocation", streams=("checkins",), model=Model, settings=Own, answer=Own)


@pytest.fixture(autouse=True)
def nothing_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("HEADRACE_")]:
        monkeypatch.delenv(name)


def load(*assignments, toml=None, within=None, **options):
    if toml is not None:
        Path("headrace.toml").write_text(toml, "utf-8")
    return settings.load(assignments, None, within, **options)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        *(("window", typed, 5400) for typed in ("5400", "90m", " 1.5 h ", "5400000ms", 5400)),
        ("size", "3", 3),
        ("exact", "True", True),
        ("utilities", '{"bar": "2"}', {"bar": 2}),
        *(("names", typed, ("a", "7")) for typed in ("a, 7", '["a", 7]', ["a", 7])),
    ],
)
def test_values_as_people_type_them(name, typed, value):
    assert getattr(convert({name: typed}, Own), name) == value


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"window": "3 years"}, "window: expected seconds, or a duration"),
        ({"window": "0s"}, "window: Expected"),
        ({"window": float("nan")}, "window: expected a finite number"),
        ({"size": "1.5"}, "size: "),
        ({"utilities": "bar=2"}, "utilities: expected a table"),
        ({"utilities": "[" * 100_000}, "utilities: expected a table"),
        ({"utilities": {"bar": "inf"}}, "utilities.bar"),
        ({"windwo": 1}, "did you mean window"),
    ],
    ids=range(8),
)
def test_a_faulty_value_is_refused_by_name(values, message):
    with pytest.raises(ValueError, match=message):
        convert(values, Own)


def test_the_later_source_wins(monkeypatch):
    monkeypatch.setenv("HEADRACE_COLOCATION_SIZE", "3")
    monkeypatch.setenv("HEADRACE_COLOCATION__WINDOW", "3")
    monkeypatch.setenv("HEADRACE_KAFKA_PORT", "3")
    toml = "\ufeffport = 2\nkafka_port = 2\n[colocation]\nsize = 2\nwindow = 2\nexact = true"
    config = load("colocation.window=4", "port=4", toml=toml, port=5, kafka_port=None)
    assert config.pipeline(PIPELINE) == Own(size=3, window=4, exact=True)
    assert (config.deployment.port, config.deployment.kafka_port) == (5, 3)


def test_bare_keys_belong_to_the_pipeline_that_is_run():
    config = load("size=2", "utilities.bar=3", "input_timezone=Asia/Tokyo", within=PIPELINE)
    assert config.pipeline(PIPELINE) == Own(size=2, utilities={"bar": 3})
    assert config.input("checkins").input_timezone == "Asia/Tokyo"


def test_a_region_overrides_only_what_it_names():
    toml = """
        timezone = "Europe/Paris"
        colocation = {size = 2, window = 2}
        regions.nyc = {timezone = "America/New_York", colocation.size = 3}
    """
    config = load(toml=toml)
    assert config.pipeline(PIPELINE, "nyc") == Own(size=3, window=2, timezone="America/New_York")
    assert config.pipeline(PIPELINE, "other") == Own(size=2, window=2, timezone="Europe/Paris")


def test_a_stream_adds_to_the_shared_input_options():
    config = load(toml='fields.time = "ts"\n[streams.gps]\nstart = 2024-03-01\nfields.vehicle = "cab"')
    assert config.input("gps").fields == {"time": "ts", "vehicle": "cab"}
    assert (config.input("gps").start, config.input("tweets").start) == ("2024-03-01", "earliest")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("port", "KEY=VALUE"),
        ("port=high", "port"),
        ("streams=1", "is a table"),
        ("streams.gsp.topic=a", "no stream 'gsp'"),
        ("streams.gps.topik=a", "did you mean topic"),
        ("input_timezone=Paris", "not a time zone"),
        ("encoding=latin99", "not an encoding"),
        ("time_format=%Q", "time_format"),
        ("time_format=DD/MM/YYYY", "time_format"),
        ("time_format=%d/%m %H:%M", "time_format"),
        ("separator=;;", "separator"),
    ],
)
def test_a_faulty_setting_is_refused_by_name(assignment, message):
    with pytest.raises(HeadraceError, match=message):
        load(assignment)


def test_a_faulty_file_is_refused_with_its_line():
    with pytest.raises(HeadraceError, match=r"headrace\.toml.*line 2"):
        load(toml="port = 1\nhost = local\n")


def test_the_variables_that_kubernetes_makes_are_ignored(monkeypatch):
    monkeypatch.setenv("HEADRACE_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("HEADRACE_PORT", "tcp://127.0.0.1:80")
    assert load().deployment.port == 6066


def test_secrets_stay_out_of_errors_and_reprs():
    with pytest.raises(HeadraceError) as refusal:
        load("token=hunter2")
    config = load("kafka_password=hunter2")
    assert "hunter2" not in f"{refusal.value} {config} {config.deployment}"


def test_the_mappings_in_the_docs_are_sound():
    page = (Path(__file__).parents[2] / "docs/inputs.md").read_text("utf-8")
    streams = []
    for toml in re.findall(r"```toml\n(.*?)```", page, re.DOTALL):
        config = load(toml=toml)
        streams += [name for name in STREAMS if not Mapping(name, config.input(name)).is_identity]
    assert streams == ["readings", "trips", "tweets", "tweets"]
