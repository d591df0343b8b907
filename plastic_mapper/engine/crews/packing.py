"""The `pack` command."""

import datetime
import secrets
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.crews import stops
from plastic_mapper.engine.errors import OutputError, SurveyError
from plastic_mapper.engine.georeferencing import Ruler
from plastic_mapper.engine.outputs import formats
from plastic_mapper.engine.outputs.exporting import require_georeferencing
from plastic_mapper.engine.outputs.kmz import write_kmz
from plastic_mapper.engine.outputs.layers import Layer, coordinates, items_of
from plastic_mapper.engine.outputs.selection import Selection
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import is_vacant, new_folder
from plastic_mapper.engine.surveys.survey import CODE_LETTERS, Survey, open_survey
from plastic_mapper.engine.surveys.totals import plain_number

PACK_CODE_LENGTH = 5
MAX_STOPS = 5000
_STILL_TO_DO = ("none", "inaccessible")
_SHEET_COLUMNS = ("pack", "stop", "item_id", "polymer", "length_m", "latitude", "longitude")
_CREW_COLUMNS = ("outcome", "outcome_date", "note")


def pack(
    survey: Path | str, out: Path | str, *, reporter: Reporter = SILENT, **selection: Any
) -> Result:
    """Groups items into stops, records them in the survey, and writes a crew's files to `out`.

    `selection` takes the fields of `Selection`. Unless it names outcomes, items that a crew has
    collected or looked for in vain are left out.
    """
    survey, folder = Path(survey), Path(out).resolve()
    if not is_vacant(folder):
        raise OutputError(folder, "it exists and is not empty", "Give each pack a new folder")
    with open_survey(survey) as opened:
        items, code = items_of(opened), _new_code(opened)
    require_georeferencing(survey, items, "Map a georeferenced cube")
    selection["outcome"] = selection.get("outcome") or _STILL_TO_DO
    items = Selection(**selection).of(items[~shapely.is_empty(items.geometries)])
    if not len(items):
        raise SurveyError(survey, "no item is left to send a crew to", "Choose a wider selection")

    items, route_m = _with_stops(survey, items.with_places().with_fields(pack=code))
    halts = _stops_of(items, code)
    with new_folder(folder, reporter) as staging:
        _write_files(staging, code, _blank(items.with_fields(remark=items.fields["note"])), halts)
        # First on record, then in the open: no pack may exist that the survey does not know.
        with open_survey(survey, write=True) as opened:
            _record(opened, code, items, halts)
    return {
        "folder": str(folder),
        "pack": code,
        "stops": len(halts),
        "items": len(items),
        "plastic_m2": plain_number(items.fields["area_m2"].sum()),
        "route_m": round(route_m, 1),
    }


def _new_code(survey: Survey) -> str:
    """At random, so that two copies of a survey do not issue different packs under one code."""
    taken = set(survey.select("SELECT pack FROM packs")["pack"])
    while True:
        code = "".join(secrets.choice(CODE_LETTERS) for _ in range(PACK_CODE_LENGTH))
        if code not in taken:
            return code


def _with_stops(survey: Path, items: Layer) -> tuple[Layer, float]:
    """The items in walking order, each with its stop's number; and the length of the walk."""
    places = coordinates(Ruler(items.crs).flattened(items.points))
    groups = stops.group(places)
    if groups.max() >= MAX_STOPS:
        raise SurveyError(
            survey,
            f"its items make {groups.max() + 1:,} stops, and a pack holds {MAX_STOPS:,}",
            "Make several packs, each for an area",
        )
    centres = _middles(places, groups)
    order = stops.route(centres)
    numbers = (np.argsort(order)[groups] + 1).astype("int32")
    largest_first = np.lexsort((-items.fields["area_m2"], numbers))
    route_m = np.linalg.norm(np.diff(centres[order], axis=0), axis=1).sum()
    return items.with_fields(stop=numbers)[largest_first], float(route_m)


def _middles(places: Array, groups: Array) -> Array:
    by_group = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[by_group], prepend=-1))
    low, high = (extreme.reduceat(places[by_group], starts) for extreme in (np.minimum, np.maximum))
    return (low + high) / 2


def _stops_of(items: Layer, code: str) -> Layer:
    index = items.fields["stop"] - 1
    numbers = np.arange(1, index.max() + 2, dtype="int32")
    polymers = np.split(items.fields["polymer"], np.flatnonzero(np.diff(index)) + 1)
    fields = {
        # Some handhelds cut a name at ten characters.
        "name": np.array([f"{code} {number:03d}" for number in numbers], dtype=object),
        "stop": numbers,
        "items": np.bincount(index).astype("int32"),
        "polymers": np.array([_tally(each) for each in polymers], dtype=object),
        "area_m2": np.bincount(index, items.fields["area_m2"]),
    }
    points = shapely.points(_middles(coordinates(items.points), index))
    layer = Layer("stops", "Point", points, fields, items.crs)
    return _blank(layer.with_places().with_fields(pack=code))


def _tally(polymers: Array) -> str:
    return " + ".join(f"{count} {name}" for name, count in Counter(polymers).most_common())


def _blank(layer: Layer) -> Layer:
    """With empty columns for the crew."""
    no_dates = np.full(len(layer), "NaT", "datetime64[D]")
    return layer.with_fields(outcome=None, outcome_date=no_dates, note=None)


def _write_files(folder: Path, code: str, items: Layer, halts: Layer) -> None:
    places = coordinates(halts.geometries)
    line = np.array([shapely.linestrings(np.r_[places, places[-1:]])])
    route = Layer("route", "LineString", line, {}, halts.crs).with_fields(pack=code)
    formats.write_shapefile(folder / f"{code}_items.shp.zip", items)
    formats.write_shapefile(folder / f"{code}_stops.shp.zip", halts)
    formats.write_geopackage(folder / f"{code}.gpkg", halts, items, route)
    formats.write_gpx(folder / f"{code}.gpx", halts)
    write_kmz(folder / f"{code}.kmz", halts, items, route)
    items = items.with_fields(length_m=items.fields["length_m"].round(2))
    sheet = {column: items.fields[column] for column in _SHEET_COLUMNS + _CREW_COLUMNS}
    formats.write_table(folder / f"{code}_results.csv", sheet)


def _record(survey: Survey, code: str, items: Layer, halts: Layer) -> None:
    def rows(layer: Layer, *columns: str) -> Any:
        return zip(*(layer.fields[column].tolist() for column in columns), strict=True)

    connection = survey.connection
    today = datetime.date.today().isoformat()
    connection.execute("INSERT INTO packs (pack, issued) VALUES (?, ?)", [code, today])
    connection.executemany(
        "INSERT INTO stops (pack, stop, latitude, longitude) VALUES (?, ?, ?, ?)",
        rows(halts, "pack", "stop", "latitude", "longitude"),
    )
    connection.executemany(
        "INSERT INTO pack_items (pack, stop, item_id, status, outcome) VALUES (?, ?, ?, ?, ?)",
        rows(items, "pack", "stop", "item_id", "status", "outcome"),
    )
