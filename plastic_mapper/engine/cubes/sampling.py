"""A few thousand spectra from all over a cube, read quickly whatever its size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.errors import BlankCubeError

_SPECTRA = 24_000
_ROW_LENGTH = 8192
_MAX_WINDOWS = 512
_MIN_WINDOWS = 16
_PIXELS_READ = 400_000
_MAX_ROUNDS = 6
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Sample:
    spectra: Floats
    """Stored values (pixels, bands) of pixels that hold data, with NaN for a band's nodata."""
    empty: float
    """The share of the raster that holds no data."""
    gaps: float
    """That share within the outline of the data, where the camera should have seen something."""


def sample_cube(cube: Cube, bands: Array) -> Sample:
    generator = np.random.default_rng(0)
    spectra: list[Floats] = []
    filled: list[Array] = []
    empty: list[Array] = []
    with cube.reader() as reader:
        for windows in _rounds(cube, reader.dataset.block_shapes[0]):
            count = _SPECTRA / len(windows)
            drawn = (_drawn(reader.read(bands, each), each, count, generator) for each in windows)
            stored, places = map(np.concatenate, zip(*drawn, strict=True))
            values = with_nan(stored, cube.nodata)
            has_data = holds_data(values)
            spectra.append(values[has_data])
            filled.append(places[has_data])
            empty.append(places[~has_data])
            if sum(map(len, spectra)) >= _SPECTRA / 8:
                break
    with_data, without = np.concatenate(filled), np.concatenate(empty)
    if not len(with_data):
        raise BlankCubeError(
            cube.path,
            "it has no valid pixel: all that were read are nodata or zero",
            "Ask the contractor for the complete cube",
        )
    gaps = 0
    if len(without):
        gaps = shapely.intersects_xy(shapely.multipoints(with_data).convex_hull, without).sum()
    return Sample(
        np.concatenate(spectra),
        empty=len(without) / (len(without) + len(with_data)),
        gaps=gaps / (gaps + len(with_data)),
    )


def _drawn(
    stored: Array, window: Window, count: float, generator: np.random.Generator
) -> tuple[Array, Array]:
    """About `count` of a window's spectra, and their columns and rows in the cube."""
    is_drawn = generator.random(stored.shape[1:]) < count / (window.width * window.height)
    rows, columns = is_drawn.nonzero()
    return stored[:, rows, columns].T, np.array([columns + window.col_off, rows + window.row_off]).T


def with_nan(stored: Array, nodata: float | None) -> Floats:
    with np.errstate(over="ignore"):
        values = stored.astype(np.float32)
    unusable = ~(np.abs(values) < 1e30)
    if nodata:
        unusable |= stored == nodata
    values[unusable] = np.nan
    return values


def holds_data(values: Floats) -> Array:
    """Fill is one value in every band, and never a positive one."""
    top, bottom = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    return (top > 0) | (top > bottom)


def _rounds(cube: Cube, block: tuple[int, int]) -> Iterator[list[Window]]:
    """Ever more windows, evenly spread, for cubes that are mostly empty. Each is a whole block."""
    is_tiled = block[1] < cube.columns and block[0] > 1
    height, width = (min(side, 512) for side in block) if is_tiled else (1, _ROW_LENGTH)
    width = min(width, cube.columns)
    across = math.ceil(cube.columns / width)
    total = across * math.ceil(cube.rows / height)
    count = min(max(_PIXELS_READ // (height * width), _MIN_WINDOWS), _MAX_WINDOWS)
    # A stride near the golden section visits every window, and spreads any run of them evenly.
    stride = next(s for s in range(int(total * _GOLDEN), 2 * total + 1) if math.gcd(s, total) == 1)
    for start in range(0, min(total, count * _MAX_ROUNDS), count):
        # In file order, as pictures decode only from top to bottom.
        cells = sorted(step * stride % total for step in range(start, min(start + count, total)))
        yield [
            Window(cell % across * width, cell // across * height, width, height).crop(
                cube.rows, cube.columns
            )
            for cell in cells
        ]
