"""The two GeoTIFFs that a survey keeps of each cube."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.surveys.styles import style_of

NOT_JUDGED = 255
BLOCK_ROWS = 16
"""Tiles end on whole blocks, so that no row of blocks is compressed twice."""

_OVERVIEW_FROM = 4096


@dataclass(frozen=True)
class RasterNames:
    probability: str
    picture: str

    @classmethod
    def of(cls, cube: Cube, cube_id: int, run: int) -> "RasterNames":
        """Each run has its own names, because QGIS may hold the earlier files open."""
        stem = re.sub(r"[^\w-]+", "_", f"{cube_id}_{cube.path.stem[:40]}")
        suffix = "" if run == 1 else f"_{run}"
        return cls(f"{stem}_probability{suffix}.tif", f"{stem}_picture{suffix}.tif")


@dataclass(frozen=True)
class RasterWriter:
    probability: DatasetWriter
    picture: DatasetWriter

    def write(self, window: Window, percent: Array, colours: Array) -> None:
        self.probability.write(percent, 1, window=window)
        self.picture.write(colours, window=window)

    def add_overviews(self) -> None:
        if max(self.picture.shape) > _OVERVIEW_FROM:
            for dataset in self.probability, self.picture:
                dataset.build_overviews([8, 32], Resampling.nearest)


def as_percent(probability: Floats, assessed: Mask) -> Array:
    return np.where(assessed, probability * 100 + 0.5, NOT_JUDGED).astype(np.uint8)


@contextmanager
def raster_writer(folder: Path, names: RasterNames, cube: Cube) -> Iterator[RasterWriter]:
    profile: dict[str, Any] = {
        "driver": "GTiff",
        "dtype": "uint8",
        "width": cube.columns,
        "height": cube.rows,
        "crs": cube.crs,
        "transform": cube.transform,
        "tiled": True,
        "blockxsize": 512,
        "blockysize": BLOCK_ROWS,
        "interleave": "band",
        "sparse_ok": True,
        "bigtiff": "if_safer",
    }
    # The picture is mostly grain, which takes long to compress and gains little.
    packed = profile | {"compress": "zstd", "zstd_level": 1}
    with (
        rasterio.open(
            folder / names.probability, "w", count=1, nodata=NOT_JUDGED, **packed
        ) as first,
        rasterio.open(folder / names.picture, "w", count=3, nodata=0, **profile) as second,
    ):
        first.set_band_description(1, "plastic probability (%)")
        yield RasterWriter(first, second)
    style = (folder / names.probability).with_suffix(".qml")
    style.write_text(style_of("probability"), encoding="utf-8")
