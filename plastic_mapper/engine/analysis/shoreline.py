"""Sections of 100 m along a shoreline, each with the ground that is nearer to it than to others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.georeferencing import polygonal

SECTION_M = 100
MAX_DISTANCE_M = 250
"""Ground further from the line belongs to no section."""

_STEP_M = 0.25
# On the inside of a bend, so many steps may have no ground of their own.
_BRIDGED_STEPS = 41


class Sections(NamedTuple):
    outlines: Array
    names: Array
    lengths: Floats
    """The metres of each that face assessed ground."""


def sections_along(
    lines: Array, assessed: shapely.Geometry, flown: shapely.Geometry, unit_m: float
) -> Sections:
    """They are counted from the start of each line, so every survey of a site has the same."""
    vicinity = flown.envelope.buffer(MAX_DISTANCE_M / unit_m, join_style="mitre")
    lines = shapely.get_parts(shapely.line_merge(shapely.union_all(lines)))
    steps = np.concatenate([np.zeros((0, 4)), *_steps(lines, vicinity, unit_m)])
    steps = steps[np.sort(np.unique(steps[:, :2].round(6), axis=0, return_index=True)[1])]
    if len(steps) < 2:
        return Sections(np.zeros(0, object), np.zeros(0, object), np.zeros(0))
    points = shapely.multipoints(steps[:, :2])
    strips = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=vicinity, ordered=True))
    reach = shapely.union_all(shapely.buffer(lines & np.array(vicinity), MAX_DISTANCE_M / unit_m))
    near = assessed & reach
    shapely.prepare(near)
    faces = np.pad(shapely.intersects(near, strips), _BRIDGED_STEPS)
    faces = ndimage.binary_closing(faces, np.ones(_BRIDGED_STEPS))[_BRIDGED_STEPS:-_BRIDGED_STEPS]

    outlines, names, lengths = [], [], []
    for line, section in np.unique(steps[steps[:, 3] >= 0, 2:], axis=0).astype(int):
        own = (steps[:, 2] == line) & (steps[:, 3] == section)
        outline = shapely.union_all(polygonal(strips[own])) & reach & flown
        if outline.area:
            span = f"{section * SECTION_M} to {(section + 1) * SECTION_M} m"
            names.append(span if len(lines) == 1 else f"Line {line + 1}, {span}")
            outlines.append(outline)
            lengths.append(faces[own].sum() * _STEP_M)
    return Sections(polygonal(np.array(outlines)), np.array(names, object), np.array(lengths))


def _steps(lines: Array, vicinity: shapely.Geometry, unit_m: float) -> Iterator[Floats]:
    """Rows of x, y, line and section. A step in section -1 takes the ground beyond an end."""
    for number in np.flatnonzero(shapely.intersects(lines, vicinity)):
        corners = shapely.get_coordinates(lines[number]) @ [1, 1j]
        along = np.r_[0, np.abs(np.diff(corners)).cumsum()] * unit_m
        metres = np.arange(_STEP_M / 2, along[-1], _STEP_M)
        places, sections = np.interp(metres, along, corners), metres // SECTION_M
        if len(places) > 1 and not lines[number].is_closed:
            places = np.r_[2 * places[0] - places[1], places, 2 * places[-1] - places[-2]]
            sections = np.r_[-1, sections, -1]
        rows = np.c_[places.real, places.imag, np.full(len(places), number), sections]
        yield rows[shapely.contains_xy(vicinity, places.real, places.imag)]
