"""Which items of two aligned surveys are the same."""

import numpy as np
import shapely

from plastic_mapper.engine.analysis.alignment import Alignment
from plastic_mapper.engine.analysis.marks import Marks
from plastic_mapper.engine.arrays import Array

# Of the smaller outline.
_MIN_OVERLAP = 0.3
# Of both together: so alike a shape in the same place is one item, whatever polymer it was given.
_SAME_SHAPE = 0.6


def match(before: Marks, after: Marks, alignment: Alignment) -> Array:
    """Pairs (2, n) of rows. `before` has been carried over.

    Outlines that overlap are linked, however many, which follows a heap that splits or merges.
    The rest pair off one to one with the nearest that is alike.
    """
    overlapping = _overlapping(before, after, alignment.tolerance)
    free = [
        np.setdiff1d(np.arange(len(marks)), rows)
        for marks, rows in zip((before, after), overlapping, strict=True)
    ]
    mine, theirs = _nearest(before[free[0]], after[free[1]], alignment)
    return np.c_[overlapping, [free[0][mine], free[1][theirs]]]


def _overlapping(before: Marks, after: Marks, tolerance: float) -> Array:
    pairs = shapely.STRtree(after.outlines).query(before.outlines)
    one, other = before[pairs[0]], after[pairs[1]]
    same_polymer = one.may_share_polymer(other)
    smaller, larger = np.minimum(one.areas, other.areas), np.maximum(one.areas, other.areas)
    linked = same_polymer & (np.abs(one.places - other.places) <= tolerance / 2)
    linked &= larger < 2 * smaller
    # Only the rest is worth the time that an intersection takes.
    rest = np.flatnonzero(~linked)
    outlines = (shapely.make_valid(each.outlines[rest]) for each in (one, other))
    shared = shapely.area(shapely.intersection(*outlines))
    linked[rest] = np.where(
        same_polymer[rest],
        shared >= _MIN_OVERLAP * smaller[rest],
        shared >= _SAME_SHAPE * (smaller[rest] + larger[rest] - shared),
    )
    return pairs[:, linked]


def _nearest(before: Marks, after: Marks, alignment: Alignment) -> Array:
    # Where two flight lines meet, an item may have drifted with either.
    drifts = alignment.drifts_near(before.places) - alignment.drift_at(before.places)[:, None]
    candidates = []
    for drift in np.c_[np.zeros(len(before)), drifts].T:
        expected = before.places + drift
        mine, theirs = before.alike_pairs(after, expected, alignment.tolerance)
        candidates.append(np.c_[np.abs(expected[mine] - after.places[theirs]), mine, theirs])
    ranked = np.concatenate(candidates)
    partners: dict[int, int] = {}
    taken = set()
    for mine, theirs in ranked[np.argsort(ranked[:, 0]), 1:].astype(int).tolist():
        if mine not in partners and theirs not in taken:
            partners[mine] = theirs
            taken.add(theirs)
    return np.array([list(partners), list(partners.values())], dtype=int)
