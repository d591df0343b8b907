"""Grouping items into stops, and putting the stops in walking order. All places are in metres."""

import numpy as np
from scipy.spatial import KDTree

from plastic_mapper.engine.arrays import Array, Floats

STOP_WIDTH_M = 5.0
"""No two items of a stop are further apart. A phone's position is about as good."""

_CENTRES_TRIED = 24
# Reversing a longer stretch of a route seldom helps, and trying takes long.
_LONGEST_REVERSAL = 400


def group(places: Floats) -> Array:
    """Each place's stop, counting from 0.

    Going along the site, the first free place opens a stop: the fullest circle that holds it.
    """
    tree, stops = KDTree(places), np.full(len(places), -1)
    count = 0
    for first in np.argsort(_along(places)):
        if stops[first] >= 0:
            continue
        near = np.array(tree.query_ball_point(places[first], STOP_WIDTH_M))
        near = near[stops[near] < 0]
        offsets = places[near] - places[first]
        some = offsets[:: len(near) // _CENTRES_TRIED + 1]
        lengths = np.linalg.norm(some, axis=1, keepdims=True).clip(min=1e-9)
        centres = some / lengths * (STOP_WIDTH_M / 2 - 1e-6)
        inside = np.linalg.norm(offsets - centres[:, None], axis=2) <= STOP_WIDTH_M / 2
        stops[near[inside[inside.sum(axis=1).argmax()]]] = count
        count += 1
    return stops


def route(places: Floats) -> Array:
    """An order of visit: from one end of the site to the nearest stop each time, then untangled."""
    order = [int(_along(places).argmin())]
    unvisited = np.delete(np.arange(len(places)), order[0])
    while len(unvisited):
        nearest = np.square(places[unvisited] - places[order[-1]]).sum(axis=1).argmin()
        order.append(unvisited[nearest])
        unvisited = np.delete(unvisited, nearest)
    return _untangled(places, np.array(order))


def _untangled(places: Floats, order: Array) -> Array:
    """Reverses any stretch of the walk whose reversal shortens it (2-opt)."""
    # A walk's two ends are free: they lead to a place that is at no distance from anywhere.
    points = np.r_[places[:, 0] + 1j * places[:, 1], np.nan]
    walk = np.r_[-1, order, -1]

    def distance(start: Array, end: Array) -> Floats:
        return np.nan_to_num(np.abs(points[start] - points[end]))

    has_improved = True
    while has_improved:
        has_improved = False
        for first in range(1, len(order)):
            stretch = walk[first - 1 : first + _LONGEST_REVERSAL]
            before, start, ends, afters = stretch[0], stretch[1], stretch[2:-1], stretch[3:]
            gains = distance(before, start) + distance(ends, afters)
            gains -= distance(before, ends) + distance(start, afters)
            if gains.max() > 1e-3:
                reversed_part = slice(first, first + 2 + gains.argmax())
                walk[reversed_part] = walk[reversed_part][::-1]
                has_improved = True
    return walk[1:-1]


def _along(places: Floats) -> Floats:
    """How far each place lies along the site's long axis."""
    centred = places - places.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
