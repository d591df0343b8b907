"""What became of each item between two surveys. No change is claimed that could be an artefact."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from plastic_mapper.engine.analysis.alignment import Alignment
from plastic_mapper.engine.analysis.imagery import open_imagery
from plastic_mapper.engine.analysis.marks import Marks, places_of
from plastic_mapper.engine.analysis.matching import match
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.terms import CHANGES

NEW, PERSISTING, GONE, NOT_COMPARABLE = CHANGES
REMOVED = "removed"

# The share of an item's corners that the other survey must have assessed.
_MIN_SHARE_SEEN = 0.9
_MIN_SHARE_STILL_THERE = 0.3
_PROBES = np.linspace(0.1, 0.9, 5)
_SIZE_ROUNDING = 0.99


class Side(NamedTuple):
    """For each item that counts in one of the surveys."""

    change: Array
    detail: Array
    partners: Array
    """How many items of the other survey it is."""


@dataclass(frozen=True)
class Fates:
    before: Side
    after: Side
    pairs: Array
    """(2, n): rows of the two surveys' items that are the same."""
    carried: Marks
    """The earlier survey's marks, in the later one's place."""


def large_enough(survey: Snapshot, smallest_m2: float) -> Mask:
    return survey.items.fields["area_m2"] >= _SIZE_ROUNDING * smallest_m2


def fates(before: Snapshot, after: Snapshot, alignment: Alignment) -> Fates:
    carried = alignment.carried(before.marks)
    links = match(carried, after.marks, alignment)
    counts = len(before.items), len(after.items)
    pairs = links[:, (links[0] < counts[0]) & (links[1] < counts[1])]
    removed = _removed(before, after)
    earlier = _side(before, after, GONE, links, alignment.forward, removed)
    later = _side(after, before, NEW, links[::-1], alignment.back, np.zeros(counts[1], bool))
    later.detail[pairs[1, removed[pairs[0]]]] = "reported_collected"
    later.detail[pairs[1, earlier.partners[pairs[0]] > 1]] = "split"
    later.detail[later.partners > 1] = "merged"
    return Fates(earlier, later, pairs, carried)


def _removed(before: Snapshot, after: Snapshot) -> Mask:
    fields = before.items.fields
    too_late = fields["outcome_date"] > np.datetime64(after.record["date"] or "NaT", "D")
    return (fields["outcome"] == "collected") & ~too_late


def _side(
    own: Snapshot,
    other: Snapshot,
    changed: str,
    links: Array,
    to_other: Callable[[Array], Array],
    removed: Mask,
) -> Side:
    count, fields = len(own.items), own.items.fields
    mine, theirs = links[:, links[0] < count]
    partners = np.bincount(mine[theirs < len(other.items)], minlength=count)
    alone = np.flatnonzero(partners == 0)
    outlines = own.items.geometries[alone]
    on_rejected = np.isin(alone, mine)
    smallest = max(own.smallest_m2, other.smallest_m2)
    # The first that holds decides.
    rules = [
        (NOT_COMPARABLE, "outside", _share_assessed(outlines, other, to_other) < _MIN_SHARE_SEEN),
        (NOT_COMPARABLE, "too_small", ~large_enough(own, smallest)[alone]),
        (changed, REMOVED, removed[alone]),
        (NOT_COMPARABLE, "rejected", on_rejected & (fields["status"][alone] != "confirmed")),
        (PERSISTING, "faint", ~on_rejected & _still_there(outlines, own, other, to_other)),
        (NOT_COMPARABLE, "drawn", fields["origin"][alone] != "model"),
    ]
    changes, details, tests = zip(*rules, strict=True)
    side = Side(np.full(count, PERSISTING, object), np.full(count, "", object), partners)
    side.change[alone] = np.select(tests, changes, changed)
    side.detail[alone] = np.select(tests, details, "")
    return side


def _share_assessed(outlines: Array, other: Snapshot, to_other: Callable[[Array], Array]) -> Floats:
    corners, owners = shapely.get_coordinates(outlines, return_index=True)
    there = to_other(corners @ [1, 1j])
    shapely.prepare(other.assessed)
    seen = shapely.intersects_xy(other.assessed, there.real, there.imag)
    return _shares(seen, owners, len(outlines))


def _still_there(
    outlines: Array, own: Snapshot, other: Snapshot, to_other: Callable[[Array], Array]
) -> Mask:
    """Whether the other survey shows plastic there, by half the threshold, that is no item."""
    left, bottom, right, top = shapely.bounds(outlines).T[..., None, None]
    lattice = left + (right - left) * _PROBES + 1j * (bottom + (top - bottom) * _PROBES[:, None])
    probes = np.c_[
        lattice.reshape(-1, _PROBES.size**2), places_of(shapely.point_on_surface(outlines))
    ]
    within = shapely.intersects_xy(outlines[:, None], probes.real, probes.imag)
    there, owners = to_other(probes[within]), within.nonzero()[0]
    threshold = min(each.settings["threshold"] for each in (own, other)) / 2
    with open_imagery(other) as imagery:
        shows = imagery.percent_at(there) >= 100 * threshold
    suspects = np.flatnonzero(shows)
    points = shapely.points(there[suspects].real, there[suspects].imag)
    shows[suspects[shapely.STRtree(other.marks.outlines).query(points, "intersects")[0]]] = False
    return _shares(shows, owners, len(outlines)) >= _MIN_SHARE_STILL_THERE


def _shares(holds: Mask, owners: Array, count: int) -> Floats:
    return np.bincount(owners, holds, count) / np.bincount(owners, minlength=count).clip(min=1)
