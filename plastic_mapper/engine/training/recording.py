"""Writing a shore and its litter as the cube that a camera would deliver."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import torch
from affine import Affine
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.reporting import SILENT, Reporter
from plastic_mapper.engine.training.sensors import band_response, sunlight
from plastic_mapper.engine.training.shore import Litter, Shore
from plastic_mapper.engine.training.specimens import GRID_NM, Optics

WAVELENGTHS = np.arange(900, 1701, 10)
CRS = "EPSG:32633"
TRANSFORM = Affine(0.04, 0, 333_200, 0, -0.04, 4_574_100)
DRIVERS = {".tif": "GTiff", ".bil": "ENVI"}
_STRIP_PIXELS = 100_000
_REFLECTANCE_SCALE = 10_000


@dataclass(frozen=True)
class Camera:
    """The drone paper's 81 bands, as 16-bit reflectance or as 8-bit counts over a dark offset."""

    counts: bool
    exposure: float = 200
    """The counts that a white panel gives in the brightest band."""
    air_mass: float = 1.0
    fwhm_nm: float = 12.0
    shift_nm: float = 0.0

    def sees(self, reflectances: Floats, optics: Optics) -> Floats:
        """The signal (bands, materials) of reflectances (materials, grid), in stored units."""
        centres = torch.tensor(WAVELENGTHS + self.shift_nm)
        response = band_response(centres, self.fwhm_nm).double().numpy()
        if not self.counts:
            return response @ reflectances.T * _REFLECTANCE_SCALE
        light = sunlight(optics, self.air_mass).numpy() / (1 + np.exp((940 - GRID_NM) / 15))
        return response @ (reflectances * light * self.exposure / light.max()).T


def write_cube(
    path: Path,
    shore: Shore,
    litter: Litter,
    palette: Floats,
    counts: bool,
    generator: np.random.Generator,
    reporter: Reporter = SILENT,
) -> None:
    """`palette` is what the camera sees of each ground and then of each thing."""
    profile = {
        "driver": DRIVERS[path.suffix],
        "interleave": "bil" if path.suffix == ".bil" else "band",
        "width": shore.columns,
        "height": shore.rows,
        "count": len(WAVELENGTHS),
        "dtype": "uint8" if counts else "uint16",
        "crs": CRS,
        "transform": TRANSFORM,
    }
    with rasterio.Env(GDAL_PAM_ENABLED=False), rasterio.open(path, "w", **profile) as dataset:
        _describe(dataset, 1 if counts else _REFLECTANCE_SCALE)
        for window, values in _strips(shore, litter, palette, counts, generator):
            dataset.write(values, window=window)
            reporter.progress(window.row_off + window.height, shore.rows)


def _describe(dataset: Any, scale: int) -> None:
    if dataset.driver == "ENVI":
        listed = ", ".join(map(str, WAVELENGTHS))
        scaling = {} if scale == 1 else {"reflectance_scale_factor": scale}
        dataset.update_tags(ns="ENVI", wavelength=f"{{{listed}}}", wavelength_units="nm", **scaling)
        return
    dataset.scales = [1 / scale] * dataset.count
    for band, nanometres in zip(dataset.indexes, WAVELENGTHS, strict=True):
        dataset.update_tags(band, wavelength=nanometres, wavelength_units="nm")
        dataset.set_band_description(band, f"{nanometres} nm")


def _strips(
    shore: Shore, litter: Litter, palette: Floats, counts: bool, generator: np.random.Generator
) -> Iterator[tuple[Window, Array]]:
    dark_offset, noise, dtype = (49, 0.7, np.uint8) if counts else (0, 20.0, np.uint16)
    noise_source = torch.Generator().manual_seed(int(generator.integers(2**32)))
    step = max(_STRIP_PIXELS // shore.columns, 1)
    for top in range(0, shore.rows, step):
        height = min(step, shore.rows - top)
        things = litter.cover(top, height, shore.columns)
        grounds = shore.cover(top, height) * (1 - things.sum(axis=0))
        cover = np.concatenate([grounds, things]) * shore.relief(top, height)
        signal = torch.tensor(palette).float() @ torch.tensor(cover).float().flatten(1)
        signal += torch.randn(signal.shape, generator=noise_source) * noise + dark_offset
        values = signal.round_().clamp_(0, np.iinfo(dtype).max).numpy().astype(dtype)
        yield Window(0, top, shore.columns, height), values.reshape(-1, height, shore.columns)
