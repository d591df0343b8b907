"""The `shift` command: moving a whole survey to where an orthophoto shows that it belongs."""

import re
import shutil
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine

from plastic_mapper.engine.errors import InputError, SurveyError
from plastic_mapper.engine.georeferencing import apply_affine, moved_grid
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import staging_folder
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.engine.surveys.survey import Survey, open_survey
from plastic_mapper.engine.surveys.writing import LAYERS, changing_rasters

MAX_SHIFT_M = 100


def shift(survey: Path | str, dx: float, dy: float, *, reporter: Reporter = SILENT) -> Result:
    """Moves everything in a survey by so many units of its CRS. Mapping it again keeps that."""
    with open_survey(Path(survey)) as opened:
        folder, record, metres = opened.folder, opened.record, _length_m(opened, dx, dy)
        cubes = opened.select("SELECT cube_id, probability_file, picture_file FROM cubes").rows
    run, move = record["run"] + 1, Affine.translation(dx, dy)
    with staging_folder(folder, reporter) as staging:
        copies = [
            [
                *(_moved_copy(folder / name, staging, run, record["crs"], move) for name in names),
                key,
            ]
            for key, *names in cubes
        ]
        with changing_rasters(folder, staging, run) as opened:
            connection = opened.connection
            connection.executemany(
                "UPDATE cubes SET probability_file = ?, picture_file = ? WHERE cube_id = ?", copies
            )
            connection.execute(
                "UPDATE survey SET run = ?, shift_x = shift_x + ?, shift_y = shift_y + ?",
                [run, dx, dy],
            )
            _move_geometries(opened, move)
    total = {"shift_x": record["shift_x"] + dx, "shift_y": record["shift_y"] + dy}
    return {"survey": str(folder.resolve()), "moved_m": round(metres, 3), **total}


def _length_m(survey: Survey, dx: float, dy: float) -> float:
    if not survey.ruler.crs:
        raise SurveyError(survey.folder, "it is not georeferenced", "Map a georeferenced cube")
    corner = shapely.total_bounds(survey.select("SELECT geom FROM assessed").outlines())[:2]
    metres = np.inf
    if np.isfinite([dx, dy]).all():
        metres = survey.ruler.lengths(shapely.linestrings([[corner, corner + np.r_[dx, dy]]]))[0]
    if not metres <= MAX_SHIFT_M:
        raise InputError(
            f"The shift by {dx:g}, {dy:g}",
            f"it is over {MAX_SHIFT_M} m",
            "Pick one spot in both pictures, and give the shift in the units of the survey's CRS",
        )
    return float(metres)


def _moved_copy(raster: Path, staging: Path, run: int, crs: str, move: Affine) -> str:
    """Under a new name, as QGIS may hold the old file open."""
    if not raster.is_file():
        raise SurveyError(raster, "it is missing", "Restore it, or map the survey again")
    copy = staging / re.sub(r"(_\d+)?\.tif$", f"_{run}.tif", raster.name)
    shutil.copyfile(raster, copy)
    if raster.with_suffix(".qml").is_file():
        shutil.copyfile(raster.with_suffix(".qml"), copy.with_suffix(".qml"))
    with rasterio.open(copy, "r+") as dataset:
        dataset.transform = moved_grid(dataset.transform, dataset.crs.to_wkt(), move, crs)
    return copy.name


def _move_geometries(survey: Survey, move: Affine) -> None:
    connection = survey.connection
    for layer in LAYERS:
        # The names of the layers are our own.
        query = f'SELECT fid, geom FROM "{layer}" WHERE NOT ST_IsEmpty(geom)'  # nosec B608
        rows = survey.select(query)
        moved = apply_affine(geopackage.decode(list(rows["geom"])), move)
        connection.executemany(
            f'UPDATE "{layer}" SET geom = ? WHERE fid = ?',  # nosec B608
            zip(geopackage.encode(connection, layer, moved), rows["fid"], strict=True),
        )
    detections = survey.select("SELECT fid, outline FROM detections")
    outlines = shapely.to_wkb(apply_affine(shapely.from_wkb(detections["outline"]), move))
    connection.executemany(
        "UPDATE detections SET outline = ? WHERE fid = ?",
        zip(outlines, detections["fid"], strict=True),
    )
    ground = survey.select("SELECT geom FROM assessed UNION ALL SELECT geom FROM not_assessed")
    geopackage.set_extent(connection, ground.outlines())
