"""Square cells over a survey, and what of its ground and items lies in any set of zones."""

import numpy as np
import shapely

from plastic_mapper.engine.analysis.marks import places_of
from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.georeferencing import polygonal

MAX_ZONES = 100_000
_SIDES_M = (5, 10, 20, 25, 50, 100, 200, 500, 1000, 5000)
_CELLS_TO_READ = 400
_FEW = 8
# Off any border that follows pixel edges, so that no item is counted on both sides of it.
_NUDGE = 1.3e-7 + 0.7e-7j


def cell_side(ground_m2: float) -> float:
    """A round size in metres that gives a map of few enough cells to read."""
    return next((each for each in _SIDES_M if ground_m2 <= _CELLS_TO_READ * each**2), _SIDES_M[-1])


def cells_over(ground: shapely.Geometry, side: float) -> tuple[Array, Array]:
    """The cells that hold some of the ground, and their names: the south-west corner.

    A cell has the same place and name in every survey of a site.
    """
    left, bottom, right, top = np.floor(np.array(ground.bounds) / side)
    if ground.area > MAX_ZONES * side**2 or (right - left) * (top - bottom) > 50 * MAX_ZONES:
        raise InputError("--grid", f"it makes over {MAX_ZONES:,} cells", "Give a larger size")
    columns, rows = (each.ravel() for each in np.mgrid[left : right + 1, bottom : top + 1])
    cells = shapely.box(columns * side, rows * side, (columns + 1) * side, (rows + 1) * side)
    shapely.prepare(ground)
    used = shapely.intersects(ground, cells)
    used[used] = ~shapely.touches(ground, cells[used])
    names = [f"E{x:.10g} N{y:.10g}" for x, y in shapely.bounds(cells[used])[:, :2]]
    return cells[used], np.array(names, dtype=object)


def ground_within(zones: Array, ground: shapely.Geometry) -> Array:
    """Each zone's part of the ground, whose outline may have a million corners."""
    shapely.prepare(ground)
    parts = np.where(shapely.covers(ground, zones), zones, shapely.MultiPolygon())
    crossing = np.flatnonzero(shapely.is_empty(parts) & shapely.intersects(ground, zones))

    def cut(rows: Array, nearby: shapely.Geometry) -> None:
        if len(rows) <= _FEW:
            parts[rows] = shapely.intersection(zones[rows], nearby)
            return
        corners = shapely.bounds(zones[rows])[:, :2]
        order = np.argsort(corners[:, np.ptp(corners, axis=0).argmax()])
        for half in np.array_split(rows[order], 2):
            frame = shapely.box(*shapely.total_bounds(zones[half]))
            cut(half, polygonal(np.array([nearby & frame]))[0])

    cut(crossing, ground)
    return polygonal(parts)


def members(zones: Array, points: Array) -> Array:
    """Pairs (2, n) of a zone and a point in it."""
    places = places_of(points) + _NUDGE
    known = np.flatnonzero(np.isfinite(places))
    tree = shapely.STRtree(shapely.points(places[known].real, places[known].imag))
    zone, point = tree.query(zones, "intersects")
    return np.array([zone, known[point]])


def counts_within(zones: Array, points: Array) -> Array:
    return np.bincount(members(zones, points)[0], minlength=len(zones))


def areas_within(zones: Array, outlines: Array, areas: Floats) -> Array:
    """The sum of `areas` in each zone. An outline across a border is shared out."""
    zone, item = shapely.STRtree(outlines).query(zones, "intersects")
    shapely.prepare(zones)
    shares = np.ones(len(item))
    across = ~shapely.covers(zones[zone], outlines[item])
    whole = polygonal(outlines[item[across]])
    inside = shapely.area(shapely.intersection(zones[zone[across]], whole))
    shares[across] = inside / shapely.area(whole)
    return np.bincount(zone, shares * areas[item], len(zones))
