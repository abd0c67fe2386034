"""Reading streets from files."""

import gzip
import json

import osmium
import pytest

from headrace import streets
from headrace.errors import HeadraceError
from headrace.pipelines.rideshare import pipeline
from headrace_models.rideshare import Rideshare, RideshareSettings
from headrace_models.rideshare.plane import plane_at
from tests.models.rideshare.city import ask

MAIN = [[-74.0, 40.0], [-73.99, 40.0]]
SIDE = [[-74.0, 40.0], [-74.0, 40.01]]

OSM = """<osm version="0.6">
<node id="1" lat="40" lon="-74"/><node id="2" lat="40" lon="-73.99"/><node id="3" lat="40.01" lon="-74"/>
<way id="1"><nd ref="1"/><nd ref="2"/><nd ref="99"/><nd ref="3"/>
  <tag k="highway" v="residential"/><tag k="name" v="Main Street"/></way>
<way id="2"><nd ref="1"/><nd ref="3"/><tag k="highway" v="footway"/></way>
<way id="3"><nd ref="2"/><nd ref="3"/><tag k="highway" v="motorway"/></way>
<way id="4"><nd ref="2"/><nd ref="3"/><tag k="highway" v="trunk"/><tag k="foot" v="no"/></way>
<way id="5"><nd ref="2"/><nd ref="3"/><tag k="waterway" v="river"/></way>
</osm>"""


def feature(coordinates, kind="LineString", **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def written(path, data):
    path.write_bytes(data)
    return str(path)


@pytest.mark.parametrize(("name", "pack"), [("city.geojson", bytes), ("city.geojson.gz", gzip.compress)])
def test_geojson_gives_its_walkable_lines(tmp_path, name, pack):
    data = collection(
        feature([[*point, 12.5] for point in MAIN], NAME="Main Street"),
        feature([SIDE], "MultiLineString", name=None),
        feature([MAIN[1], SIDE[1]], layer="FREEWAYS"),
        feature([MAIN[1], SIDE[1]], highway="motorway_link"),
        feature([MAIN[1], SIDE[1]], route="ferry"),
        feature(MAIN[0], "Point"),
        {"type": "Feature", "properties": None, "geometry": None},
    )
    path = written(tmp_path / name, pack(data))
    assert streets.lines(path) == [MAIN, SIDE]
    assert ask(pipeline.build(RideshareSettings(streets=path))).spots[0].street == "Main Street"
    assert streets.network(path) is streets.network(f"{tmp_path}/./{name}")


@pytest.mark.parametrize("name", ["city.osm", "city.osm.pbf"])
def test_an_extract_gives_its_walkable_ways(tmp_path, name):
    path = str(tmp_path / name)
    with osmium.SimpleWriter(path) as writer:
        for entity in osmium.FileProcessor(written(tmp_path / "source.osm", OSM.encode())):
            writer.add(entity)
    assert streets.lines(path) == [MAIN, SIDE]
    network = streets.network(path)
    assert {network.name(node) for node in network.stops(plane_at(40, -74), 500.0)["node"]} == {"Main Street"}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("absent.geojson", None, "No such file"),
        ("text.geojson", b"hello", "malformed"),
        ("other.geojson", b'{"type": "Point"}', "features"),
        ("plain.geojson.gz", collection(feature(MAIN)), "Not a gzipped file"),
        ("cut.geojson.gz", gzip.compress(collection(feature(MAIN)))[:-20], "ended before"),
        ("points.geojson", collection(feature(MAIN[0], "Point")), "no walkable streets"),
        ("dot.geojson", collection(feature([MAIN[0], MAIN[0]])), "two different points"),
        ("metres.geojson", collection(feature([[551_000, 4_180_000], [551_100, 4_180_000]])), "in degrees"),
        ("words.geojson", collection(feature([["a", "b"]])), "Expected `float`"),
        ("world.geojson", collection(feature([[0, 0], [90, 0]] * 100)), "cut out one city"),
        ("junk.osm.pbf", b"hello, world", "PBF error"),
        ("junk.osm", b"<osm", "XML parsing error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, data, cause):
    path = str(tmp_path / name) if data is None else written(tmp_path / name, data)
    with pytest.raises(HeadraceError, match=f"{name}.*{cause}"):
        streets.network(path)


def test_a_model_does_not_ignore_a_file_that_nobody_read():
    with pytest.raises(ValueError, match="read no files"):
        Rideshare(RideshareSettings(streets="city.geojson"))
