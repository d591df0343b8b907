"""White and dark references: a capture, a spectrum file, or a polygon around a panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from affine import Affine
from rasterio.features import geometry_mask
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.cubes.radiometry import robust_mean
from plastic_mapper.engine.cubes.resampling import is_measured
from plastic_mapper.engine.cubes.sampling import holds_data, sample_cube, with_nan
from plastic_mapper.engine.cubes.wavelengths import as_wavelength_column, counts_bands
from plastic_mapper.engine.errors import InputError, NoWavelengthsError
from plastic_mapper.engine.tables import read_text, readings
from plastic_mapper.engine.vectors import Polygons, read_polygons

_TABLE_SUFFIXES = (".csv", ".txt", ".tsv")
_VECTOR_SUFFIXES = (".gpkg", ".shp", ".geojson", ".json", ".kml", ".gml", ".fgb")
_MAX_PANEL_PIXELS = 250_000


@dataclass(frozen=True)
class Reference:
    """A spectrum in the cube's stored units."""

    path: Path
    wavelengths: Floats
    values: Floats

    def at(self, wavelengths: Floats) -> Floats:
        known = np.isfinite(self.wavelengths) & np.isfinite(self.values)
        if not is_measured(self.wavelengths[known], wavelengths).all():
            raise InputError(
                self.path,
                f"it does not cover the cube's {wavelengths.min():.0f} to "
                f"{wavelengths.max():.0f} nm",
                "Give a reference taken with the same camera",
            )
        order = np.argsort(self.wavelengths[known])
        return np.interp(wavelengths, self.wavelengths[known][order], self.values[known][order])


def read_reference(source: Path | str, cubes: Sequence[Cube], given: str | None) -> Reference:
    """`given` are the user's wavelengths, for a capture that has none."""
    path = Path(str(source).partition("|")[0])
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return _from_table(path, cubes[0])
    if path.suffix.lower() in _VECTOR_SUFFIXES:
        return _from_panel(read_polygons(source), cubes)
    try:
        capture = open_cube(path, given)
    except NoWavelengthsError:
        capture = open_cube(path, ", ".join(map(str, np.nan_to_num(cubes[0].wavelengths))))
    spectra = sample_cube(capture, np.arange(len(capture.wavelengths))).spectra
    return Reference(path, capture.wavelengths, _mean(spectra))


def _from_table(path: Path, cube: Cube) -> Reference:
    options = list(readings(read_text(path)))
    for columns in options:
        bands = [as_wavelength_column(column) for column in columns]
        coverage = [0 if nm is None else is_measured(nm, cube.wavelengths).mean() for nm in bands]
        position = int(np.argmax(coverage))
        if (nanometres := bands[position]) is None:
            continue
        values = [c for at, c in enumerate(columns) if at != position and not counts_bands(c)]
        if len(values) != 1:
            raise InputError(
                path,
                f"it has {len(values)} columns of values beside the wavelengths",
                "Keep two columns: wavelength and value",
            )
        return Reference(path, nanometres, values[0])
    for columns in options:
        if len(columns) == 1 and len(columns[0]) == len(cube.wavelengths):
            return Reference(path, cube.wavelengths, columns[0])
    raise InputError(
        path,
        "no spectrum was found in it",
        f"Give two columns, wavelength and value, or {len(cube.wavelengths)} values, one per "
        "band; save it as UTF-8",
    )


def _from_panel(panel: Polygons, cubes: Sequence[Cube]) -> Reference:
    for cube in cubes:
        outline = cube.to_pixels(panel.in_crs(cube.crs))
        outline &= shapely.box(0, 0, cube.columns, cube.rows)
        if not outline.area:
            continue
        left, top = np.floor(outline.bounds[:2]).astype(int)
        right, bottom = np.ceil(outline.bounds[2:]).astype(int)
        window = Window(left, top, right - left, bottom - top)
        if window.width * window.height > _MAX_PANEL_PIXELS:
            raise InputError(
                panel.path,
                f"it spans more than {_MAX_PANEL_PIXELS:,} pixels",
                "Draw one polygon just inside the panel",
            )
        with cube.reader() as reader:
            stored = reader.read(range(len(cube.wavelengths)), window)
        shift = Affine.translation(left, top)
        inside = geometry_mask([outline], stored.shape[1:], shift, invert=True)
        spectra = with_nan(stored[:, inside].T, cube.nodata)
        if holds_data(spectra).any():
            return Reference(panel.path, cube.wavelengths, _mean(spectra[holds_data(spectra)]))
    raise InputError(
        panel.path, "it covers no valid pixel of the cube", "Draw it around the panel in the scene"
    )


def _mean(spectra: Floats) -> Floats:
    """Band by band, as some may be nodata."""
    known = (band[np.isfinite(band)] for band in spectra.T)
    return np.array([robust_mean(band) if len(band) else np.nan for band in known])
