"""Writing a survey: a new one by renaming its folder, an existing one in a single transaction."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from plastic_mapper.engine.cubes.quality import Finding, verdict_of
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import Ruler, polygonal
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.staging import is_vacant, put_in_place, refuse_existing
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.engine.surveys.detections import Coverage
from plastic_mapper.engine.surveys.items import store_items
from plastic_mapper.engine.surveys.rasters import RasterNames
from plastic_mapper.engine.surveys.styles import store_styles
from plastic_mapper.engine.surveys.survey import FORMAT_VERSION, Survey, open_survey
from plastic_mapper.engine.vectors import write_geopackage_layer
from plastic_mapper.terms import SURVEY_FILE

_STYLED_LAYERS = ("items", "assessed", "not_assessed")
LAYERS = (*_STYLED_LAYERS, "area", "exclude")


@dataclass(frozen=True)
class MappedCube:
    path: Path
    pixel_m: float
    findings: Sequence[Finding]
    rasters: RasterNames
    owned: shapely.Geometry


@dataclass(frozen=True)
class Run:
    """One mapping of a survey's cubes."""

    number: int
    site: str | None
    name: str | None
    date: str | None
    """What the user gave. Without them an existing survey keeps its own."""
    flight_date: str | None
    model: Path
    card: Card
    settings: dict[str, object]
    ruler: Ruler
    cubes: Sequence[MappedCube]
    coverage: Coverage
    limits: dict[str, shapely.Geometry | None]
    """The `area` and what to `exclude`, kept so that the survey can be mapped again alike."""


class Start(NamedTuple):
    run: int
    shift: tuple[float, float]


def starting_point(folder: Path, crs: str | None, overwrite: bool) -> Start:
    """Run 1 for a new survey. Refuses a folder that may not be written to, before any work."""
    if is_vacant(folder):
        return Start(1, (0, 0))
    if not (folder / SURVEY_FILE).is_file():
        raise SurveyError(folder, "it exists and is no survey", "Choose a new or an empty folder")
    if not overwrite:
        refuse_existing(folder)
    with open_survey(folder) as survey:
        own, run, *shift = survey.select("SELECT crs, run, shift_x, shift_y FROM survey").rows[0]
        if not (CRS(own).equals(crs, ignore_axis_order=True) if own and crs else own == crs):
            raise SurveyError(
                folder, "this survey is in another CRS than the cube", "Map into a new folder"
            )
        return Start(run + 1, tuple(shift))


def write_run(run: Run, staging: Path, folder: Path) -> None:
    """`staging` already holds the run's rasters."""
    if run.number > 1:
        with changing_rasters(folder, staging, run.number) as survey:
            _fill(survey, run)
        return
    try:
        _create(staging / SURVEY_FILE, run.ruler.crs, default_name=folder.name)
        with open_survey(staging, write=True) as survey:
            _fill(survey, run)
    except (SurveyError, sqlite3.OperationalError) as error:
        raise OSError(error.__cause__ or error) from error
    put_in_place(staging, folder)


@contextmanager
def changing_rasters(folder: Path, staging: Path, run: int) -> Iterator[Survey]:
    """A transaction at whose end the rasters in `staging` have replaced those of the run before.

    The GeoPackage is never replaced: edits that QGIS made to it then would silently vanish.
    """
    with open_survey(folder, write=True) as survey:
        if survey.record["run"] != run - 1:
            raise SurveyError(folder, "it was mapped again or shifted meanwhile", "Try once more")
        outdated = survey.select("SELECT probability_file, picture_file FROM cubes").rows
        yield survey
        for file in staging.iterdir():
            file.replace(folder / file.name)
    for raster in (folder / Path(name).name for row in outdated for name in row):
        for file in raster, raster.with_suffix(".qml"), raster.with_suffix(".tif.aux.xml"):
            with suppress(OSError):  # Windows keeps a file that QGIS shows
                file.unlink()


def _create(path: Path, crs: str | None, default_name: str) -> None:
    for layer in LAYERS:
        write_geopackage_layer(path, layer, np.zeros(0, object), {}, crs)
    with closing(sqlite3.connect(path)) as connection, connection:
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        connection.executescript(f"BEGIN; {schema}")
        connection.execute(
            "INSERT INTO survey (format_version, uuid, name, crs) VALUES (?, ?, ?, ?)",
            [FORMAT_VERSION, str(uuid.uuid4()), default_name, crs],
        )
        store_styles(connection, _STYLED_LAYERS, for_crew=False)


def _fill(survey: Survey, run: Run) -> None:
    connection = survey.connection
    connection.execute(
        "UPDATE survey SET run = ?, site = coalesce(?, site), name = coalesce(?, name),"
        " date = coalesce(?, date, ?),"
        " metres_per_unit = coalesce(?, metres_per_unit), model = ?, model_sha256 = ?,"
        " wavelengths = ?, settings = ?",
        [
            run.number,
            run.site,
            run.name,
            run.date,
            run.flight_date,
            run.ruler.metres_per_unit,
            run.model.name,
            hashlib.sha256(run.model.read_bytes()).hexdigest(),
            json.dumps(run.card.wavelengths),
            json.dumps(run.settings, ensure_ascii=False, default=str),
        ],
    )
    _store_cubes(connection, run.cubes)
    owned = {number: cube.owned for number, cube in enumerate(run.cubes, 1)}
    _store_ground(connection, "assessed", owned)
    _store_ground(connection, "not_assessed", run.coverage.not_assessed)
    for layer, outline in run.limits.items():
        _store_ground(connection, layer, {1: outline} if outline else {})
    store_items(survey, run.coverage.items, run.card)
    ground = [run.coverage.assessed, *run.coverage.not_assessed.values()]
    geopackage.set_extent(connection, np.array(ground))


def _store_cubes(connection: sqlite3.Connection, cubes: Sequence[MappedCube]) -> None:
    connection.execute("DELETE FROM cubes")
    connection.execute("DELETE FROM findings")
    for number, cube in enumerate(cubes, 1):
        path, verdict = str(cube.path.resolve()), verdict_of(cube.findings).value
        connection.execute(
            "INSERT INTO cubes (cube_id, path, pixel_m, verdict, probability_file, picture_file)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            [number, path, cube.pixel_m, verdict, cube.rasters.probability, cube.rasters.picture],
        )
        connection.executemany(
            "INSERT INTO findings (cube_id, topic, is_warning, message) VALUES (?, ?, ?, ?)",
            [(number, each.topic, bool(each.is_warning), each.message) for each in cube.findings],
        )


_REPLACE_GROUND = {
    "assessed": ("DELETE FROM assessed", "INSERT INTO assessed (cube_id, geom) VALUES (?, ?)"),
    "not_assessed": (
        "DELETE FROM not_assessed",
        "INSERT INTO not_assessed (reason, geom) VALUES (?, ?)",
    ),
    "area": ("DELETE FROM area", "INSERT INTO area (fid, geom) VALUES (?, ?)"),
    "exclude": ('DELETE FROM "exclude"', 'INSERT INTO "exclude" (fid, geom) VALUES (?, ?)'),
}


def _store_ground(
    connection: sqlite3.Connection,
    layer: str,
    ground: dict[int, shapely.Geometry] | dict[str, shapely.Geometry],
) -> None:
    delete, insert = _REPLACE_GROUND[layer]
    keys = [key for key, outline in ground.items() if outline.area]
    outlines = polygonal(np.array([each for each in ground.values() if each.area], dtype=object))
    connection.execute(delete)
    connection.executemany(
        insert, zip(keys, geopackage.encode(connection, layer, outlines), strict=True)
    )
