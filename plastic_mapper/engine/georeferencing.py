"""Coordinate systems, and true ground measures in any of them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from plastic_mapper.engine.arrays import Array, Floats

WGS84 = "EPSG:4326"


def reproject(geometries: Array, source: str, target: str) -> Array:
    if source == target:
        return geometries
    return shapely.transform(geometries, _transformer(source, target).transform, interleaved=False)


def apply_affine(geometries: Array, affine: Affine) -> Array:
    a, b, c, d, e, f = affine[:6]
    return shapely.transform(
        geometries, lambda x, y: (a * x + b * y + c, d * x + e * y + f), interleaved=False
    )


def shifted_grid(grid: Affine, grid_crs: str, shift: tuple[float, float], crs: str) -> Affine:
    """A raster's transform after a move by `shift`, which is in the units of `crs`."""
    start = reproject(shapely.points([(grid.c, grid.f)]), grid_crs, crs)
    end = reproject(apply_affine(start, Affine.translation(*shift)), crs, grid_crs)[0]
    return Affine(grid.a, grid.b, end.x, grid.d, grid.e, end.y)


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
        return shapely.area(self.flattened(geometries)) * self._scale**2

    def lengths(self, geometries: Array) -> Floats:
        """The longest dimension of each geometry."""
        hulls = self.flattened(shapely.convex_hull(geometries))
        corner_counts = shapely.get_num_coordinates(hulls)
        lengths = np.zeros(len(hulls))
        for count in np.unique(corner_counts[corner_counts > 0]):
            alike = corner_counts == count
            corners = shapely.get_coordinates(hulls[alike]).reshape(-1, count, 2)
            for corner in range(count - 1):
                spans = np.linalg.norm(corners - corners[:, corner, None], axis=-1)
                lengths[alike] = np.maximum(lengths[alike], spans.max(axis=1))
        return lengths * self._scale

    @property
    def _scale(self) -> float:
        return 1.0 if self.crs else self.metres_per_unit or np.nan

    def flattened(self, geometries: Array) -> Array:
        """The geometries on an equal-area plane that touches the ground where they lie."""
        drawn = geometries[shapely.get_num_coordinates(geometries) > 0]
        if not self.crs or not len(drawn):
            return geometries
        x, y = shapely.get_coordinates(drawn[0])[0]
        return reproject(geometries, self.crs, _plane_near(self.crs, x, y))


def _plane_near(crs: str, x: float, y: float) -> str:
    longitude, latitude = _transformer(crs, WGS84).transform(x, y)
    # Rounded, so that all of a survey's measures share one transformer.
    centre = LambertAzimuthalEqualAreaConversion(round(latitude, 1), round(longitude, 1))
    return ProjectedCRS(centre, geodetic_crs=CRS(crs).geodetic_crs).to_wkt()


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
