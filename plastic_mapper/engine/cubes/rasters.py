"""Opening and reading rasters with GDAL, with errors that a user can act on."""

import warnings
from pathlib import Path

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader

from plastic_mapper.engine.cubes import envi
from plastic_mapper.engine.errors import CubeError, NotSwirError

_MIN_CUBE_BYTES = 10_000_000

# The findings say this. It is set for good, as catching warnings is not safe among threads.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def gdal_settings(*, reads_blocks: bool = True) -> rasterio.Env:
    """To be held while cubes are read. Whatever is written fills the cache to no purpose."""
    return rasterio.Env(
        GDAL_CACHEMAX=(64 if reads_blocks else 8) * 2**20,
        GDAL_ERROR_ON_LIBJPEG_WARNING=True,  # or a cut JPEG is filled up with grey
        GDAL_MAX_DATASET_POOL_SIZE=450,
    )


def open_raster(name: Path | str, shown_as: Path) -> DatasetReader:
    try:
        return rasterio.open(name)
    except RasterioIOError as error:
        raise _why_unopened(shown_as, error) from error


def damaged(path: Path, error: Exception) -> CubeError:
    detail = str(error.__cause__ or error).rstrip(". ")
    return CubeError(path, f"it is damaged or cut short ({detail})", "Copy or download it again")


def _why_unopened(path: Path, error: RasterioIOError) -> CubeError:
    suffix = path.suffix.lower()
    if suffix in envi.TIFF_SUFFIXES or (suffix in envi.DATA_SUFFIXES and envi.header_of(path)):
        return damaged(path, error)
    if suffix in envi.DATA_SUFFIXES:
        # A small .dat or .raw in a delivery may be a log of any kind.
        surely_a_cube = suffix in envi.RAW_SUFFIXES or path.stat().st_size > _MIN_CUBE_BYTES
        return (CubeError if surely_a_cube else NotSwirError)(
            path,
            "it is no raster, or its ENVI header is missing",
            f"If it is a cube, put {path.stem}.hdr beside it",
        )
    return NotSwirError(path, "it is not a raster", "Choose an ENVI or GeoTIFF cube")
