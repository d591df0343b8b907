"""A survey's items as a file for other programs."""

from pathlib import Path

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import OutputError
from plastic_mapper.engine.georeferencing import WGS84, reproject
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.vectors import write_polygons

_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
# These would describe the file that was replaced.
_INDEXES = (".qix", ".sbn", ".sbx")
_MAX_TEXT_BYTES = 254


def export(
    survey: Path | str, out: Path | str, *, overwrite: bool = False, reporter: Reporter = SILENT
) -> Result:
    """Writes the items that count, with their measures as they are now, as a shapefile."""
    out = Path(out)
    if out.suffix.lower() != ".shp":
        raise OutputError(out, "this is not the name of a shapefile", "End the name in .shp")
    out = out.with_suffix(".shp")
    if not overwrite:
        for suffix in _PARTS:
            refuse_existing(out.with_suffix(suffix))
    with open_survey(Path(survey)) as opened:
        record, ruler, items = opened.record, opened.ruler, opened.counted_items()
    outlines = items.outlines()
    longitude, latitude = _places(outlines, ruler.crs).T
    if any(len((note or "").encode()) > _MAX_TEXT_BYTES for note in items["note"]):
        reporter.warning(f"A shapefile holds {_MAX_TEXT_BYTES} bytes of text: long notes are cut.")
    # No name is over the format's ten characters.
    fields = {
        "item_id": items["item_id"],
        "polymer": items["polymer"],
        "area_m2": ruler.areas(outlines),
        "length_m": ruler.lengths(outlines),
        "confidence": items["confidence"].astype(float),
        "needs_look": items["needs_look"].astype(bool).astype("int32"),
        "origin": items["origin"],
        "status": items["status"],
        "outcome": items["outcome"],
        "outcome_on": items["outcome_date"],
        "note": _cut(items["note"]),
        "latitude": latitude,
        "longitude": longitude,
        "survey": _cut(np.full(len(outlines), record["name"], dtype=object)),
        "date": np.full(len(outlines), record["date"], dtype=object),
    }
    with staged_files(out, reporter) as staged:
        write_polygons(staged, outlines, fields, ruler.crs, encoding="UTF-8")
        for suffix in (*_INDEXES, ".prj"):
            out.with_suffix(suffix).unlink(missing_ok=True)
    return {"file": str(out.resolve()), "items": len(outlines)}


def _places(outlines: Array, crs: str | None) -> Array:
    """A point on each item, as a centroid can miss a curved rope."""
    places = np.full((len(outlines), 2), np.nan)
    if crs:
        drawn = ~shapely.is_empty(outlines)
        points = reproject(shapely.point_on_surface(outlines[drawn]), crs, WGS84)
        places[drawn] = shapely.get_coordinates(points).round(8)
    return places


def _cut(texts: Array) -> Array:
    cut = (text and text.encode()[:_MAX_TEXT_BYTES].decode(errors="ignore") for text in texts)
    return np.array(list(cut), dtype=object)
