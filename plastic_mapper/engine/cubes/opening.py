"""Reading a cube's facts from its files, and refusing what is no cube."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from affine import Affine
from pyproj import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from plastic_mapper.engine.arrays import Floats, Mask
from plastic_mapper.engine.cubes import envi, wavelengths
from plastic_mapper.engine.cubes.cube import NEEDS_SWIR, Cube
from plastic_mapper.engine.cubes.pictures import PictureStack
from plastic_mapper.engine.cubes.rasters import open_raster
from plastic_mapper.engine.cubes.raw import RawFile, has_plain_pixels
from plastic_mapper.engine.errors import CubeError, NotSwirError, require_file
from plastic_mapper.terms import MAX_PICTURE_BANDS

MAX_SIDE = 500_000
MAX_PIXELS = 5_000_000_000
MAX_BANDS = 2_500
_MIN_BANDS = 20
_TILE_ROWS = 64
_DATE_KEYS = ("acquisition date", "acquisition time", "acquisitiondatetime", "start time")
# Where QGIS draws a raster that has no georeferencing.
_PIXEL_COORDINATES = Affine.scale(1, -1)


def open_cube(file: Path | PictureStack, given_wavelengths: str | None = None) -> Cube:
    """Reads a cube's facts and closes it again. `file` may be an ENVI header."""
    if isinstance(file, PictureStack):
        path, source, header = file.path, file.to_vrt(), {}
    else:
        require_file(file)
        path = envi.data_of(file) if envi.is_header(file) else file
        source, header = str(path.resolve()), _checked_header(path)
    with open_raster(source, path) as dataset:
        if dataset.driver == "ENVI" and not header:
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
        block_rows, block_columns = dataset.block_shapes[0]
        strips = RawFile.of_geotiff(path, dataset)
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
            raw=RawFile.of_envi(path, header, dtype) if dataset.driver == "ENVI" else strips,
            has_mask=MaskFlags.per_dataset in dataset.mask_flag_enums[0],
            has_packed_tiles=bool(dataset.compression) and block_rows >= _TILE_ROWS,
            has_plain_tiles=has_plain_pixels(dataset) and block_columns != dataset.width,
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
