"""A survey's picture with things drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from shapely.plotting import patch_from_polygon

from plastic_mapper.engine.analysis.imagery import Imagery
from plastic_mapper.engine.analysis.marks import places_of
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.georeferencing import apply_affine
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reports.figures import data_uri

_DPI = 190
_MAP_SHAPE = (620, 1360)
_CLOSE_UP_SIDE = 220
# A long site is turned to fill the page only if it gains this much in scale.
_WORTH_TURNING = 1.5
_LABEL = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none", "alpha": 0.85}


@dataclass(frozen=True)
class _View:
    grid: Affine
    axes: Axes

    @classmethod
    def of(cls, picture: Array, grid: Affine) -> "_View":
        rows, columns = picture.shape[:2]
        axes = Figure((columns / _DPI, rows / _DPI), _DPI).add_axes((0, 0, 1, 1))
        axes.imshow(picture, extent=(0, columns, rows, 0), interpolation="none")
        axes.set_axis_off()
        axes.autoscale(False)
        return cls(grid, axes)

    def draw(self, outline: shapely.Geometry, **style: object) -> None:
        simple = apply_affine(np.array([outline]), ~self.grid)[0].simplify(0.5)
        if simple.area:
            self.axes.add_artist(patch_from_polygon(shapely.orient_polygons(simple), **style))

    def pixels(self, points: Array) -> tuple[Array, Array]:
        places = places_of(points)
        return ~self.grid * (places.real, places.imag)

    def finished(self) -> str:
        return data_uri(self.axes.figure, "jpeg")  # type: ignore[arg-type]


def site_map(
    survey: Snapshot, imagery: Imagery, items: Layer, colours: Sequence[str], boxes: Layer | None
) -> str:
    """Items as dots on the ground in grey, and numbered boxes."""
    grid = _fitted(survey.flown)
    grey = imagery.picture(grid, _MAP_SHAPE).mean(axis=0)
    pale = np.where(grey > 0, 110 + 0.55 * grey, 255).astype(np.uint8)
    view = _View.of(np.dstack([pale] * 3), grid)
    view.draw(survey.not_assessed, fc="#ffffff90", ec="#555", lw=0, hatch="/////")
    view.draw(survey.assessed, fc="none", ec="#005aa0", lw=0.6)
    size = np.clip(6000 / (len(items) or 1), 0.5, 16)
    view.axes.scatter(*view.pixels(items.points), size, colours, ec="#222", lw=size / 40)
    if boxes is not None:
        for number, (outline, x, y) in enumerate(
            zip(boxes.geometries, *view.pixels(boxes.points), strict=True), 1
        ):
            view.draw(outline, fc="none", ec="#b2182b", lw=1.1)
            view.axes.text(x, y, str(number), fontsize=8, ha="center", va="center", bbox=_LABEL)
    if survey.ruler.has_scale:
        _scale_bar(view, abs(grid.determinant) ** 0.5 * survey.ruler.unit_m)
    if survey.ruler.crs:
        _north_arrow(view)
    return view.finished()


def close_up(imagery: Imagery, outline: shapely.Geometry) -> str:
    left, bottom, right, top = outline.bounds
    side = 1.8 * max(right - left, top - bottom)
    corner = Affine.translation((left + right - side) / 2, (bottom + top + side) / 2)
    grid = corner * Affine.scale(side / _CLOSE_UP_SIDE, -side / _CLOSE_UP_SIDE)
    picture = imagery.picture(grid, (_CLOSE_UP_SIDE,) * 2, is_sharp=True)
    view = _View.of(picture.transpose(1, 2, 0), grid)
    view.draw(outline, fc="none", ec="white", lw=0.8)
    return view.finished()


def _fitted(ground: shapely.Geometry) -> Affine:
    corners = shapely.get_coordinates(ground.convex_hull) @ [1, 1j]
    sides = np.diff(shapely.get_coordinates(ground.oriented_envelope) @ [1, 1j])
    longest = sides[np.abs(sides).argmax()]

    def fit(along: complex) -> tuple[float, Affine]:
        turned = corners / along
        pixel = 1.04 * max(np.ptp(turned.imag) / _MAP_SHAPE[0], np.ptp(turned.real) / _MAP_SHAPE[1])
        east, north = ((each.min() + each.max()) / 2 for each in (turned.real, turned.imag))
        grid = Affine.rotation(np.angle(along, deg=True)) * Affine.translation(east, north)
        grid *= Affine.scale(pixel, -pixel)
        return pixel, grid * Affine.translation(-_MAP_SHAPE[1] / 2, -_MAP_SHAPE[0] / 2)

    upright, turned = fit(1), fit(longest / abs(longest) * (np.sign(longest.real) or 1))
    return turned[1] if upright[0] > _WORTH_TURNING * turned[0] else upright[1]


def _scale_bar(view: _View, pixel_m: float) -> None:
    room = _MAP_SHAPE[1] / 6 * pixel_m
    metres = max(each for each in 10 ** np.floor(np.log10(room)) * np.r_[1, 2, 5] if each <= room)
    left, row = 30, _MAP_SHAPE[0] - 25
    view.axes.plot([left, left + metres / pixel_m], [row, row], "k", lw=2, solid_capstyle="butt")
    view.axes.text(left, row - 18, f"{metres:g} m", fontsize=8, bbox=_LABEL)


def _north_arrow(view: _View) -> None:
    north = np.array([(~view.grid).b, (~view.grid).e])
    middle, arm = np.array([_MAP_SHAPE[1] - 60, 60]), 36 * north / np.linalg.norm(north)
    arrow = {"arrowstyle": "<-", "lw": 1}
    style = {"ha": "center", "va": "center", "fontsize": 8, "bbox": _LABEL, "arrowprops": arrow}
    view.axes.annotate("N", tuple(middle - arm), tuple(middle + arm), **style)  # type: ignore[arg-type]
