"""Laying an earlier survey over a later one."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import shapely

from plastic_mapper.engine.analysis import pattern
from plastic_mapper.engine.analysis.background import PATCH, background_ties, spread_over
from plastic_mapper.engine.analysis.imagery import Imagery, open_imagery
from plastic_mapper.engine.analysis.marks import Marks, tree_of
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.analysis.ties import MAX_TURN, Move, Ties
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import apply_affine, one_polygonal

MAX_SHIFT_M = 5.0
# The turn may be about any point, which adds to the shift at the centre.
_SEARCH_M = MAX_SHIFT_M + 1.5
_ERROR_OF_A_GIVEN_SHIFT_M = 0.5
# How far one flight line may lie off the others.
_MAX_DRIFT_M = 1.25
_TOLERANCE_PIXELS = 1.5
# Finer pixels than this are oversampled, or are finer than any registration.
_FINEST_M = 0.035
_FIRST_PATCHES, _PATCHES = 20, 120
_MAX_SEARCH_STEPS = 120
_NEIGHBOURS = 5


class Basis(StrEnum):
    BACKGROUND = "background"
    ITEMS = "items"
    GIVEN = "given"
    UNTRUSTED = "untrusted"


@dataclass(frozen=True)
class Alignment:
    basis: Basis
    move: Move
    tolerance: float
    """How far apart the two centres of one item may still be."""
    residual: float = np.nan
    ties: Ties = field(default_factory=lambda: Ties(np.zeros(0, complex), np.zeros(0, complex)))

    def drifts_near(self, places: Array) -> Array:
        """(places, ties): what the nearest ties need beyond the move. `places` are later ones."""
        if len(self.ties) < _NEIGHBOURS:
            return np.zeros((len(places), 1), complex)
        points = np.nan_to_num(np.c_[places.real, places.imag])
        _, nearest = tree_of(self.ties.after).query(points, _NEIGHBOURS)
        return (self.ties.after - self.move(self.ties.before))[nearest]

    def drift_at(self, places: Array) -> Array:
        drifts = self.drifts_near(places)
        return np.median(drifts.real, axis=1) + 1j * np.median(drifts.imag, axis=1)

    def carried(self, marks: Marks) -> Marks:
        """Earlier marks, where they lie in the later survey."""
        drifts = self.drift_at(self.move(marks.places))
        each_corner = np.repeat(drifts, shapely.get_num_coordinates(marks.outlines))

        def moved(east: Array, north: Array) -> tuple[Array, Array]:
            corners = self.move(east + 1j * north) + each_corner
            return corners.real, corners.imag

        outlines = shapely.transform(marks.outlines, moved, interleaved=False)
        return replace(marks, outlines=outlines, places=self.move(marks.places) + drifts)

    def forward(self, places: Array) -> Array:
        return self.move(places) + self.drift_at(self.move(places))

    def back(self, places: Array) -> Array:
        return self.move.reversed()(places - self.drift_at(places))


def moved_ground(ground: shapely.Geometry, move: Move) -> shapely.Geometry:
    return one_polygonal(apply_affine(np.array([ground]), move.affine)[0])


def no_overlap(before: Snapshot, after: Snapshot) -> SurveyError:
    return SurveyError(
        before.folder,
        f"it shares no assessed ground with {after.folder}",
        "Choose two surveys of one place",
    )


def align(before: Snapshot, after: Snapshot, given: complex | None = None) -> Alignment:
    """By the background if that can be found again, else by the pattern of the items."""
    start = Move(shift=given or 0)
    pixel = max(before.pixel_m, after.pixel_m, _FINEST_M)
    tolerance = _TOLERANCE_PIXELS * pixel
    search = max(_SEARCH_M if given is None else _ERROR_OF_A_GIVEN_SHIFT_M, 2 * tolerance)
    near_later = moved_ground(after.assessed.convex_hull.buffer(search), start.reversed())
    shared = before.assessed & near_later
    if not shared.area:
        raise no_overlap(before, after)
    shapely.prepare(shared)
    centre = complex(*shared.centroid.coords[0]) + start.shift
    places = before.marks.places
    marks = pattern.sample_of(before.marks[shapely.contains_xy(shared, places.real, places.imag)])

    with open_imagery(before) as earlier, open_imagery(after) as later:
        found = _by_background(earlier, later, shared, start, centre, search, pixel)
    if found:
        basis, (move, ties) = Basis.BACKGROUND, found
        sharpening = ties + pattern.item_ties(marks, after.marks, move, 2 * tolerance)
        move = sharpening.refined(move, 2 * tolerance, tolerance)
    elif guess := pattern.move_by_pattern(marks, after.marks, start, centre, search, tolerance):
        basis, move = Basis.ITEMS, guess
        ties = pattern.ties_line_by_line(marks, after.marks, move, centre, _MAX_DRIFT_M, tolerance)
    elif given is not None:
        basis, move, tolerance = Basis.GIVEN, start, 2 * tolerance
        ties = pattern.item_ties(marks, after.marks, move, tolerance)
    else:
        return Alignment(Basis.UNTRUSTED, start, tolerance)

    alignment = Alignment(basis, move, tolerance, ties=ties)
    tolerance, misses = pattern.scatter(
        marks, after.marks, alignment.forward(marks.places), tolerance
    )
    if np.isinf(tolerance):
        return replace(alignment, basis=Basis.UNTRUSTED)
    misses = np.r_[misses, np.abs(ties.after - alignment.forward(ties.before))]
    residual = float(np.median(misses)) if len(misses) else np.nan
    return replace(alignment, tolerance=tolerance, residual=residual)


def _by_background(
    before: Imagery,
    after: Imagery,
    ground: shapely.Geometry,
    start: Move,
    centre: complex,
    search: float,
    pixel: float,
) -> tuple[Move, Ties] | None:
    """A few coarse patches vote on a move, which many fine ones must then bear out."""
    radius = search + shapely.minimum_bounding_radius(ground) * MAX_TURN
    step = max(pixel, radius / _MAX_SEARCH_STEPS)
    places = spread_over(ground, _FIRST_PATCHES, step * PATCH / 2)
    coarse = background_ties(before, after, places, start, radius, step)
    if not len(coarse):
        return None
    move = coarse.elect(start, centre, search, 2 * step).move
    agreeing = len(coarse.agreeing(move, 2 * step))
    if agreeing < 2 or 2 * len(coarse.agreeing(move, 2 * step + _MAX_DRIFT_M)) <= len(coarse):
        return None
    places = spread_over(ground, _PATCHES, pixel * PATCH / 2)
    fine = background_ties(before, after, places, move, _MAX_DRIFT_M + 2 * step, pixel)
    # Where only the broad features have lasted, the coarse ties are all that there is.
    ties = fine if len(fine) >= agreeing else coarse.agreeing(move, 2 * step + _MAX_DRIFT_M)
    return ties.refined(move, 4 * step, _TOLERANCE_PIXELS * pixel), ties
