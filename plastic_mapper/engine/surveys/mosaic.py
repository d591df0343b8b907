"""Joining the flight lines of a survey. Where they overlap, the earlier one owns the ground."""

from collections.abc import Sequence

import numpy as np
import shapely
from affine import Affine
from shapely.affinity import translate

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.georeferencing import apply_affine, one_polygonal, polygonal
from plastic_mapper.engine.surveys.detections import Coverage, Detections

_MAX_SHIFT_M = 1.0
_MIN_SHIFT_PIXELS = 3
_SAME_PLACE_PIXELS = 1.5
_MAX_AREA_RATIO = 2.0
_MAX_VOTERS = 400


def join_lines(
    lines: Sequence[Coverage], pixel: float, pixel_m: float
) -> tuple[Coverage, list[shapely.Geometry]]:
    """The survey, and the ground that each line owns. `pixel` is a pixel's side in map units."""
    max_shift = pixel * max(_MAX_SHIFT_M / pixel_m, _MIN_SHIFT_PIXELS)
    # Tiles that abut may be a rounding error apart, which would leave a crack between them.
    grid = 10.0 ** (np.floor(np.log10(pixel)) - 4)
    whole, owned = lines[0], [lines[0].assessed]
    for line in lines[1:]:
        assessed = shapely.union(whole.assessed, line.assessed, grid_size=grid)
        not_assessed: dict[str, shapely.Geometry] = {}
        taken = assessed
        for reason, ground in (*whole.not_assessed.items(), *line.not_assessed.items()):
            rest = one_polygonal(shapely.difference(ground, taken, grid_size=grid))
            not_assessed[reason] = shapely.union(
                not_assessed.get(reason, rest), rest, grid_size=grid
            )
            taken = shapely.union(taken, rest, grid_size=grid)
        owned.append(
            one_polygonal(shapely.difference(line.assessed, whole.assessed, grid_size=grid))
        )
        whole = Coverage(
            _join_items(whole, line, pixel, max_shift, grid), one_polygonal(assessed), not_assessed
        )
    return whole, owned


def _join_items(
    first: Coverage, second: Coverage, pixel: float, max_shift: float, grid: float
) -> Detections:
    tolerance = _SAME_PLACE_PIXELS * pixel
    shapely.prepare([first.assessed, second.assessed])
    twins = _possible_twins(first, second, max_shift)
    offsets = _centres(first.items)[twins[0]] - _centres(second.items)[twins[1]]
    shift = _common_shift(offsets, tolerance, _seen_twice(first, second))
    moved = apply_affine(second.items.outlines, Affine.translation(*shift))

    # Lines drift as they go, so twins that the common shift leaves apart get their own.
    tree = shapely.STRtree(first.items.outlines)
    touching = tree.query(moved, "dwithin", pixel / 2)[::-1]
    paired_first, paired_second = set(touching[0]), set(touching[1])
    for twin in np.argsort(np.linalg.norm(offsets - shift, axis=1)):
        one, other = twins[:, twin]
        if one not in paired_first and other not in paired_second:
            moved[other] = translate(second.items.outlines[other], *offsets[twin])
            paired_first.add(one)
            paired_second.add(other)
    pairs = tree.query(moved, "dwithin", pixel / 2)[::-1]

    # The second line adds only what the first did not see.
    beyond = moved.copy()
    within = shapely.contains(first.assessed, moved)
    crossing = shapely.intersects(first.assessed, moved) & ~within
    beyond[within] = shapely.MultiPolygon()
    beyond[crossing] = polygonal(
        shapely.difference(moved[crossing], first.assessed, grid_size=grid)
    )
    adds = shapely.area(beyond) >= pixel**2 / 2
    is_paired = np.isin(np.arange(len(moved)), pairs[1])
    outlines = np.where(is_paired, beyond, second.items.outlines)
    share = shapely.area(outlines) / shapely.area(moved)
    additions = second.items.with_outlines(outlines).weighted(share)[adds]
    pairs = pairs[:, adds[pairs[1]]]
    pairs[1] = len(first.items) + np.cumsum(adds)[pairs[1]] - 1
    return Detections.concatenated([first.items, additions]).joined(pairs, grid)


def _possible_twins(first: Coverage, second: Coverage, max_shift: float) -> Array:
    """Pairs (2, n) of nearby items that are alike, one of them on ground that both lines saw."""
    one, other = first.items, second.items
    tree = shapely.STRtree(shapely.points(_centres(one)))
    j, i = tree.query(shapely.points(_centres(other)), "dwithin", max_shift)
    ratio = shapely.area(one.outlines[i]) / shapely.area(other.outlines[j])
    same_polymer = (one.polymers[i] * other.polymers[j]).sum(axis=1) >= 0.3 * (
        one.polymers[i].sum(axis=1) * other.polymers[j].sum(axis=1)
    )
    in_overlap = _lies_on(one, second)[i] | _lies_on(other, first)[j]
    alike = same_polymer & (np.abs(np.log(ratio)) < np.log(_MAX_AREA_RATIO))
    return np.array([i, j])[:, alike & in_overlap]


def _seen_twice(first: Coverage, second: Coverage) -> int:
    return int(min(_lies_on(first.items, second).sum(), _lies_on(second.items, first).sum()))


def _common_shift(offsets: Floats, tolerance: float, seen_twice: int) -> Floats:
    """The offset that most twins share, if enough of the items in the overlap agree with it."""
    if not len(offsets):
        return np.zeros(2)
    shortest_first = offsets[np.argsort(np.linalg.norm(offsets, axis=1))]
    proposals = shortest_first[:: len(offsets) // _MAX_VOTERS + 1]
    support = [(np.linalg.norm(offsets - each, axis=1) <= tolerance).sum() for each in proposals]
    best = np.linalg.norm(offsets - proposals[np.argmax(support)], axis=1) <= tolerance
    return np.median(offsets[best], axis=0) if best.sum() >= seen_twice / 4 else np.zeros(2)


def _lies_on(items: Detections, line: Coverage) -> Array:
    return shapely.contains_xy(line.assessed, _centres(items))


def _centres(items: Detections) -> Floats:
    return shapely.get_coordinates(shapely.centroid(items.outlines))
