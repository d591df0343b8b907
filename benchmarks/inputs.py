"""The simulated cubes that the benchmarks map. Each function writes one to a path."""

from functools import partial
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.windows import Window

from plastic_mapper import engine
from plastic_mapper.engine.cubes.resampling import resampling_matrix
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.recording import WAVELENGTHS, Camera, write_cube
from plastic_mapper.engine.training.shore import Litter, Shore, reflectances

FOLDER = Path(__file__).resolve().parent.parent / "build" / "bench"
# The 29 million pixels of the drone paper's mean flight.
COLUMNS, ROWS = 2048, 14160
SEED = 99


def beach(path, columns=COLUMNS, rows=ROWS, items=3000, counts=False):
    engine.simulate(
        path, columns=columns, rows=rows, items=items, counts=counts, seed=SEED, overwrite=True
    )


def flight():
    """The cube that the other layouts are made from. It is kept between runs."""
    path = FOLDER / "flight.bil"
    if not path.exists():
        beach(path)
    return path


def dump(path, rows=ROWS, items=100_000, shown=slice(None), pitch=15):
    generator = np.random.default_rng(SEED)
    shore = Shore(rows, COLUMNS, generator)
    y, x = np.mgrid[pitch:rows:pitch, pitch:COLUMNS:pitch].reshape(2, -1)
    on_land = np.flatnonzero(shore.inland(y, x) > 0.15)
    places = np.c_[x, y][generator.choice(on_land, items, replace=False)]
    centres = shapely.points(places + generator.uniform(-1, 1, (items, 2)))
    outlines = shapely.buffer(centres, generator.uniform(2, 4.5, items), quad_segs=2)
    litter = Litter(outlines[shown], generator.integers(5, size=items)[shown])
    optics = band_table.optics()
    palette = Camera(counts=False).sees(reflectances(band_table.reflectance, optics), optics)
    write_cube(path, shore, litter, palette, False, np.random.default_rng(shown.start or 0))


def copy(path, rows=ROWS, change=None, wavelengths=WAVELENGTHS, **layout):
    """The flight's first rows in another layout, or with `change(values, top)` made to them."""
    driver = "GTiff" if path.suffix == ".tif" else "ENVI"
    with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"), rasterio.open(flight()) as source:
        profile = source.meta | {"driver": driver, "height": rows, "count": len(wavelengths)}
        with rasterio.open(path, "w", bigtiff="yes", **profile | layout) as target:
            for top in range(0, rows, 256):
                window = Window(0, top, COLUMNS, min(256, rows - top))
                values = source.read(window=window)
                target.write(change(values, top) if change else values, window=window)
            for band, nanometres in zip(target.indexes, wavelengths, strict=True):
                target.update_tags(band, wavelength=nanometres)
            target.scales = [1e-4] * target.count


def fine_bands(path):
    """As a Specim FX17 has them. Fewer rows give it the flight's size on disk."""
    wavelengths = np.linspace(900, 1700, 224)
    weights = resampling_matrix(WAVELENGTHS, wavelengths).astype("float32")

    def resampled(values, top):
        return np.tensordot(weights, values.astype("float32"), 1).round().astype("uint16")

    copy(path, ROWS * len(WAVELENGTHS) // 224, resampled, wavelengths, interleave="bil")


def diagonal(path):
    def blanked(values, top):
        left = 0.7 * COLUMNS * np.arange(top, top + values.shape[1])[:, None] / ROWS
        across = np.arange(COLUMNS) - left
        return values * ((across >= 0) & (across < 0.3 * COLUMNS))

    copy(path, change=blanked, interleave="bil", nodata=0)


CASES = {
    "tenth.bil": ("A tenth of the flight", partial(beach, rows=ROWS // 10, items=300)),
    "small.bil": ("512 x 512", partial(beach, columns=512, rows=512, items=30)),
    "bsq.bsq": ("BSQ", partial(copy, interleave="bsq")),
    "bip.bip": ("BIP", partial(copy, interleave="bip")),
    "striped-band.tif": ("GeoTIFF, striped, by band", partial(copy, interleave="band")),
    "striped-pixel.tif": ("GeoTIFF, striped, by pixel", partial(copy, interleave="pixel")),
    "tiled-band.tif": ("GeoTIFF, tiled, by band", partial(copy, interleave="band", tiled=True)),
    "tiled-pixel.tif": ("GeoTIFF, tiled, by pixel", partial(copy, interleave="pixel", tiled=True)),
    "deflate.tif": (
        "GeoTIFF, tiled, by pixel, deflated",
        partial(copy, interleave="pixel", tiled=True, compress="deflate", predictor=2, zlevel=1),
    ),
    "bands.bil": ("224 bands", fine_bands),
    "counts.bil": ("8-bit raw counts", partial(beach, counts=True)),
    "wide.bil": ("30,000 pixels wide", partial(beach, columns=30_000, rows=967)),
    "diagonal.bil": ("A diagonal line, 70% nodata", diagonal),
    "heap.bil": ("A tenth of the dump", partial(dump, rows=ROWS // 10, items=10_000)),
    "dump.bil": ("A dump", dump),
}
