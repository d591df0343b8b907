"""Reading a plain cube's values straight from its file, several times faster than GDAL does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.enums import Interleaving
from rasterio.io import DatasetReader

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
    def of_envi(
        cls, path: Path, header: envi.Header, dtype: np.dtype[np.generic]
    ) -> "RawFile | None":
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

    @classmethod
    def of_geotiff(cls, path: Path, dataset: DatasetReader) -> "RawFile | None":
        """None unless its strips follow one another, so that they make a BIP file."""
        (rows, columns), dtype = dataset.block_shapes[0], np.dtype(dataset.dtypes[0])
        if not has_plain_pixels(dataset) or columns != dataset.width or rows >= dataset.height:
            return None
        starts = [
            int(dataset.get_tag_item(f"BLOCK_OFFSET_0_{strip}", "TIFF", bidx=1) or 0)
            for strip in range(-(-dataset.height // rows))
        ]
        if (np.diff(starts) != rows * columns * dataset.count * dtype.itemsize).any():
            return None
        with path.open("rb") as file:
            dtype = dtype.newbyteorder("<" if file.read(2) == b"II" else ">")
        return cls(path, starts[0], dtype, (dataset.count, *dataset.shape), _AXES["bip"])

    @property
    def is_planar(self) -> bool:
        """A band's row lies in one piece, as the CPU wants it."""
        return self.axes[2] == 2 and self.dtype.isnative and self.offset % self.dtype.itemsize == 0

    def mapped(self) -> Array:
        """(bands, rows, columns). The system holds on to what is read of it while it lives."""
        shape = tuple(self.shape[axis] for axis in self.axes)
        file = np.memmap(str(self.path), self.dtype, "r", self.offset, shape)
        return np.asarray(file).transpose(np.argsort(self.axes))


def has_plain_pixels(dataset: DatasetReader) -> bool:
    """Whether it is a GeoTIFF without compression, in which each pixel's bands lie together."""
    is_plain = not dataset.compression and "NBITS" not in dataset.tags(1, ns="IMAGE_STRUCTURE")
    return dataset.driver == "GTiff" and dataset.interleaving == Interleaving.pixel and is_plain
