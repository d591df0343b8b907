"""A hyperspectral cube on disk."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import cast

import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.cubes import envi, wavelengths
from plastic_mapper.engine.cubes.pictures import PictureStack
from plastic_mapper.engine.cubes.rasters import damaged, open_raster
from plastic_mapper.engine.cubes.raw import RawFile, has_plain_pixels
from plastic_mapper.engine.errors import CubeError, NotSwirError, require_file
from plastic_mapper.engine.georeferencing import apply_affine
from plastic_mapper.engine.stored import Stored
from plastic_mapper.terms import MAX_PICTURE_BANDS

MAX_SIDE = 500_000
MAX_PIXELS = 5_000_000_000
MAX_BANDS = 2_500
NEEDS_SWIR = "Plastic is mapped from a hyperspectral SWIR camera that covers 1000 to 1680 nm"
_MIN_BANDS = 20
_TILE_ROWS = 64
_VALUES_AT_ONCE = 4_000_000
_DATE_KEYS = ("acquisition date", "acquisition time", "acquisitiondatetime", "start time")
# Where QGIS draws a raster that has no georeferencing.
_PIXEL_COORDINATES = Affine.scale(1, -1)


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


def open_cube(file: Path | PictureStack, given_wavelengths: str | None = None) -> Cube:
    """Reads a cube's facts and closes it again. `file` may be an ENVI header."""
    if isinstance(file, PictureStack):
        path, source, header = file.path, file.to_vrt(), {}
    else:
        require_file(file)
        path = envi.data_of(file) if envi.is_header(file) else file
        source, header = str(path.resolve()), _checked_header(path)
    with open_raster(source, path) as dataset:
        is_envi = dataset.driver == "ENVI"
        if is_envi and not header:
            # GDAL reads any file as a cube if a header shares its name.
            raise NotSwirError(path, "it is not a raster", "Choose the cube's header or data file")
        _refuse_unfit_raster(path, dataset)
        if given_wavelengths:
            nanometres = wavelengths.from_user(given_wavelengths, path, dataset.count)
        else:
            nanometres = wavelengths.from_metadata(path, dataset, header)
        gains, offsets = _scaling(dataset, header)
        dtype = np.dtype(dataset.dtypes[0])
        transform = _PIXEL_COORDINATES if dataset.transform.is_identity else dataset.transform
        return Cube(
            path=path,
            source=source,
            rows=dataset.height,
            columns=dataset.width,
            dtype=dtype,
            nodata=dataset.nodata,
            wavelengths=nanometres,
            declared_good=_declared_good(dataset, header) & np.isfinite(nanometres),
            gains=gains,
            offsets=offsets,
            transform=transform,
            crs=_earthly_crs(dataset),
            date=_flight_date(dataset, header),
            raw=RawFile.of_envi(path, header, dtype)
            if is_envi
            else RawFile.of_geotiff(path, dataset),
            has_mask=MaskFlags.per_dataset in dataset.mask_flag_enums[0],
            has_packed_tiles=bool(dataset.compression) and dataset.block_shapes[0][0] >= _TILE_ROWS,
            has_plain_tiles=has_plain_pixels(dataset)
            and dataset.block_shapes[0][1] != dataset.width,
        )


def _checked_header(path: Path) -> envi.Header:
    """The header beside a data file. ENVI writes one beside a GeoTIFF too, for its wavelengths."""
    header_path, suffix = envi.header_of(path), path.suffix.lower()
    if not header_path:
        return {}
    is_usual = suffix in (*envi.DATA_SUFFIXES, *envi.TIFF_SUFFIXES)
    if not is_usual and envi.data_of(header_path) != path:
        return {}
    header = envi.read_header(header_path)
    envi.refuse_spectral_library(path, header)
    is_raw = suffix not in envi.TIFF_SUFFIXES
    if is_raw and "samples" in header:
        _refuse_absurd_size(path, *envi.dimensions(path, header))
        envi.refuse_wrong_size(path, header)
    return header


def _refuse_unfit_raster(path: Path, dataset: DatasetReader) -> None:
    if dataset.count < _MIN_BANDS:
        kind = "a picture" if dataset.count <= MAX_PICTURE_BANDS else "multispectral"
        plural = "" if dataset.count == 1 else "s"
        raise NotSwirError(path, f"it is {kind}, with {dataset.count} band{plural}", NEEDS_SWIR)
    _refuse_absurd_size(path, dataset.width, dataset.height, dataset.count)
    if len(set(dataset.dtypes)) > 1 or "complex" in dataset.dtypes[0]:
        raise CubeError(path, "its bands are not all real numbers of one type", "Export it again")
    if dataset.transform.is_degenerate:
        raise CubeError(path, "its pixels have no size on the map", "Correct its georeferencing")
    if dataset.driver == "VRT":
        for source in map(Path, dataset.files[1:]):
            if source.is_file():
                _checked_header(source)


def _refuse_absurd_size(path: Path, columns: int, rows: int, bands: int) -> None:
    if not (0 < columns * rows <= MAX_PIXELS and max(columns, rows) <= MAX_SIDE) or not (
        0 < bands <= MAX_BANDS
    ):
        raise CubeError(
            path,
            f"it claims {columns:,} x {rows:,} pixels of {bands:,} bands, and the limits are "
            f"{MAX_SIDE:,} a side, {MAX_PIXELS:,} pixels and {MAX_BANDS:,} bands",
            "Check its header, or split it into tiles",
        )


def _per_band(header: envi.Header, key: str, otherwise: Sequence[float]) -> Floats:
    values = envi.parse_list(header.get(key, ""))
    return np.array(values if len(values) == len(otherwise) else otherwise, dtype=float)


def _scaling(dataset: DatasetReader, header: envi.Header) -> tuple[Floats, Floats]:
    gains = _per_band(header, "data gain values", dataset.scales)
    offsets = _per_band(header, "data offset values", dataset.offsets)
    factor = next(iter(envi.parse_list(header.get("reflectance scale factor", ""))), 0) or 1
    return gains / factor, offsets / factor


def _declared_good(dataset: DatasetReader, header: envi.Header) -> Mask:
    tagged = [
        envi.parse_list(dataset.tags(band).get("bbl", "1")) != [0] for band in dataset.indexes
    ]
    is_spectral = [meaning != ColorInterp.alpha for meaning in dataset.colorinterp]
    return (_per_band(header, "bbl", tagged) != 0) & np.array(is_spectral)


def _earthly_crs(dataset: DatasetReader) -> str | None:
    """The CRS as WKT, unless it is missing, or a local one such as ENVI's "Arbitrary"."""
    if not dataset.crs or dataset.transform.is_identity:
        return None
    crs = CRS(dataset.crs.to_wkt(version="WKT2_2019")).to_2d()
    return crs.to_wkt() if crs.is_projected or crs.is_geographic else None


def _flight_date(dataset: DatasetReader, header: envi.Header) -> datetime.date | None:
    """Only year-month-day is taken: 01/02/2024 could be either of two days."""
    tags = dataset.tags() | dataset.tags(ns="IMAGERY") | header
    entries = {key.lower().replace("_", " "): text for key, text in tags.items()}
    for key in _DATE_KEYS:
        if match := re.search(r"(\d{4})[-/:.](\d\d)[-/:.](\d\d)", entries.get(key, "")):
            with suppress(ValueError):
                return datetime.date(*map(int, match.groups()))
    return None
