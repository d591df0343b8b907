"""The `simulate` command: a cube of a littered beach, made from the built-in table of bands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
import torch
from affine import Affine
from rasterio.features import rasterize
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.errors import InputError, OutputError
from plastic_mapper.engine.georeferencing import Ruler, apply_affine
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.sensors import band_response, sunlight
from plastic_mapper.engine.training.shore import GROUNDS, THINGS, Litter, Shore, strew
from plastic_mapper.engine.training.specimens import GRID_NM
from plastic_mapper.engine.vectors import write_geopackage_layer
from plastic_mapper.terms import POLYMERS

WAVELENGTHS = np.arange(900, 1701, 10)
CRS = "EPSG:32633"
TRANSFORM = Affine(0.04, 0, 333_200, 0, -0.04, 4_574_100)
DARK_OFFSET = 49
_DRIVERS = {".tif": "GTiff", ".bil": "ENVI"}
_SIDES = (16, 50_000)
_STRIP_PIXELS = 100_000
_SUBPIXELS = 3


def simulate(
    out: Path | str,
    *,
    columns: int = 900,
    rows: int = 600,
    items: int = 80,
    counts: bool = False,
    seed: int = 1,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Writes the cube, and `<name>_truth.gpkg` with the outline and polymer of each item."""
    out = Path(out)
    truth = out.with_name(f"{out.stem}_truth.gpkg")
    if out.suffix not in _DRIVERS:
        raise OutputError(out, "its ending names no format", "End the name in .tif or .bil")
    if not all(_SIDES[0] <= side <= _SIDES[1] for side in (columns, rows)):
        raise InputError(out, f"{columns} x {rows} is no size", "Give 16 to 50,000 pixels a side")
    if not overwrite:
        for path in out, truth, out.with_suffix(".hdr") if out.suffix == ".bil" else out:
            refuse_existing(path)
    generator = np.random.default_rng(seed)
    shore = Shore(rows, columns, generator)
    litter = strew(shore, items, generator)
    plastic = litter.materials < len(POLYMERS)
    outlines = apply_affine(litter.outlines[plastic], TRANSFORM)
    polymers = np.array(POLYMERS, dtype=object)[litter.materials[plastic]]

    with staged_files(out, reporter) as staged, rasterio.Env(GDAL_PAM_ENABLED=False):
        with rasterio.open(staged, "w", **_profile(out, rows, columns, counts)) as dataset:
            _describe(dataset, counts)
            for window, values in _record(shore, litter, counts, generator):
                dataset.write(values, window=window)
                reporter.progress(window.row_off + window.height, rows)
        write_geopackage_layer(
            staged.with_name(truth.name), "truth", outlines, {"polymer": polymers}, CRS
        )
    return {
        "cube": str(out.resolve()),
        "truth": str(truth.resolve()),
        "items": len(outlines),
        "plastic_m2": float(Ruler(CRS).areas(outlines).sum()),
    }


def _profile(out: Path, rows: int, columns: int, counts: bool) -> dict[str, Any]:
    return {
        "driver": _DRIVERS[out.suffix],
        "interleave": "bil" if out.suffix == ".bil" else "band",
        "width": columns,
        "height": rows,
        "count": len(WAVELENGTHS),
        "dtype": "uint8" if counts else "uint16",
        "crs": CRS,
        "transform": TRANSFORM,
    }


def _describe(dataset: Any, counts: bool) -> None:
    if dataset.driver == "ENVI":
        listed = ", ".join(map(str, WAVELENGTHS))
        scale = {} if counts else {"reflectance_scale_factor": 10_000}
        dataset.update_tags(ns="ENVI", wavelength=f"{{{listed}}}", wavelength_units="nm", **scale)
        return
    dataset.scales = [1 if counts else 1e-4] * dataset.count
    for band, nanometres in zip(dataset.indexes, WAVELENGTHS, strict=True):
        dataset.update_tags(band, wavelength=nanometres, wavelength_units="nm")
        dataset.set_band_description(band, f"{nanometres} nm")


def _palette(counts: bool) -> Floats:
    """The stored value (bands, materials) of each ground and then of each thing."""
    optics = band_table.optics()
    reflectance = {name: band_table.reflectance(name) for name in (*band_table.GROUNDS, *POLYMERS)}
    reflectance["water"] = np.full_like(GRID_NM, 0.006)
    reflectance["wet_sand"] = 0.6 * reflectance["sand"] * np.exp(-0.02 * optics.water)
    spectra = np.array([reflectance[name] for name in (*GROUNDS, *THINGS)]).T
    response = band_response(torch.tensor(WAVELENGTHS), 12.0).double().numpy()
    if counts:
        light = sunlight(optics, 1.0).numpy() / (1 + np.exp((940 - GRID_NM) / 15))
        return response @ (spectra * light[:, None] * 200 / light.max())
    return response @ spectra * 10_000


def _record(
    shore: Shore, litter: Litter, counts: bool, generator: np.random.Generator
) -> Iterator[tuple[Window, Array]]:
    palette = torch.tensor(_palette(counts), dtype=torch.float32)
    offset, noise, dtype = (DARK_OFFSET, 0.7, np.uint8) if counts else (0, 20.0, np.uint16)
    noise_source = torch.Generator().manual_seed(int(generator.integers(2**32)))
    nearby = shapely.STRtree(litter.outlines)
    step = max(_STRIP_PIXELS // shore.columns, 1)
    for top in range(0, shore.rows, step):
        height = min(step, shore.rows - top)
        present = nearby.query(shapely.box(0, top, shore.columns, top + height))
        things = _cover(
            litter.outlines[present], litter.materials[present], top, height, shore.columns
        )
        grounds = shore.cover(top, height) * (1 - things.sum(axis=0))
        cover = np.concatenate([grounds, things]) * shore.relief(top, height)
        signal = palette @ torch.tensor(cover, dtype=torch.float32).flatten(1)
        signal += torch.randn(signal.shape, generator=noise_source) * noise + offset
        values = signal.round_().clamp_(0, np.iinfo(dtype).max).numpy().astype(dtype)
        yield Window(0, top, shore.columns, height), values.reshape(-1, height, shore.columns)


def _cover(outlines: Array, materials: Array, top: int, height: int, columns: int) -> Floats:
    """The share (things, rows, columns) of each pixel that each kind of thing covers."""
    cover = np.zeros((len(THINGS), height, columns), np.float32)
    if len(outlines):
        fine = rasterize(
            zip(outlines, materials + 1, strict=True),
            (height * _SUBPIXELS, columns * _SUBPIXELS),
            transform=Affine(1 / _SUBPIXELS, 0, 0, 0, 1 / _SUBPIXELS, top),
            dtype="uint8",
        )
        y, x = np.nonzero(fine)
        np.add.at(cover, (fine[y, x] - 1, y // _SUBPIXELS, x // _SUBPIXELS), 1 / _SUBPIXELS**2)
    return cover
