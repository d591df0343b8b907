"""Totals and densities by zone, over the assessed ground alone, with the hotspots first."""

from pathlib import Path

import numpy as np
import shapely
from scipy.special import gammaincinv

from plastic_mapper.engine.analysis import cells
from plastic_mapper.engine.analysis.shoreline import MAX_DISTANCE_M, SECTION_M, sections_along
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.errors import InputError, SurveyError
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reporting import Result
from plastic_mapper.engine.surveys.totals import plain_number, size_classes
from plastic_mapper.engine.vectors import read_user_layer
from plastic_mapper.terms import SIZE_CLASSES

_HECTARE = 10_000
_DOUBT = 0.05


def zones_of(
    survey: Snapshot, file: Path | str | None, field: str | None, grid: float | None
) -> Layer:
    """By the polygons or the shoreline in `file`, or else by a grid. `survey` is on its plane."""
    ruler = survey.ruler
    if not ruler.has_scale:
        raise SurveyError(survey.folder, "it has no scale", "Map it again with --pixel-size")
    if file and grid:
        raise InputError("--zones and --grid", "they exclude each other", "Give one of them")
    flown = survey.flown
    if not file:
        side = grid or cells.cell_side(ruler.areas(np.array([survey.assessed]))[0])
        return _measured(survey, *cells.cells_over(flown, side / ruler.unit_m), is_grid=True)

    source = read_user_layer(file)
    if len(source.geometries) > cells.MAX_ZONES:
        raise InputError(source.path, f"it has over {cells.MAX_ZONES:,} zones", "Give fewer")
    geometries = source.in_crs(ruler.crs)
    dimensions = shapely.get_dimensions(geometries)
    if (dimensions == 2).any():
        zones = _measured(
            survey, polygonal(geometries[dimensions == 2]), source.names(field)[dimensions == 2]
        )
    elif (dimensions == 1).any():
        lines = geometries[dimensions == 1]
        zones = _measured(survey, *sections_along(lines, survey.assessed, flown, ruler.unit_m))
    else:
        raise InputError(source.path, "it holds no polygons or lines", "Give zones or a shoreline")
    if not zones.fields["assessed_m2"].any():
        raise InputError(
            source.path,
            f"it lies away from the ground that {survey.title} assessed",
            f"Give zones on the survey, or a shoreline within {MAX_DISTANCE_M} m of it",
        )
    return zones


def summary_of(zones: Layer) -> Result:
    fields = zones.fields
    items, shore_m = np.nansum(fields["items"]), np.nan
    if "shore_m" in fields:
        shore_m = fields["shore_m"].sum()
    return {
        "zones": len(zones),
        "items_in_zones": int(items),
        "shore_m": plain_number(shore_m),
        "items_per_100m": plain_number(SECTION_M * items / (shore_m or np.nan)),
    }


def _measured(
    survey: Snapshot,
    zones: Array,
    names: Array,
    shore_m: Floats | None = None,
    *,
    is_grid: bool = False,
) -> Layer:
    ruler, items = survey.ruler, survey.items
    assessed = cells.ground_within(zones, survey.assessed)
    assessed_m2 = ruler.areas(assessed)
    zone, item = cells.members(zones, items.points)
    counts = np.bincount(zone, minlength=len(zones))
    # Where nothing was assessed there are no figures, for 0 would call the ground clean.
    known = np.where((assessed_m2 > 0) | (counts > 0), 1, np.nan)
    judged_m2 = np.where(assessed_m2 > 0, assessed_m2, np.nan)
    plastic_m2 = cells.areas_within(zones, items.geometries, items.fields["area_m2"])
    usual = len(items) / ruler.areas(np.array([survey.assessed]))[0]
    ranks, seen = _ranks(counts, judged_m2), assessed_m2 / ruler.areas(zones).clip(min=1e-12)
    fields = {
        "zone": names,
        "rank": ranks,
        "items": counts * known,
        "plastic_m2": plastic_m2 * known,
        "assessed_m2": assessed_m2,
        "unassessed_percent": (100 - 100 * seen).clip(0, 100).round(2),
        "items_per_ha": _HECTARE * counts / judged_m2,
        "cover_percent": 100 * plastic_m2 / judged_m2,
        "times_mean": counts / judged_m2 / (usual or 1),
    }
    if shore_m is not None:
        fields["shore_m"] = shore_m
        fields["items_per_100m"] = SECTION_M * counts / np.where(shore_m > 0, shore_m, np.nan)
    sizes = size_classes(items.fields["length_m"])[item]
    for number, name in enumerate(SIZE_CLASSES):
        fields[f"items_{name}"] = np.bincount(zone, sizes == number, len(zones)) * known
    # A cell's colour should not spill onto ground that nobody judged.
    outlines = np.where(is_grid & (assessed_m2 > 0), assessed, zones)
    layer = Layer("zones", "MultiPolygon", polygonal(outlines), fields, ruler.crs)
    return layer[np.lexsort((-assessed_m2.round(), ranks))].with_places()


def _ranks(counts: Array, areas: Floats) -> Floats:
    """By the density that a count makes 95% sure, so that one item on a sliver is no hotspot."""
    at_least = gammaincinv(np.where(counts > 0, counts, np.nan), _DOUBT) / areas
    ranks = np.argsort(np.argsort(-at_least, kind="stable")) + 1
    return np.where(np.isnan(at_least), np.nan, ranks)
