"""A hyperspectral cube on disk."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import cast

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.enums import Interleaving
from rasterio.io import DatasetReader
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.cubes.rasters import damaged, open_raster
from plastic_mapper.engine.cubes.raw import RawFile
from plastic_mapper.engine.georeferencing import apply_affine
from plastic_mapper.engine.stored import Stored

NEEDS_SWIR = "Plastic is mapped from a hyperspectral SWIR camera that covers 1000 to 1680 nm"
_VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Cube:
    path: Path
    source: str
    """What GDAL opens: the data file, or the text of a virtual raster."""
    rows: int
    columns: int
    dtype: np.dtype[np.generic]
    nodata: float | None
    wavelengths: Floats
    declared_good: Mask
    gains: Floats
    offsets: Floats
    """Stored values times `gains`, plus `offsets`, are the values that the maker meant."""
    transform: Affine
    crs: str | None
    date: datetime.date | None
    raw: RawFile | None
    has_mask: bool
    has_packed_tiles: bool
    has_plain_tiles: bool
    """Tiles that GDAL can hand over just as they lie. Cut strips would give no error that way."""

    @property
    def is_virtual(self) -> bool:
        return self.source.startswith("<")

    @property
    def is_mappable(self) -> bool:
        """Whether its values are quick to use where they lie in the file."""
        return self.raw is not None and self.raw.is_planar and not self.has_mask

    @property
    def is_read_in_blocks(self) -> bool:
        """Through GDAL's cache."""
        return not (self.raw or self.has_plain_tiles)

    @property
    def pixel_side(self) -> float:
        """In map units: the side of a square with a pixel's area."""
        return abs(self.transform.determinant) ** 0.5

    def to_pixels(self, outline: shapely.Geometry) -> shapely.Geometry:
        return apply_affine(np.array([outline]), ~self.transform)[0]

    @contextmanager
    def reader(self) -> Iterator["Reader"]:
        # Threads speed up the decoding of large blocks, and slow any other reading up to tenfold.
        threads = "ALL_CPUS" if self.has_packed_tiles else 1
        with rasterio.Env(GDAL_NUM_THREADS=threads, GTIFF_DIRECT_IO=self.has_plain_tiles):
            dataset = open_raster(self.source, self.path)
        with dataset:
            yield Reader(self, dataset)


@dataclass(frozen=True)
class Reader:
    cube: Cube
    dataset: DatasetReader

    def read(self, bands: Sequence[int] | Array, window: Window, out: Array | None = None) -> Array:
        """Stored values (bands, rows, columns), counting bands from 0. Masked pixels are all 0."""
        if out is None:
            out = np.empty((len(bands), window.height, window.width), self.cube.dtype)
        with self._explaining_damage():
            if self.cube.raw:
                # Mapping a file takes longer than reading one row of it.
                file = self._kept_mapping if window.height == 1 else self.mapped()
                rows, columns = window.toslices()
                Stored(file, np.asarray(bands)).copy(rows, columns, out)
            elif self.cube.has_plain_tiles:
                self._read_plain_tiles(np.asarray(bands), window, out)
            else:
                self._read_with_gdal([int(band) + 1 for band in bands], window, out)
            if self.cube.has_mask:
                out *= self.dataset.read_masks(1, window=window) > 0
        return out

    def mapped(self) -> Array:
        """All (bands, rows, columns) of a cube in a raw file."""
        with self._explaining_damage():
            return cast(RawFile, self.cube.raw).mapped()

    @cached_property
    def _kept_mapping(self) -> Array:
        return self.mapped()

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # the latter from a file that has shrunk
            raise damaged(self.cube.path, error) from error

    def _read_plain_tiles(self, bands: Array, window: Window, out: Array) -> None:
        """GDAL takes twice as long to sort their pixels by band."""
        height, width = self.dataset.block_shapes[0]
        for rows, columns in product(
            _between_cuts(window.row_off, window.height, height),
            _between_cuts(window.col_off, window.width, width),
        ):
            part = out[:, rows, columns]
            pixels = np.empty((*part.shape[1:], self.dataset.count), out.dtype).transpose(2, 0, 1)
            left, top = window.col_off + columns.start, window.row_off + rows.start
            self.dataset.read(window=Window(left, top, part.shape[2], part.shape[1]), out=pixels)
            Stored(pixels, bands).copy(slice(None), slice(None), part)

    def _read_with_gdal(self, indexes: list[int], window: Window, out: Array) -> None:
        step = self._rows_at_once
        # Where a band's row lies in one piece, a raw file is read faster past GDAL's cache.
        with rasterio.Env(GDAL_ONE_BIG_READ=self.dataset.interleaving != Interleaving.pixel):
            for top in range(0, window.height, step):
                part = out[:, top : top + step]
                rows = Window(window.col_off, window.row_off + top, window.width, part.shape[1])
                self.dataset.read(indexes, window=rows, out=part)

    @cached_property
    def _rows_at_once(self) -> int:
        """GDAL reads band by band, and slows fivefold once the rows outgrow its cache."""
        block_rows = self.dataset.block_shapes[0][0]
        row_values = self.dataset.width * self.dataset.count
        return block_rows * max(_VALUES_AT_ONCE // (row_values * block_rows), 1)


def _between_cuts(start: int, length: int, step: int) -> list[slice]:
    """A span cut at the multiples of `step`, counted from its `start`."""
    cuts = range(step - start % step, length, step)
    return [slice(*ends) for ends in pairwise([0, *cuts, length])]
