"""The `compare` command."""

import json
import math
import shutil
from collections.abc import Iterator
from pathlib import Path

import rasterio

from plastic_mapper.engine.analysis.comparison import Comparison
from plastic_mapper.engine.analysis.snapshot import Snapshot, on_one_plane, read_all
from plastic_mapper.engine.analysis.ties import Move
from plastic_mapper.engine.errors import InputError, OutputError
from plastic_mapper.engine.georeferencing import moved_grid
from plastic_mapper.engine.options import positive
from plastic_mapper.engine.outputs.formats import write_geopackage
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import is_vacant, new_folder
from plastic_mapper.terms import COMPARISON_FILE, COMPARISON_SUMMARY


def compare(
    before: Path | str,
    after: Path | str,
    out: Path | str,
    *,
    dx: float | None = None,
    dy: float | None = None,
    grid: float | None = None,
    reporter: Reporter = SILENT,
) -> Result:
    """Writes what has changed between two surveys into the folder `out`, and returns the balance.

    `dx` and `dy` say how many metres further east and north a spot lies in `after`.
    """
    folder, side = Path(out).resolve(), positive("--grid", grid)
    if not is_vacant(folder):
        raise OutputError(folder, "it already exists", "Choose a new or an empty folder")
    shift = None if dx is None and dy is None else complex(dx or 0, dy or 0)
    if shift and not math.isfinite(abs(shift)):
        raise InputError("--dx and --dy", "they are no distances", "Give them in metres")
    earlier, later = on_one_plane(read_all([before, after]))
    reporter.progress(1, 4)
    comparison = Comparison.of(earlier, later, shift)
    reporter.progress(3, 4)
    result = comparison.result()
    for caution in comparison.cautions():
        reporter.warning(caution)
    layers = comparison.changes, comparison.grid(side), *comparison.grounds()
    with new_folder(folder, reporter) as staging:
        write_geopackage(staging / COMPARISON_FILE, *layers)
        pictures = {
            "pictures_before": list(
                _pictures(earlier, comparison.alignment.move, staging, "before")
            ),
            "pictures_after": list(_pictures(later, Move(), staging, "after")),
        }
        summary = json.dumps(result | pictures, ensure_ascii=False, indent=1)
        (staging / COMPARISON_SUMMARY).write_text(summary, encoding="utf-8")
    return {"folder": str(folder), **result}


def _pictures(survey: Snapshot, move: Move, folder: Path, prefix: str) -> Iterator[str]:
    """Copies, as a survey's own pictures are replaced when it is mapped again."""
    for cube in survey.cubes:
        copy = folder / f"{prefix}_{cube['cube_id']}.tif"
        shutil.copyfile(survey.folder / cube["picture_file"], copy)
        with rasterio.open(copy, "r+") as picture:
            picture.transform = moved_grid(
                picture.transform, picture.crs.to_wkt(), move.affine, str(survey.ruler.crs)
            )
        yield copy.name
