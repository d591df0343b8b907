"""Cutting a scene into tiles whose results equal those of the whole scene."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from plastic_mapper.engine.arrays import Array


@dataclass(frozen=True)
class Box:
    """Pixels from `top` and `left` up to, not including, `bottom` and `right`."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin: int, limits: "Box") -> "Box":
        return Box(
            max(self.top - margin, limits.top),
            max(self.left - margin, limits.left),
            min(self.bottom + margin, limits.bottom),
            min(self.right + margin, limits.right),
        )

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Where this box lies in an array that holds `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )


@dataclass(frozen=True)
class Tile:
    core: Box
    """The pixels that this tile answers for."""
    padded: Box
    """The core and all that can influence it."""


@dataclass(frozen=True)
class Strip:
    """A row of tiles that is read in one piece, which suits the way files are laid out."""

    tiles: list[Tile]

    @property
    def box(self) -> Box:
        first, last = self.tiles[0].padded, self.tiles[-1].padded
        return Box(first.top, first.left, last.bottom, last.right)


def plan_strips(scene: Box, region: Box, size: int, halo: int, tiles_across: int) -> list[Strip]:
    """Strips whose tiles cover `region`, top to bottom, a panel of `tiles_across` at a time.

    `size` and `halo` must be multiples of the network's stride. Tiles lie on one grid whatever
    the region, and each padded tile ends on a multiple of `size`, where a file's blocks end too.
    """
    row_spans = _spans(scene.bottom, region.top, region.bottom, size, halo)
    column_spans = _spans(scene.right, region.left, region.right, size, halo)
    strips = []
    for start in range(0, len(column_spans), tiles_across):
        panel = column_spans[start : start + tiles_across]
        for top, bottom in row_spans:
            cores = [Box(top, left, bottom, right) for left, right in panel]
            strips.append(Strip([Tile(core, core.grown(halo, scene)) for core in cores]))
    return strips


def _spans(length: int, start: int, stop: int, size: int, halo: int) -> list[tuple[int, int]]:
    cuts = [end - halo for end in range(size, length, size) if end > halo]
    return [
        (low, high) for low, high in pairwise([0, *cuts, length]) if low < stop and high > start
    ]


class StripBuffer:
    """Reads strips in turn, and takes the rows that two of them share from the earlier one."""

    def __init__(
        self, bands: int, dtype: np.dtype[np.generic], read_into: Callable[[Box, Array], object]
    ) -> None:
        self._read_into = read_into
        self._box = Box(0, 0, 0, 0)
        self._values: Array = np.empty((bands, 0, 0), dtype)

    def read(self, box: Box) -> Array:
        values = np.empty((len(self._values), *box.shape), self._values.dtype)
        last, shared = self._box, 0
        same_panel = (last.left, last.right) == (box.left, box.right)
        if same_panel and last.top <= box.top < last.bottom <= box.bottom:
            shared = last.bottom - box.top
            values[:, :shared] = self._values[:, -shared:]
        self._box, self._values = box, values
        if box.top + shared < box.bottom:
            self._read_into(
                Box(box.top + shared, box.left, box.bottom, box.right), values[:, shared:]
            )
        return values
