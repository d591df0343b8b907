"""Reading an ENVI cube's values straight from its file, several times faster than GDAL does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes import envi

# For each interleave: which of bands, rows and columns each of the file's axes is.
_AXES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}
# What has been read through a mapping counts as the program's memory until that is closed.
_BYTES_AT_ONCE = 32 * 2**20


@dataclass(frozen=True)
class RawFile:
    path: Path
    offset: int
    dtype: np.dtype[np.generic]
    shape: tuple[int, int, int]
    """Bands, rows and columns."""
    axes: tuple[int, int, int]

    @classmethod
    def of(cls, path: Path, header: envi.Header, dtype: np.dtype[np.generic]) -> "RawFile | None":
        """None unless the header is so plain that GDAL could not read it in any other way."""
        axes, offset = _AXES.get(header.get("interleave", "").lower()), header.get("header offset")
        is_odd = any("frame offsets" in key or "compression" in key for key in header)
        if is_odd or not axes or header.get("byte order") not in ("0", "1"):
            return None
        if offset and not offset.isdecimal():
            return None
        columns, rows, bands = envi.dimensions(path, header)
        dtype = dtype.newbyteorder("<" if header["byte order"] == "0" else ">")
        return cls(path, int(offset or 0), dtype, (bands, rows, columns), axes)

    def suits(self, window: Window) -> bool:
        """The system maps whole stretches of a file, most of which a narrow window would waste."""
        return 4 * window.width >= self.shape[2]

    def read(self, bands: Array, window: Window, out: Array) -> None:
        row_bytes = self.shape[0] * self.shape[2] * self.dtype.itemsize
        step = max(_BYTES_AT_ONCE // row_bytes, 1)
        rows, columns = window.toslices()
        runs = np.split(np.arange(len(bands)), np.flatnonzero(np.diff(bands) != 1) + 1)
        for top in range(0, window.height, step):
            part = self._mapped()[:, rows, columns][:, top : top + step]
            for first, last in (run[[0, -1]] for run in runs):
                out[first : last + 1, top : top + step] = part[bands[first] : bands[last] + 1]

    def _mapped(self) -> Array:
        shape = tuple(self.shape[axis] for axis in self.axes)
        file = np.memmap(self.path, self.dtype, "r", self.offset, shape)
        return file.transpose(np.argsort(self.axes))
