import bz2
import gzip
import json
import lzma
import zipfile
from datetime import date, datetime
from decimal import Decimal

import cramjam
import polars as pl
import pytest

from headrace.errors import HeadraceError
from headrace.inputs.files import decode_file, read_file
from headrace.inputs.options import InputOptions
from tests.streams.inputs.helpers import GOOD, NOON, rows

CSV = "sensor,time,value\né,2024-03-01T12:00:01Z,1.5\nb,2024-03-01T12:00:00Z,\n7,2024-03-01T12:00:00Z,-3\n"
CLEAN = [("b", NOON, None), ("7", NOON, -3), ("é", NOON + 1, 1.5)]
JSONL = "".join(
    json.dumps(dict(zip(("sensor", "time", "value"), row, strict=True)), ensure_ascii=False) + "\n"
    for row in (CLEAN[2], *CLEAN[:2])
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", stream="readings", columns=(), **options):
        path = tmp_path / name
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path := path.with_suffix(".parquet"))
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(stream, path, InputOptions(**options), list(columns))

    return read


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (CSV, "a.csv", {}),
        ("\ufeff" + CSV.replace("\n", "\r\n"), "a.CSV", {}),
        (CSV.replace("\n", "\r"), "a.txt", {}),
        ("\n,,\n" + CSV.replace("\n", "\n\n,,\n"), "a.csv", {}),
        (CSV.replace("sensor,time", " Sensor , TIME").replace(",", ", "), "a.csv", {}),
        (CSV.replace(",\n", ",NA\n").replace("-3", '"−3"'), "a.csv", {}),
        (CSV.replace(",", "\t"), "a.tsv", {}),
        (CSV.replace(",", ";").replace(".", ","), "a.csv", {"separator": ";", "decimal_comma": True}),
        ('The 5" report\n' + CSV, "a.csv", {"skip_lines": 1}),
        (CSV.replace("2024-03-01T12", "1.3.24 13").replace("Z", ""), "a.csv",
         {"time_format": "%d.%m.%y %H:%M:%S", "input_timezone": "Europe/Paris"}),
        (CSV.replace("sensor", "Id (no.)"), "a.csv", {"columns": ["sensor=id (no.)"]}),
        (CSV, "a.csv", {"time_source": "kafka"}),
        (CSV.encode("cp1252"), "a.csv", {"encoding": "cp1252"}),
        (gzip.compress(CSV.encode()), "a.csv.gz", {}),
        (bz2.compress(CSV.encode()), "a.csv.bz2", {}),
        (bytes(cramjam.zstd.compress(CSV.encode())), "a.csv.zst", {}),
        ("\ufeff" + JSONL.replace("\n", "\r\n \n"), "a.jsonl", {}),
        (lzma.compress(JSONL.encode()), "a.ndjson.xz", {}),
        (JSONL.encode("utf-16"), "a.log", {"encoding": "utf-16", "file_format": "jsonl"}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)  # fmt: skip
def test_files_as_people_save_them(read, content, name, options):
    events = read(content, name, **options)
    assert (rows(events.batch, "sensor", "time", "value"), events.rejected) == (CLEAN, [])
    assert events.batch.clock.tolist() == events.batch.time.tolist()


def test_a_zip_archive(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w") as archive:
        archive.writestr("a.csv", CSV)
    assert rows(read(None, "a.csv.zip").batch, "sensor", "time", "value") == CLEAN


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (None, "a.csv", "No such file"),
        ("", "a.csv", "no row of column names"),
        ("", "a.jsonl", "holds no records"),
        ("sensor,time,value\n", "a.csv", "holds no records"),
        (CSV.replace(",", ";"), "a.csv", "separator=';'"),
        ("Report\n" + CSV, "a.csv", "fields are: Report.*skip_lines"),
        (CSV.replace("sensor", "device"), "a.csv", "missing: sensor. Its fields are: device, time, value"),
        (CSV.replace("2024-03-01", "01/03/2024"), "a.csv", "Line 2: .*01/03/2024.*time_format"),
        (CSV.replace("value", "value,value"), "a.csv", "more than one column named value"),
        (CSV.replace("b,", 'b"c,'), "a.csv", "a.csv:3: a quote is out of place"),
        (CSV.encode("cp1252"), "a.csv", "a.csv:2: this is not utf-8"),
        (JSONL, "a.txt", "file_format=jsonl"),
        ("[\n1]", "a.json", "one JSON object"),
        (gzip.compress(CSV.encode())[:-20], "a.csv.gz", "Cannot read"),
        (CSV, "a.parquet", "Cannot read"),
        (CSV, "a.xlsx", "save the spreadsheet as CSV"),
    ],
    ids=range(16),
)
def test_a_file_that_cannot_be_used_is_explained(read, content, name, message):
    with pytest.raises(HeadraceError, match=message):
        read(content, name)


