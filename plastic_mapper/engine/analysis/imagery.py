"""Looking into a survey's rasters from the plane of its snapshot."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.warp import reproject
from rasterio.windows import Window

from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes.rasters import gdal_settings
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import transformer
from plastic_mapper.engine.surveys.rasters import NOT_JUDGED

# GDAL warps nothing without a CRS. Any will do, if both sides have it.
_NO_CRS = "EPSG:3857"
_BLOCK = 1024


@dataclass(frozen=True)
class Imagery:
    crs: rasterio.CRS | None
    pictures: list[DatasetReader]
    probabilities: list[DatasetReader]

    def picture(self, grid: Affine, shape: tuple[int, int], *, is_sharp: bool = False) -> Array:
        """(3, rows, columns), with 0 where there is none."""
        how = Resampling.nearest if is_sharp else Resampling.bilinear
        return self._warped(self.pictures, np.zeros((3, *shape), np.uint8), grid, how)

    def percent(self, grid: Affine, shape: tuple[int, int]) -> Array:
        """The probability of plastic."""
        empty = np.full((1, *shape), NOT_JUDGED, np.uint8)
        return self._warped(self.probabilities, empty, grid, Resampling.nearest)[0]

    def percent_at(self, places: Array) -> Array:
        """The highest probability that any cube gives each place, or 0."""
        highest = np.zeros(len(places), np.uint8)
        for raster in self.probabilities:
            x, y = places.real, places.imag
            if self.crs:
                x, y = transformer(self.crs.to_wkt(), raster.crs.to_wkt()).transform(x, y)
            columns, rows = np.floor(~raster.transform * (x, y))
            inside = (
                (columns >= 0) & (columns < raster.width) & (rows >= 0) & (rows < raster.height)
            )
            blocks = np.where(inside, rows // _BLOCK * raster.width + columns // _BLOCK, -1)
            for block in np.unique(blocks[inside]):
                at = np.flatnonzero(blocks == block)
                top, left = (_BLOCK * each for each in divmod(int(block), raster.width))
                values = raster.read(1, window=Window(left, top, _BLOCK, _BLOCK))
                found = values[rows[at].astype(int) - top, columns[at].astype(int) - left]
                highest[at] = np.maximum(highest[at], found * (found != NOT_JUDGED))
        return highest

    def _warped(
        self, rasters: list[DatasetReader], into: Array, grid: Affine, how: Resampling
    ) -> Array:
        """The first cube owns the ground, so it is drawn last."""
        for raster in reversed(rasters):
            reproject(
                rasterio.band(raster, raster.indexes),
                into,
                src_crs=raster.crs if self.crs else _NO_CRS,
                dst_crs=self.crs or _NO_CRS,
                dst_transform=grid,
                dst_nodata=raster.nodata,
                init_dest_nodata=False,
                resampling=how,
            )
        return into


@contextmanager
def open_imagery(survey: Snapshot) -> Iterator[Imagery]:
    with ExitStack() as stack:
        stack.enter_context(gdal_settings())

        def opened(name: str) -> DatasetReader:
            try:
                return stack.enter_context(rasterio.open(survey.folder / name))
            except RasterioError as error:
                raise SurveyError(
                    survey.folder / name,
                    "it is missing or damaged",
                    "Copy the whole survey folder, or map the survey again",
                ) from error

        yield Imagery(
            rasterio.CRS.from_wkt(survey.ruler.crs) if survey.ruler.crs else None,
            [opened(cube["picture_file"]) for cube in survey.cubes],
            [opened(cube["probability_file"]) for cube in survey.cubes],
        )
