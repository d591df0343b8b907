"""The ground that the user wants mapped, in the pixels of one cube."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from rasterio.features import geometry_mask

from plastic_mapper.engine.arrays import Mask
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.georeferencing import one_polygonal
from plastic_mapper.engine.inference.tiling import Box
from plastic_mapper.engine.vectors import Polygons

# Enough is mapped around the area to see whether a sliver at its edge is part of a real item.
_MARGIN = 8


@dataclass(frozen=True)
class Area:
    outline: shapely.Geometry
    scene: Box

    @classmethod
    def of(cls, cube: Cube, include: Polygons | None, exclude: Polygons | None) -> "Area":
        scene = Box(0, 0, cube.rows, cube.columns)
        outline = _rectangle(scene)
        if include:
            outline &= cube.to_pixels(include.in_crs(cube.crs))
        if exclude:
            outline -= cube.to_pixels(exclude.in_crs(cube.crs))
        return cls(one_polygonal(outline), scene)

    @property
    def box(self) -> Box:
        if self.outline.is_empty:
            return Box(0, 0, 0, 0)
        left, top, right, bottom = self.outline.bounds
        tight = Box(math.floor(top), math.floor(left), math.ceil(bottom), math.ceil(right))
        return tight.grown(_MARGIN, self.scene)

    def is_near(self, box: Box) -> bool:
        return self.outline.intersects(_rectangle(box.grown(_MARGIN, self.scene)))

    def mask(self, box: Box) -> Mask:
        """The pixels whose centres lie in the area."""
        if self.outline.covers(_rectangle(box)):
            return np.ones(box.shape, bool)
        origin = Affine.translation(box.left, box.top)
        return geometry_mask([self.outline], box.shape, origin, invert=True)


def _rectangle(box: Box) -> shapely.Geometry:
    return shapely.box(box.left, box.top, box.right, box.bottom)
