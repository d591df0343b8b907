"""One writer for each format. Those for GPS take layers that have their places."""

import csv
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.georeferencing import WGS84
from plastic_mapper.engine.outputs.captions import captions, plain_values
from plastic_mapper.engine.outputs.layers import Layer, coordinates
from plastic_mapper.engine.surveys.styles import store_styles
from plastic_mapper.engine.vectors import write_features, write_geopackage_layer

MAX_SHAPEFILE_TEXT = 254
"""In bytes."""
MAX_WAYPOINTS = 2000
"""Many handhelds take no more."""
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")

# A shapefile would cut any name over ten characters.
_SHORT_NAMES = {
    "outcome_date": "outcome_on",
    "assessed_m2": "assess_m2",
    "unassessed_percent": "unass_pct",
    "items_per_ha": "per_ha",
    "cover_percent": "cover_pct",
    "items_per_100m": "per_100m",
    "items_up_to_2_5cm": "to_2_5cm",
    "items_2_5_to_50cm": "to_50cm",
    "items_over_50cm": "over_50cm",
}
_WAYPOINT_EXTRAS = ("polymer", "area_m2", "survey_id", "pack", "change")


def write_shapefile(path: Path, layer: Layer) -> None:
    """Zipped if the name ends in .zip."""
    fields = {_SHORT_NAMES.get(name, name): _cut(values) for name, values in layer.fields.items()}
    _write(path, replace(layer, fields=fields), driver="ESRI Shapefile", encoding="UTF-8")


def write_geopackage(path: Path, *layers: Layer) -> None:
    for each in layers:
        write_geopackage_layer(path, each.name, each.geometries, each.fields, each.crs, each.kind)
    with closing(sqlite3.connect(path)) as connection, connection:
        store_styles(connection, [layer.name for layer in layers], for_crew=True)


def write_geojson(path: Path, layer: Layer) -> None:
    """GDAL takes three times as long."""
    # The standard wants outer rings anticlockwise. Nine decimals are a tenth of a millimetre.
    outlines = shapely.orient_polygons(layer.in_crs(WGS84).geometries)
    shapes = shapely.to_geojson(shapely.transform(outlines, lambda corners: corners.round(9)))
    as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
    rows = zip(*map(plain_values, layer.fields.values()), strict=True)
    features = ",\n".join(
        f'{{"type":"Feature","properties":{as_json(dict(zip(layer.fields, row, strict=True)))},'
        f'"geometry":{shape}}}'
        for row, shape in zip(rows, shapes, strict=True)
    )
    collection = f'{{"type":"FeatureCollection","name":"{layer.name}","features":[\n{features}\n]}}'
    path.write_text(collection, encoding="utf-8")


def write_gpx(path: Path, layer: Layer) -> None:
    layer = layer[np.isfinite(layer.fields["latitude"])]
    fields, texts = layer.fields, np.array(captions(layer), dtype=object)
    waypoints = {"name": next(iter(fields.values())), "cmt": texts, "desc": texts}
    waypoints |= {name: fields[name] for name in _WAYPOINT_EXTRAS if name in fields}
    points = shapely.points(fields["longitude"], fields["latitude"])
    layer = Layer("waypoints", "Point", points, waypoints, WGS84)
    _write(path, layer, driver="GPX", layer=layer.name, GPX_USE_EXTENSIONS=True)


def write_csv(path: Path, layer: Layer) -> None:
    if layer.kind != "None":
        x, y = coordinates(layer.points).round(8).T
        layer = layer.with_fields(x=x, y=y)
    write_table(path, layer.fields)


def write_table(path: Path, fields: dict[str, Array]) -> None:
    """Excel reads UTF-8 only after a byte order mark."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(fields)
        writer.writerows(zip(*(_never_formulas(each) for each in fields.values()), strict=True))


def _never_formulas(values: Array) -> Sequence[object]:
    return [
        f"'{each}" if isinstance(each, str) and each.lstrip(" ").startswith(FORMULA_MARKS) else each
        for each in plain_values(values)
    ]


def _write(path: Path, features: Layer, **options: Any) -> None:
    write_features(
        path, features.geometries, features.fields, features.crs, features.kind, **options
    )


def _cut(values: Array) -> Array:
    if values.dtype != object:
        return values
    cut = (text and text.encode()[:MAX_SHAPEFILE_TEXT].decode(errors="ignore") for text in values)
    return np.array(list(cut), dtype=object)
