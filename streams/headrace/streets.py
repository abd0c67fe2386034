"""Reads the walkable streets of a region from GeoJSON lines or an OpenStreetMap extract."""

import gzip
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from headrace.errors import HeadraceError
from headrace_models.rideshare import Network, Street

_OSM_SUFFIXES = (".pbf", ".osm", ".osm.gz", ".osm.bz2")
_FOOTPATHS = {"bridleway", "corridor", "cycleway", "footway", "path", "pedestrian", "steps", "track"}
_NO_WALKING = {
    "abandoned",
    "bus_guideway",
    "busway",
    "construction",
    "motorway",
    "motorway_link",
    "proposed",
    "raceway",
}
_FREEWAY_WORDS = ("freeway", "motorway")
_CLASS_PROPERTIES = ("class", "fclass", "kind", "layer", "road_class", "type")
_NAME_PROPERTIES = ("name", "streetname", "street_name", "street", "fullname", "full_name")
_LONGEST_NAME = 256


class _Geometry(msgspec.Struct):
    type: str
    coordinates: Any = None


class _Feature(msgspec.Struct):
    geometry: _Geometry | None = None
    properties: dict[str, Any] | None = None


class _Collection(msgspec.Struct):
    features: list[_Feature]


def network(path: str) -> Network:
    """The streets in a file, read once in a process."""
    return _load(Path(path).expanduser().resolve())[1]


def lines(path: str) -> list[list[list[float]]]:
    """The walkable streets for drawing: lists of [longitude, latitude], to about a metre."""
    streets = _load(Path(path).expanduser().resolve())[0]
    return [np.asarray(street.coordinates).round(5).tolist() for street in streets]


@cache
def _load(path: Path) -> tuple[list[Street], Network]:
    try:
        streets = list(_read_osm(path) if path.name.lower().endswith(_OSM_SUFFIXES) else _read_geojson(path))
        return streets, Network(streets)
    except (OSError, EOFError, zlib.error, RuntimeError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise HeadraceError(
            f"Cannot read streets from {path}: {cause}. Set streets to a FeatureCollection of lines "
            "(.geojson, .geojson.gz) or an OpenStreetMap extract (.osm.pbf, .osm)."
        ) from error


def _is_walkable(tags: Mapping[str, str]) -> bool:
    if "foot" in tags:
        return tags["foot"] not in ("no", "private", "false")
    return not (
        tags.get("highway") in _NO_WALKING
        or tags.get("motorroad") == "yes"
        or tags.get("access") in ("no", "private")
        or tags.get("route") == "ferry"
        or ("highway" not in tags and not tags.keys().isdisjoint(("waterway", "railway", "natural")))
        or any(word in tags.get(key, "").lower() for key in _CLASS_PROPERTIES for word in _FREEWAY_WORDS)
    )


def _street(coordinates: list[Any], tags: Mapping[str, str]) -> Street:
    name = next((tags[key][:_LONGEST_NAME] for key in _NAME_PROPERTIES if key in tags), None)
    return Street(np.array(coordinates), name, stoppable=tags.get("highway") not in _FOOTPATHS)


def _read_geojson(path: Path) -> Iterator[Street]:
    data = path.read_bytes()
    text = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    for number, feature in enumerate(msgspec.json.decode(text, type=_Collection).features, 1):
        geometry, properties = feature.geometry, feature.properties or {}
        tags = {key.lower(): str(value) for key, value in properties.items() if value not in (None, "")}
        if geometry is None or not geometry.type.endswith("LineString") or not _is_walkable(tags):
            continue
        parts = geometry.coordinates if geometry.type == "MultiLineString" else [geometry.coordinates]
        for part in msgspec.convert(parts, list[list[list[float]]]):
            if not all(len(point) >= 2 and abs(point[0]) <= 180 and abs(point[1]) <= 90 for point in part):
                raise ValueError(f"feature {number} has a point that is not [longitude, latitude] in degrees")
            if len(part) > 1:
                yield _street([point[:2] for point in part], tags)


def _read_osm(path: Path) -> Iterator[Street]:
    import osmium

    ways = (
        osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY)
        .with_locations()
        .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        .with_filter(osmium.filter.KeyFilter("highway"))
    )
    try:
        for way in ways:
            assert isinstance(way, osmium.osm.Way)
            tags = dict(way.tags)
            if _is_walkable(tags):
                # An extract leaves out the nodes beyond its edge, and a way may go out and come back.
                for inside, nodes in groupby(way.nodes, lambda node: node.location.valid()):
                    if inside and len(run := [(node.lon, node.lat) for node in nodes]) > 1:
                        yield _street(run, tags)
    except osmium.InvalidLocationError as error:
        raise ValueError(str(error)) from error
