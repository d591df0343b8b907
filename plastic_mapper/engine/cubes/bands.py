"""Which of a cube's bands can be trusted, and whether they are enough for the model."""

from dataclasses import dataclass

import numpy as np

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.cubes.cube import NEEDS_SWIR, Cube
from plastic_mapper.engine.cubes.resampling import is_measured, resampling_matrix
from plastic_mapper.engine.errors import CubeError, NotSwirError

# Where the polymers absorb. Without these the model would call any ground clean.
_ESSENTIAL_NM = ((1160, 1240), (1620, 1660))
_MIN_MEASURED_SHARE = 0.7
_NEAR_NM = 7.5


@dataclass(frozen=True)
class BandMatch:
    used: Array
    """The indices of the cube's bands that are read."""
    weights: Floats
    offsets: Floats
    """Stored values of the `used` bands become the model's as `weights @ stored + offsets`."""
    dead: Floats
    """Wavelengths of bands that the cube does not declare bad, but that hold no signal."""
    bridged: Floats
    """Model wavelengths that the cube lacks, and that are interpolated."""

    def resample(self, stored: Floats) -> Floats:
        """From (..., used bands) to (..., model bands)."""
        return (stored @ self.weights.T + self.offsets).astype(np.float32)


def bands_near(cube: Cube, target: Floats) -> Array:
    """The cube's good bands that bear on the model's, by rising wavelength."""
    declared = cube.wavelengths[np.isfinite(cube.wavelengths)]
    if shortfall := _shortfall(declared, target):
        span = f"{declared.min():.0f} to {declared.max():.0f} nm"
        raise NotSwirError(cube.path, f"it covers {span} and {shortfall}", NEEDS_SWIR)
    reach = max(_NEAR_NM, float(np.median(np.diff(np.sort(declared)))) / 2 + 1)
    near = (np.abs(cube.wavelengths[:, None] - target) <= reach).any(axis=1)
    bands = np.flatnonzero(near & cube.declared_good)
    _refuse_too_few(cube, bands, target)
    return bands[np.argsort(cube.wavelengths[bands], kind="stable")]


def match_bands(cube: Cube, near: Array, sample: Floats, target: Floats) -> BandMatch:
    """`sample` holds stored values (pixels, `near` bands)."""
    dead = _is_dead(sample)
    # In the file's order, which is the quickest to read.
    used = np.sort(near[~dead])
    _refuse_too_few(cube, used, target)
    weights = resampling_matrix(cube.wavelengths[used], target)
    return BandMatch(
        used=used,
        weights=weights * cube.gains[used],
        offsets=weights @ cube.offsets[used],
        dead=cube.wavelengths[near[dead]],
        bridged=target[~is_measured(cube.wavelengths[used], target)],
    )


def _refuse_too_few(cube: Cube, bands: Array, target: Floats) -> None:
    if shortfall := _shortfall(cube.wavelengths[bands], target):
        raise CubeError(
            cube.path,
            f"without its bad and empty bands it {shortfall}",
            "Ask the contractor for a cube with all bands from 1000 to 1680 nm",
        )


def _shortfall(source: Floats, target: Floats) -> str | None:
    measured = is_measured(source, target)
    for low, high in _ESSENTIAL_NM:
        if not measured[(target >= low) & (target <= high)].all():
            return f"lacks bands between {low} and {high} nm, where plastics absorb"
    if measured.mean() < _MIN_MEASURED_SHARE:
        return f"has only {measured.sum()} of the model's {len(target)} bands"
    return None


def _is_dead(sample: Floats) -> Mask:
    """Bands that are mostly nodata, stuck at one value, or junk."""
    sample = sample[:: max(len(sample) // 4000, 1)]
    dead = np.isnan(sample).mean(axis=0) > 0.5
    complete = sample[~np.isnan(sample[:, ~dead]).any(axis=1)]
    if not len(complete):
        return dead
    top, bottom = complete.max(axis=0), complete.min(axis=0)
    stuck = top == bottom
    # Clipping rises to the ceiling through the neighbouring bands; a fill value leaps there.
    level, ceiling = np.median(complete, axis=0), np.nanmax(top)
    if (level[~stuck] > 0.9 * ceiling).any():
        stuck &= top < ceiling
    # In a scene of one flat colour every band is constant.
    dead |= stuck if stuck.mean() < 0.5 else stuck & (top <= 0)
    alive = np.flatnonzero(~dead)
    if len(alive) > 10:
        dead[alive] = _is_junk(complete[:, alive])
    return dead


def _is_junk(spectra: Floats) -> Mask:
    """Bands that follow neither neighbour, although most bands do."""
    changes = spectra - np.median(spectra, axis=0)
    unlike_next = np.median(np.abs(np.diff(changes, axis=1)), axis=0)
    unlike_both = np.minimum(np.r_[np.inf, unlike_next], np.r_[unlike_next, np.inf])
    usual_level = np.median(np.abs(spectra))
    usual_change = np.median(np.abs(changes))
    return unlike_both > max(8 * np.median(unlike_both), 0.1 * usual_level, usual_change / 2)
