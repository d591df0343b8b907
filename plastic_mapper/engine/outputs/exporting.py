"""The `export` command."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from plastic_mapper.engine.errors import InputError, SurveyError
from plastic_mapper.engine.georeferencing import WGS84
from plastic_mapper.engine.outputs import formats
from plastic_mapper.engine.outputs.layers import Layer, changes_in, items_of
from plastic_mapper.engine.outputs.selection import Selection
from plastic_mapper.engine.outputs.targets import Target
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.surveys.totals import plain_number
from plastic_mapper.terms import WGS84_ENDINGS


def export(
    survey: Path | str,
    out: Path | str,
    *,
    crs: str | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
    **selection: Any,
) -> Result:
    """Writes the items that count, in the format that the name of `out` asks for.

    `survey` may be a comparison. `selection` takes the fields of `Selection`.
    """
    target = Target.checked(out, overwrite)
    ending, items, has_scale = target.ending, changes_in(Path(survey)), True
    if items is None:
        with open_survey(Path(survey)) as opened:
            items, has_scale = items_of(opened), opened.ruler.has_scale
    if crs or ending in WGS84_ENDINGS:
        require_georeferencing(
            Path(survey), items, "Export a shapefile, GeoPackage or CSV as it is"
        )
    items = Selection(**selection).of(items).with_places()
    if crs:
        items = _reprojected(items, crs, ending)
    _warn_of_limits(items, ending, reporter)
    area = plain_number(items.fields["area_m2"].sum()) if has_scale else None
    return {"file": target.write(items, reporter), "items": len(items), "plastic_m2": area}


def require_georeferencing(survey: Path, items: Layer, remedy: str) -> None:
    if not items.crs:
        raise SurveyError(survey, "it is not georeferenced, so it has no place on Earth", remedy)


def _reprojected(items: Layer, name: str, ending: str) -> Layer:
    try:
        crs = CRS(name).to_2d()
    except CRSError:
        crs = None
    if not crs or not (crs.is_projected or crs.is_geographic):
        raise InputError(f"--crs {name}", "it is no CRS for a map", "Give one such as EPSG:3035")
    if ending in WGS84_ENDINGS:
        if crs.equals(WGS84, ignore_axis_order=True):
            return items
        raise InputError(f"--crs {name}", f"a {ending} file is always in WGS 84", "Leave it out")
    items = items.in_crs(crs.to_wkt())
    if not np.isfinite(shapely.get_coordinates(items.geometries)).all():
        raise InputError(f"--crs {name}", "the survey lies outside it", "Choose another CRS")
    return items


def _warn_of_limits(items: Layer, ending: str, reporter: Reporter) -> None:
    longest = max((len(note.encode()) for note in items.fields["note"] if note), default=0)
    if ending.startswith(".shp") and longest > formats.MAX_SHAPEFILE_TEXT:
        reporter.warning(
            f"A shapefile holds {formats.MAX_SHAPEFILE_TEXT} bytes of text: long notes are cut."
        )
    if ending == ".gpx" and len(items) > formats.MAX_WAYPOINTS:
        reporter.warning(
            f"Many handhelds take only {formats.MAX_WAYPOINTS:,} waypoints. A crew pack has fewer."
        )