@pytest.mark.parametrize("options", [{}, {"fields": {"sensor": "{sensor}"}}], ids=["columns", "rows"])
def test_line_numbers_count_blank_lines_and_breaks_in_cells(read, options):
    events = read('\nsensor,time,value\n"a\nb",3,1\n\na,x,1\na,2,1,5\na,1,"1,5"\na,1,inf\na,1,2', **options)
    assert events.source.tolist() == [10, 3]
    assert [line for line, _ in events.rejected] == [6, 7, 8, 9]
    assert "more cells" in events.rejected[1][1] and "decimal_comma" in events.rejected[2][1]


def test_line_numbers_of_a_long_file(read):
    line = json.dumps(GOOD["readings"]).encode() + b"\n"
    events = read(line * 30_000 + b"\n\xff\n" + line, "a.jsonl")
    assert (events.source[-1], [line for line, _ in events.rejected]) == (30_003, [30_002])


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "sensor,time,value\n1,2,3,4\n" + "a,1,1\n" * 5), ("a.jsonl", "\n{\n" + JSONL)],
)
def test_the_first_records(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    events = decode_file("readings", tmp_path / name, InputOptions(), 3)
    assert (events.source.tolist(), events.rejected[0][0]) == ([3, 4], 2)


def test_a_point_is_not_taken_for_a_decimal_comma(read):
    events = read("sensor;time;value\na;1;1.234\na;1;1,5", separator=";", decimal_comma=True)
    assert (events.batch.value.tolist(), events.rejected[0][0]) == ([1.5], 2)


def test_flags_and_ids_as_exports_write_them(read):
    flags = ["0", "1", "True", "FALSE", "yes", "t"]
    content = "vehicle,time,lat,lon,occupied\n" + "".join(f"007,1,2,3,{flag}\n" for flag in flags)
    assert rows(read(content, stream="gps").batch, "vehicle", "occupied") == [
        ("007", bool(flag)) for flag in (0, 1, 1, 0, 1, 1)
    ]
    content = "time,text,id,user,region\n1,NA,7.0,1.0,NA\n2,5,NA,1.1,\n"
    assert rows(read(content, stream="tweets").batch, "text", "id", "user", "region") == [
        ("NA", "7", "1.0", "NA"),
        ("5", None, "1.1", "default"),
    ]


def test_cells_with_bare_quotes(read):
    assert (
        read('time\ttext\n1\t"Oh", I said\n', "a.tsv", "tweets", quotes=False).batch.text[0] == '"Oh", I said'
    )


def test_a_wide_table(read):
    batch = read("Time,air,soil\n1,2,\n2,3,4\n", metrics=("*",)).batch
    assert rows(batch, "sensor", "value") == [("air", 2), ("soil", None), ("air", 3), ("soil", 4)]


def test_taxi_trip_records(read):
    names = ["tpep_pickup_datetime", "tpep_dropoff_datetime"]
    names += [f"{end}_{axis}" for end in ("pickup", "dropoff") for axis in ("latitude", "longitude")]
    fields = dict(zip(["start", "end", "from_lat", "from_lon", "to_lat", "to_lon"], names, strict=True))
    content = ",".join(names).title() + "\n2024-03-01 06:50:00,2024-03-01 07:00:00,40.7,-74,40.8,-73.9\n"
    options = {"fields": fields, "constants": {"region": "nyc"}, "input_timezone": "America/New_York"}
    batch = read(content, stream="trips", **options).batch
    assert rows(batch, "start", "time", "from_lon", "region") == [(NOON - 600, NOON, -74, "nyc")]


@pytest.mark.parametrize("rule", ["sensor", "{sensor}"], ids=["columns", "rows"])
@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        (pl.Series([datetime(2024, 3, 1, 13)]), NOON),
        (
            pl.Series([datetime(2024, 3, 1, 21)]).cast(pl.Datetime("ns")).dt.replace_time_zone("Asia/Tokyo"),
            NOON,
        ),
        (pl.Series([date(2024, 3, 1)]), NOON - 13 * 3600),
        (pl.Series([int(NOON) * 1000]), NOON),
    ],
)
@pytest.mark.parametrize(
    ("value", "number"), [(Decimal("1.50"), 1.5), (float("nan"), None), (2, 2), (None, None)]
)
def test_parquet_types(read, rule, time, seconds, value, number):
    frame = pl.DataFrame({"sensor": [7.0], "time": time, "value": [value]})
    batch = read(frame, input_timezone="Europe/Paris", fields={"sensor": rule}).batch
    assert rows(batch, "sensor", "time", "value") == [("7", seconds, number)]


def test_nested_parquet(read):
    frame = pl.DataFrame({"device": [{"id": "a"}, None], "time": [1, 2], "all": [[5.0], [6.0]]})
    events = read(frame, columns=["sensor=device.id", "value=all[0]"])
    assert (rows(events.batch, "sensor", "value"), events.rejected) == ([("a", 5)], [(2, "missing: sensor")])


def test_likely_mistakes_are_pointed_out(read, caplog):
    read("time,text,author\n45352.5,a,b\n", stream="tweets", columns=["user=autor"])
    assert "time_format" in caplog.text and "user=autor gave no value" in caplog.text
    caplog.clear()
    read("time,text,author\n2024-03-01,a,b\n", stream="tweets", columns=["user=author"])
    assert not caplog.text
