"""Items as marks on a plane, whose places are complex numbers: east + north * 1j, in metres."""

from dataclasses import dataclass, fields

import numpy as np
import shapely
from scipy.spatial import KDTree

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.terms import POLYMERS

_MAX_AREA_RATIO = 2.5


@dataclass(frozen=True)
class Marks:
    outlines: Array
    places: Array
    areas: Floats
    polymers: Array
    """Indices into `POLYMERS`, or -1."""

    @classmethod
    def of(cls, outlines: Array, polymers: Array) -> "Marks":
        numbers = np.select([polymers == each for each in POLYMERS], range(len(POLYMERS)), -1)
        return cls(outlines, places_of(shapely.centroid(outlines)), shapely.area(outlines), numbers)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Array | slice) -> "Marks":
        return Marks(*(getattr(self, each.name)[rows] for each in fields(self)))

    def may_share_polymer(self, other: "Marks") -> Mask:
        """Row by row."""
        return (self.polymers == other.polymers) | (np.minimum(self.polymers, other.polymers) < 0)

    def alike_pairs(self, other: "Marks", places: Array, radius: float) -> tuple[Array, Array]:
        """Own rows and the other's that could be one item, were the own marks at `places`."""
        mine, theirs = (np.flatnonzero(each.areas > 0) for each in (self, other))
        own_tree, other_tree = tree_of(places[mine]), tree_of(other.places[theirs])
        near = own_tree.sparse_distance_matrix(other_tree, radius, output_type="ndarray")
        mine, theirs = mine[near["i"]], theirs[near["j"]]
        similar = np.abs(np.log(self.areas[mine] / other.areas[theirs])) < np.log(_MAX_AREA_RATIO)
        mine, theirs = mine[similar], theirs[similar]
        alike = self[mine].may_share_polymer(other[theirs])
        return mine[alike], theirs[alike]


def places_of(points: Array) -> Array:
    """NaN for those that are empty."""
    east, north = shapely.bounds(points)[:, :2].T
    return east + 1j * north


def tree_of(places: Array) -> KDTree:
    return KDTree(np.c_[places.real, places.imag], balanced_tree=False)
