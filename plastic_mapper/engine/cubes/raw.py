"""Reading an ENVI cube's values straight from its file, several times faster than GDAL does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes import envi

# For each interleave: which of bands, rows and columns each of the file's axes is.
_AXES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}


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

    @property
    def is_planar(self) -> bool:
        """A band's row lies in one piece, as the CPU wants it."""
        return self.axes[2] == 2 and self.dtype.isnative and self.offset % self.dtype.itemsize == 0

    def mapped(self) -> Array:
        """(bands, rows, columns). The system holds on to what is read of it while it lives."""
        shape = tuple(self.shape[axis] for axis in self.axes)
        file = np.memmap(str(self.path), self.dtype, "r", self.offset, shape)
        return np.asarray(file).transpose(np.argsort(self.axes))
