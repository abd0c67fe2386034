"""`run`, `evaluate` and `check`, mostly on a pipeline that counts its events."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from msgspec import Struct
from typer.testing import CliRunner

from headrace.cli import offline
from headrace.errors import HeadraceError
from headrace.pipelines import Pipeline
from headrace_models.messages import Measure, Outcome, QueryError, RegionalResult, Settings, utc
from headrace_models.model import RegionModel

COUNTING = f"{__name__}:counting"
T = 1_700_000_000


class Weights(Settings, frozen=True, kw_only=True):
    weight: int = 1


class Counted(RegionalResult, kw_only=True, tag="counted"):
    total: int


class Total(Struct):
    total: int


class Counter(RegionModel):
    def __init__(self, settings):
        self.weight, self.total = settings.weight, 0

    def learn(self, batch):
        outcome = Outcome()
        for row, (time, vehicle) in enumerate(zip(batch.time.tolist(), batch.vehicle, strict=True)):
            if vehicle == "late":
                outcome.rejected.append((row, "late: too late"))
                continue
            self.total += self.weight
            if vehicle == "poison":
                raise ZeroDivisionError
            outcome.results.append(Counted(time=utc(time), total=self.total))
        return outcome

    def answer(self, query):
        if query.id == "impossible":
            raise QueryError("no answer")
        return Total(self.total)

    def rows(self, everything=False):
        return {}

    def restore(self, rows):
        pass


def judge(make_model, batch):
    if len(batch) < 2:
        raise ValueError("Too few events.")
    return [Measure(type(batch).__name__, "How many", make_model().weight * len(batch), 0.123456, "a guess")]


counting = Pipeline(
    name="counting",
    streams=("gps", "trips"),
    model=Counter,
    settings=Weights,
    answer=Total,
    results=(Counted,),
    evaluate=judge,
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def headrace(*arguments):
    app = typer.Typer()
    for command in (offline.run, offline.evaluate, offline.check):
        app.command()(command)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def write(name, *lines):
    Path(name).write_text(
        "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    )
    return name


def points(*events):
    """A file with a line for each (vehicle, second) or (vehicle, second, region)."""
    lines = (f"{vehicle},{T + second},1,2,0,{''.join(region)}" for vehicle, second, *region in events)
    return write("gps.csv", "vehicle,time,lat,lon,occupied,region", *lines)


def output(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_query_sees_exactly_the_records_before_its_time():
    asked = {"end": None, "after": T + 9, "tie": T + 2, "between": T + 2.5, "before": T}
    queries = write("q.jsonl", *({"id": name, "time": time} for name, time in asked.items()))
    result = headrace("run", COUNTING, points(("a", 3), ("a", 1), ("a", 2), ("b", 2)), "--queries", queries)
    seen = [
        (line["id"], line["total"]) if line["type"] == "answer" else line["total"] for line in output(result)
    ]
    assert seen == [("before", 0), 1, ("tie", 1), 2, 3, ("between", 3), 4, ("after", 4), ("end", 4)]


def test_queries_in_a_table_and_in_local_time():
    queries = write("q.csv", "Id,Time", "a,2023-11-14 23:13:22")
    arguments = ("--queries", queries, "--set", "input_timezone=Europe/Paris")
    answer = output(headrace("run", COUNTING, points(("a", 1), ("a", 2)), *arguments))[1]
    assert answer == {"type": "answer", "id": "a", "total": 1}


def test_a_faulty_query_gets_an_error_and_the_others_an_answer():
    queries = write("q.jsonl", {"id": "bad", "time": "soon"}, {"id": "impossible"}, {"id": "good"})
    result = headrace("run", COUNTING, points(("a", 1)), "--queries", queries)
    replies = {line["id"]: line["type"] for line in output(result) if line["type"] != "counted"}
    assert replies == {"bad": "error", "impossible": "error", "good": "answer"}
    assert "q.jsonl:1: invalid: time" in result.stderr


def test_rejections_name_their_lines():
    result = headrace("run", COUNTING, points(("late", 9), ("", 1), ("a", 2)))
    assert result.stderr.splitlines() == [
        "gps.csv:3: missing: vehicle",
        "gps.csv:2: late: too late",
        "Rejected from gps.csv: 1 missing, 1 late.",
    ]


def test_many_rejections_are_counted_unless_all_are_wanted():
    file = points(*[("late", 1)] * 30)
    assert headrace("run", COUNTING, file).stderr.count("too late") == 20
    assert headrace("run", COUNTING, file, "--all-rejections").stderr.count("too late") == 30


def test_an_event_that_makes_the_model_raise_costs_only_itself():
    queries = ("--queries", write("q.jsonl", {"time": T + 100}, {"time": T + 500}))
    events = [("a", second) for second in range(700)]
    clean = headrace("run", COUNTING, points(*events), *queries)
    faulty = headrace("run", COUNTING, points(*events, ("poison", 400), ("poison", 600)), *queries)
    assert faulty.stdout == clean.stdout
    assert "gps.csv:702: failed" in faulty.stderr and "gps.csv:703: failed" in faulty.stderr


def test_a_model_that_always_raises_ends_the_run():
    with pytest.raises(HeadraceError, match="keeps raising ZeroDivisionError"):
        headrace("run", COUNTING, points(*[("poison", 1)] * 100))


def test_settings_and_emit_from():
    write("own.toml", "[regions.b]", "weight = 100")
    file = points(("a", 1, "a"), ("a", 2, "a"), ("a", 3, "b"))
    arguments = ("--set", "weight=10", "--set", f"emit_from={T + 2}", "--config", "own.toml")
    lines = output(headrace("run", COUNTING, file, *arguments))
    assert [(line["region"], line["total"]) for line in lines] == [("a", 20), ("b", 100)]


def test_the_stream_is_told_by_the_fields():
    trips = write("t.csv", "began,end,from_lat,from_lon,to_lat,to_lon,vehicle", *[f"{T},{T},1,2,3,4,a"] * 2)
    assert "Trips" in headrace("evaluate", COUNTING, trips, "--column", "start=began").stdout
    with pytest.raises(HeadraceError, match="missing: start"):
        headrace("run", COUNTING, trips)
    with pytest.raises(HeadraceError, match="missing: time"):
        headrace("run", COUNTING, trips, "--stream", "gps")
    with pytest.raises(HeadraceError, match="reads gps and trips"):
        headrace("run", COUNTING, trips, "--stream", "tweets")


def test_evaluate_judges_one_region_with_its_own_settings():
    write("headrace.toml", "[regions.b]", "weight = 10")
    file = points(("a", 1, "a"), ("a", 2, "b"), ("a", 3, "b"))
    lines = headrace("evaluate", COUNTING, file).stdout.splitlines()
    assert "2 events" in lines[0] and "region b" in lines[0]
    assert lines[-1].split() == ["Positions", "20", "0.1235", "a", "guess", "How", "many"]
    with pytest.raises(HeadraceError, match="Too few events"):
        headrace("evaluate", COUNTING, file, "--region", "a")
    with pytest.raises(HeadraceError, match="Choose from b, a"):
        headrace("evaluate", COUNTING, file, "--region", "c")


def test_check_shows_what_is_read_rejected_and_ignored():
    good = {"device": {"id": "a\x1b[2J", "battery": 3}, "time": T, "value": 1.5}
    file = write("a.jsonl", good, good | {"value": "x"}, good, {"unread": 1})
    lines = headrace(
        "check", "readings", file, "--column", "sensor=device.id", "--count", "3"
    ).stdout.splitlines()
    assert lines[1].split() == ["1", "a\\u001b[2J", "2023-11-14T22:13:20Z", "1.5"]
    assert "rejected as invalid: value" in lines[2]
    assert lines[-3:] == [
        "Read: 2. Rejected: 1.",
        "Fields used: device.id, time, value",
        "Fields ignored: device.battery",
    ]
    with pytest.raises(HeadraceError, match=r"missing: sensor.*device\.id"):
        headrace("check", "readings", file)


def test_a_closed_pipe_ends_the_run_quietly():
    file = points(*(("a", second) for second in range(50_000)))
    command = [sys.executable, "-m", "headrace", "run", COUNTING, str(Path(file).resolve())]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
        assert json.loads(process.stdout.readline())["total"] == 1
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_finish_gives_what_waits_for_time_to_pass(tmp_path):
    file = tmp_path / "venues.csv"
    file.write_text(f"time,category,lat,lon\n{T},Bar,48,2\n{T},Crash,48.0001,2\n")
    command = [sys.executable, "-m", "headrace", "run", "colocation", file]
    stopped = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (stopped.stdout, "--finish" in stopped.stderr) == ("", True)
    finished = subprocess.run([*command, "--finish"], capture_output=True, check=True)
    assert json.loads(finished.stdout)["categories"] == ["Bar", "Crash"]
