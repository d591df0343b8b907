"""What mapping finds, before it is written to a survey."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.networks.confidence import item_confidence
from plastic_mapper.terms import UNKNOWN

# An item is named after a polymer only if that has this share of the evidence.
_MIN_POLYMER_SHARE = 0.6


@dataclass(frozen=True)
class Detections:
    """Items or parts of items, one per row.

    All but the outlines are sums over pixels, so the parts of an item simply add up.
    """

    outlines: Array
    pixels: Floats
    probability: Floats
    polymers: Floats
    spectrum: Floats
    ground_pixels: Floats
    ground_spectrum: Floats

    def __len__(self) -> int:
        return len(self.outlines)

    def __getitem__(self, rows: Array) -> "Detections":
        return Detections(*(column[rows] for column in self._columns()))

    @classmethod
    def none(cls, polymers: int, bands: int) -> "Detections":
        flat, spectra = np.zeros(0), np.zeros((0, bands), np.float32)
        return cls(np.zeros(0, object), flat, flat, np.zeros((0, polymers)), spectra, flat, spectra)

    @classmethod
    def concatenated(cls, parts: Sequence["Detections"]) -> "Detections":
        return cls(*map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def with_outlines(self, outlines: Array) -> "Detections":
        return replace(self, outlines=outlines)

    def weighted(self, weights: Floats) -> "Detections":
        """As if each row had so many times its pixels. Means stay as they are."""
        return Detections(self.outlines, *((each.T * weights).T for each in self._columns()[1:]))

    def joined(self, pairs: Array, grid_size: float | None = None) -> "Detections":
        """Makes one item of the rows that `pairs` (2, n) link, directly or through others."""
        if not pairs.size:
            return self
        links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(self),) * 2)
        _, groups = connected_components(links, directed=False)
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        stops = np.r_[starts[1:], len(order)]
        outlines = self.outlines[order[starts]]
        for group in np.flatnonzero(stops - starts > 1):
            parts = self.outlines[order[starts[group] : stops[group]]]
            outlines[group] = shapely.union_all(parts, grid_size=grid_size).simplify(0)
        outlines[stops - starts > 1] = polygonal(outlines[stops - starts > 1])
        sums = (np.add.reduceat(column[order], starts) for column in self._columns()[1:])
        return Detections(outlines, *sums)

    def confidences(self, weights: Sequence[float]) -> Floats:
        return item_confidence(weights, self.probability / self.pixels, self.pixels).round(3)

    def polymer_names(self, classes: Sequence[str]) -> Array:
        shares = self.polymers / self.pixels[:, None]
        unclear = np.full((len(self), 1), _MIN_POLYMER_SHARE)
        return np.array([*classes, UNKNOWN])[np.hstack([shares, unclear]).argmax(axis=1)]

    def mean_spectra(self) -> tuple[Floats, Floats]:
        """Of the items, and of the ground around them: NaN where there is none."""
        around = np.where(self.ground_pixels > 0, self.ground_pixels, np.nan)
        return self.spectrum / self.pixels[:, None], self.ground_spectrum / around[:, None]

    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]


@dataclass(frozen=True)
class Coverage:
    """What one cube, or several together, showed."""

    items: Detections
    assessed: shapely.Geometry
    not_assessed: dict[str, shapely.Geometry]
    """By reason."""
