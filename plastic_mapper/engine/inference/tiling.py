"""Cutting a scene into tiles whose results equal those of the whole scene."""

import math
from collections import deque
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

    def joined(self, other: "Box") -> "Box":
        return Box(
            min(self.top, other.top),
            min(self.left, other.left),
            max(self.bottom, other.bottom),
            max(self.right, other.right),
        )

    def on_grid(self, step: int) -> "Box":
        """Grown up and to the left, to start on multiples of `step`."""
        return Box(self.top // step * step, self.left // step * step, self.bottom, self.right)

    def moved(self, down: int, right: int) -> "Box":
        return Box(self.top + down, self.left + right, self.bottom + down, self.right + right)

    def sized(self, rows: int, columns: int) -> "Box":
        return Box(self.top, self.left, self.top + rows, self.left + columns)

    def overlaps(self, other: "Box") -> bool:
        return min(self.grown(0, other).shape) > 0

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


def rounded_up(value: int, step: int) -> int:
    return -(-value // step) * step


def plan_tiles(scene: Box, region: Box, shape: tuple[int, int], halo: int) -> list[Tile]:
    """Tiles that cover `region`, top to bottom in one column after another.

    `shape` and `halo` must be multiples of the network's stride. Tiles lie on one grid whatever the
    region, and each padded tile ends on a multiple of `shape`, where a file's blocks end too.
    """
    cores = (
        Box(top, left, bottom, right)
        for left, right in _spans(scene.right, region.left, region.right, shape[1], halo)
        for top, bottom in _spans(scene.bottom, region.top, region.bottom, shape[0], halo)
    )
    return [Tile(core, core.grown(halo, scene)) for core in cores]


def _spans(length: int, start: int, stop: int, size: int, halo: int) -> list[tuple[int, int]]:
    cuts = [end - halo for end in range(size, length, size) if end > halo]
    return [
        (low, high) for low, high in pairwise([0, *cuts, length]) if low < stop and high > start
    ]


class TileBuffer:
    """Reads tiles in turn, and takes the rows that two of them share from the earlier one.

    It holds the last `count`, and reuses their memory: fresh memory costs more than reading does.
    """

    def __init__(
        self,
        bands: int,
        dtype: np.dtype[np.generic],
        read_into: Callable[[Box, Array], object],
        count: int,
    ) -> None:
        self._read_into = read_into
        self._box = Box(0, 0, 0, 0)
        self._values: Array = np.empty((bands, 0, 0), dtype)
        self._memory: deque[Array] = deque([np.empty(0, dtype)] * count)

    def read(self, box: Box) -> Array:
        """(bands, rows, columns). A row's bands lie together, as they are used together."""
        shape = box.shape[0], len(self._values), box.shape[1]
        size = math.prod(shape)
        self._memory.rotate()
        if len(self._memory[0]) < size:
            self._memory[0] = np.empty(size, self._values.dtype)
        values = self._memory[0][:size].reshape(shape).swapaxes(0, 1)
        last, shared = self._box, 0
        same_columns = (last.left, last.right) == (box.left, box.right)
        if same_columns and last.top <= box.top < last.bottom <= box.bottom:
            shared = last.bottom - box.top
            values[:, :shared] = self._values[:, -shared:]
        self._box, self._values = box, values
        if box.top + shared < box.bottom:
            self._read_into(
                Box(box.top + shared, box.left, box.bottom, box.right), values[:, shared:]
            )
        return values
