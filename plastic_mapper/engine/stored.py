"""A cube's own values, used where they lie: copying them costs as much as screening them."""

from collections.abc import Iterator
from functools import reduce
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import as_strided

from plastic_mapper.engine.arrays import Array

# So many stay in a CPU's cache between two looks at them.
_VALUES_AT_ONCE = 2**21
_GATHERED_AT_ONCE = 2**17
# Where a pixel's bands lie together, so many pixels are sorted by band within the nearest cache.
_SORTED_AT_ONCE = 128


class Stored:
    """Some `bands` of `values` (bands, rows, columns), which may be a view of a mapped file."""

    def __init__(self, values: Array, bands: Array | None = None) -> None:
        self._values = values
        self._bands = np.arange(len(values)) if bands is None else bands
        self.shape: tuple[int, int] = values.shape[1:]
        self.dtype = values.dtype.newbyteorder("=")
        self._runs: list[tuple[slice, Array]] = []
        start = 0
        for shift, run in groupby((self._bands - np.arange(len(self._bands))).tolist()):
            stop = start + len(list(run))
            self._runs.append((slice(start, stop), values[start + shift : stop + shift]))
            start = stop

    def __len__(self) -> int:
        return len(self._bands)

    def band(self, position: int) -> Array:
        return self._values[self._bands[position]]

    def copy(self, rows: slice, columns: slice, out: Array) -> None:
        """`out` is (bands, rows, columns)."""
        is_by_pixel = self._values.strides[0] < self._values.strides[2]
        step = _SORTED_AT_ONCE if is_by_pixel and out.shape[1] > 1 else out.shape[2]
        for left in range(0, out.shape[2], step):
            some = slice(left, left + step)
            for positions, run in self._runs:
                out[positions, :, some] = run[:, rows, columns][:, :, some]

    def strips(self, step: int = 1) -> list[slice]:
        """Its rows, a few at a time and in multiples of `step`."""
        rows, columns = self.shape
        height = max(_VALUES_AT_ONCE // (len(self) * columns * step), 1) * step
        return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]

    def extremes(self) -> tuple[Array, Array]:
        """The lowest and the highest value of each pixel."""
        low, high = np.empty((2, *self.shape), self.dtype)
        for rows in self.strips():
            runs = [run[:, rows].swapaxes(0, 1) for _, run in self._runs]
            low[rows] = reduce(np.minimum, (run.min(axis=1) for run in runs))
            high[rows] = reduce(np.maximum, (run.max(axis=1) for run in runs))
        return low, high

    def at(self, pixels: Array) -> Iterator[Array]:
        """(bands, pixels), a few bands at a time. Pixels are counted row by row."""
        steps = np.array(self._values.strides) // self.dtype.itemsize
        places = steps[1:] @ np.divmod(pixels, self.shape[1])
        # Several times faster than indexing by band, row and column.
        length = steps @ (np.array(self._values.shape) - 1) + 1
        flat = as_strided(self._values, (length,), (self.dtype.itemsize,))
        count = max(_GATHERED_AT_ONCE // max(len(pixels), 1), 1)
        for first in range(0, len(self), count):
            yield flat.take(self._bands[first : first + count, None] * steps[0] + places)
