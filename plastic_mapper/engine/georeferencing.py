"""Coordinate systems, and true ground measures in any of them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from plastic_mapper.engine.arrays import Array, Floats

WGS84 = "EPSG:4326"
_SPAN = 1000
_MAX_SCALE_ERROR = 0.003
# Each is copied on the way, and a dump's copies would be large.
_MEASURED_AT_ONCE = 10_000
_MEASURING_THREADS = 2


def reproject(geometries: Array, source: str, target: str) -> Array:
    if source == target:
        return geometries
    return shapely.transform(geometries, transformer(source, target).transform, interleaved=False)


def apply_affine(geometries: Array, affine: Affine) -> Array:
    a, b, c, d, e, f = affine[:6]
    return shapely.transform(
        geometries, lambda x, y: (a * x + b * y + c, d * x + e * y + f), interleaved=False
    )


def moved_grid(grid: Affine, grid_crs: str, move: Affine, crs: str) -> Affine:
    """A raster's transform after a `move` in `crs`."""
    if CRS(grid_crs) == CRS(crs):
        return move * grid
    corners = shapely.points([grid * each for each in ((0, 0), (_SPAN, 0), (0, _SPAN))])
    moved = reproject(apply_affine(reproject(corners, grid_crs, crs), move), crs, grid_crs)
    origin, *ends = shapely.get_coordinates(moved)
    (a, d), (b, e) = (ends - origin) / _SPAN
    return Affine(a, b, origin[0], d, e, origin[1])


def polygonal(geometries: Array) -> Array:
    """The areas of any geometries, each as a valid multipolygon, which may be empty."""
    geometries = np.array(geometries, dtype=object)
    broken = ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(
        geometries[broken], method="structure", keep_collapsed=False
    )
    other = shapely.get_type_id(geometries) != shapely.GeometryType.MULTIPOLYGON
    members, owners = shapely.get_parts(geometries[other], return_index=True)
    parts, member_of = shapely.get_parts(members, return_index=True)
    is_area = shapely.area(parts) > 0
    areas = np.full(other.sum(), shapely.MultiPolygon())
    if is_area.any():
        shapely.multipolygons(parts[is_area], indices=owners[member_of][is_area], out=areas)
    geometries[other] = areas
    return geometries


def one_polygonal(geometry: shapely.Geometry) -> shapely.Geometry:
    return polygonal(np.array([geometry]))[0]


@dataclass(frozen=True)
class Ruler:
    """Measures geometries in metres. With neither a CRS nor a scale, every measure is NaN."""

    crs: str | None
    metres_per_unit: float | None = None

    @property
    def has_scale(self) -> bool:
        return bool(self.crs or self.metres_per_unit)

    def areas(self, geometries: Array) -> Floats:
        return shapely.area(self.flattened(geometries)) * self.unit_m**2

    def lengths(self, geometries: Array) -> Floats:
        """The longest dimension of each geometry."""
        return self.sizes(geometries)[1]

    def sizes(self, geometries: Array) -> Floats:
        """The areas and the lengths, for little more than the cost of one of them."""
        if len(geometries) <= _MEASURED_AT_ONCE:
            flat = self.flattened(geometries)
            return np.array([shapely.area(flat) * self.unit_m**2, _spans(flat) * self.unit_m])
        cuts = range(_MEASURED_AT_ONCE, len(geometries), _MEASURED_AT_ONCE)
        with ThreadPoolExecutor(_MEASURING_THREADS) as helpers:
            return np.hstack(list(helpers.map(self.sizes, np.split(geometries, cuts))))

    @property
    def unit_m(self) -> float:
        """Of what `flattened` gives."""
        return 1.0 if self.crs else self.metres_per_unit or np.nan

    def in_metres_near(self, ground: shapely.Geometry) -> "Ruler":
        """Itself if it has no CRS, or one that is true to the metre there. Else a local plane."""
        if not self.crs:
            return self
        x, y = shapely.get_coordinates(ground)[0]
        if CRS(self.crs).is_projected:
            sides = self.lengths(shapely.linestrings([[(x, y), (x + 1, y)], [(x, y), (x, y + 1)]]))
            if np.abs(sides - 1).max() < _MAX_SCALE_ERROR:
                return self
        return Ruler(_plane_near(self.crs, x, y))

    def flattened(self, geometries: Array) -> Array:
        """The geometries on an equal-area plane that touches the ground where they lie."""
        drawn = geometries[shapely.get_num_coordinates(geometries) > 0]
        if not self.crs or not len(drawn):
            return geometries
        x, y = shapely.get_coordinates(drawn[0])[0]
        return reproject(geometries, self.crs, _plane_near(self.crs, x, y))


def _spans(geometries: Array) -> Floats:
    hulls = shapely.convex_hull(geometries)
    corner_counts = shapely.get_num_coordinates(hulls)
    spans = np.zeros(len(hulls))
    for count in np.unique(corner_counts[corner_counts > 0]):
        alike = corner_counts == count
        x, y = shapely.get_coordinates(hulls[alike]).reshape(-1, count, 2).T.copy()
        squares = (((x[n:] - x[n]) ** 2 + (y[n:] - y[n]) ** 2).max(axis=0) for n in range(count))
        spans[alike] = np.sqrt(reduce(np.maximum, squares))
    return spans


def _plane_near(crs: str, x: float, y: float) -> str:
    longitude, latitude = transformer(crs, WGS84).transform(x, y)
    # Rounded, so that all of a survey's measures share one transformer.
    centre = LambertAzimuthalEqualAreaConversion(round(latitude, 1), round(longitude, 1))
    return ProjectedCRS(centre, geodetic_crs=CRS(crs).geodetic_crs).to_wkt()


@lru_cache(maxsize=16)
def transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
